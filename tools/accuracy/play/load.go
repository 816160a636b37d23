package play

import (
	"context"
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// loaded notes extra reads that no cache fault explains, from the onset until now.
// They are owed a finding only if they doubled MySQL's reads and raised them by 20 a second.
func (s *stage) loaded(f score.Fault, extra float64) {
	_, usual := s.calm()
	usual += usualLevel(s.meter.levels(), s.onset).otherReads
	f.Kind, f.Onset, f.Remedy = triage.Load, s.onset, time.Now()
	f.Recovery, f.Measured = f.Remedy, fmt.Sprintf("%.0f reads/s on top of %.0f", extra, usual)
	if extra < max(usual, 20) {
		s.void("too mild: %s", f.Measured)
	}
	s.due(f)
}

// crawl reads each id of the archive once, in order. They all exist, and are cached as usual.
func crawl(s *stage) {
	next := firstArchived
	s.during(max(s.attackRate(), 80), func(*source) request {
		id := next
		next++
		return func(ctx context.Context) { s.app.read(ctx, id) }
	})
	_, usual := s.calm()
	s.loaded(score.Fault{Variant: triage.ColdKeys, Table: s.app.table(), Examples: s.examples()}, s.meter.reads(s.onset, s.until)-usual)
}

func loadByBatch(s *stage) { s.loadByBatch(s.batchRate()) }

func (s *stage) loadByBatch(perSecond float64) {
	done := s.officeDone.Load()
	s.batch(perSecond)
	extra := float64(s.officeDone.Load()-done)/s.profile.length.Seconds() - s.profile.background.outside
	s.loaded(score.Fault{Variant: triage.Uncached, Table: "orders", Unlinked: true}, extra)
}

// backlogged has the tool start at the onset, so that all that it learns from is a queue being drained.
func backlogged(p *profile, _ *source) { p.calm, p.length = 0, 40*time.Second }

// queueJobs leaves MediaWiki about 12 s of jobs.
func queueJobs(s *stage) {
	s.truth.Loaded = true
	s.check(lab.SetWikiBacklog(s.ctx, s.sql.Admin, int(between(s.random, 10, 15)*s.profile.rate)))
	// MediaWiki remembers for a while that the queue was empty, unless a job is pushed through it.
	for _, key := range s.cache.Keys(s.ctx, "*jobqueue*").Val() {
		s.check(s.cache.Del(s.ctx, key).Err())
	}
}

func drainJobs(s *stage) {
	s.hold()
	left, err := lab.WikiBacklog(s.ctx, s.sql.Admin)
	s.check(err)
	s.check(lab.SetWikiBacklog(s.ctx, s.sql.Admin, 0))
	if left > 0 {
		s.void("%d jobs were not run", left)
	}
}
