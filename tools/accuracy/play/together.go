package play

import (
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// attackBesideBatch hides 200 absent ids a second among twice as many reads of rows that exist.
func attackBesideBatch(s *stage) {
	const absent, batch = 200, 400
	stop := s.startAttack(triage.RandomIDs, steady(absent))
	s.loadByBatch(batch)
	s.due(s.felt(stop(), absent))
}

// fortyRebuilds is a panel whose stampede is nearly as large as the pile of inserts beside it.
func fortyRebuilds(p *profile, _ *source) {
	p.hot, p.rate, p.hotShare, p.pool, p.rebuild = firstPanel, 60, 0.25, 48, 2700*time.Millisecond
}

func stampedeBesideInserts(s *stage) {
	unlock := s.lock("LOCK TABLES office.audit_log WRITE", "UNLOCK TABLES")
	stop := s.crowd(45, "INSERT INTO audit_log VALUES (?)")
	s.expireHotKey(time.Now().Add(2 * time.Second))
	s.pileUp(score.Fault{Table: "audit_log", Variant: triage.Locked}, "USER = 'office' AND INFO LIKE 'INSERT INTO audit_log%'", func() {
		stop()
		unlock()
	})
	oneStampede(s)
}

func smallPool(p *profile, _ *source) { p.pool = 10 }

// attackThroughFullPool begins with the first of several stampedes, each of which holds the absent ids back and then lets them go.
func attackThroughFullPool(s *stage) {
	rate := s.attackRate()
	stop := s.startAttack(triage.RandomIDs, steady(rate))
	keepDeleting(s)
	if peak := s.tap.rebuilds(s.profile.hot).peak; peak < s.profile.pool-2 {
		s.void("only %d rebuilds ran at once, in a pool of %d", peak, s.profile.pool)
	}
	s.due(s.felt(stop(), rate))
}

// attackInLoadTest leaves the tool no calm: the bot and thrice the visitors start as it does.
func attackInLoadTest(s *stage) {
	s.app.setRate(3 * s.profile.rate)
	rate := 2 * s.attackRate()
	stop := s.startAttack(triage.RandomIDs, steady(rate))
	s.hold()
	f := s.felt(stop(), rate)
	f.OrNoCalm = true
	served, _ := s.meter.rates(s.onset, s.until)
	f.Measured += fmt.Sprintf(", %.0f to %.0f requests/s", s.profile.rate, served)
	if served < 2*s.profile.rate {
		s.void("the load test was too mild: %s", f.Measured)
	}
	s.due(f)
}

func thirdRate(p *profile, _ *source) { p.rate /= 3 }

// flushThenAttack leaves the cache to fill by itself for long. The bot that follows has nothing to do with it.
func flushThenAttack(s *stage) {
	flush(s)
	s.sleep(s.profile.length / 8)
	s.until = time.Now().Add(10 * time.Second)
	attack(triage.RandomIDs)(s)
}

// crawlThroughDip has the visitors thin out for 2 s by chance, while a crawler is at work.
func crawlThroughDip(s *stage) {
	dip := s.onset.Add(seconds(between(s.random, 1, 4)))
	s.running.Go(func() {
		s.sleepUntil(dip)
		s.app.setRate(0.4 * s.profile.rate)
		s.sleep(2 * time.Second)
		s.app.setRate(s.profile.rate)
	})
	crawl(s)
	if served, _ := s.meter.rates(dip, dip.Add(2*time.Second)); served > 0.7*s.profile.rate {
		s.void("the visitors did not thin out: %.0f of %.0f requests/s", served, s.profile.rate)
	}
}
