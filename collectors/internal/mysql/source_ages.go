package mysql

import (
	"database/sql"
	"slices"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// pileTiming asks how long the piled-up statements have run, which the processlist gives only in seconds.
type pileTiming struct {
	queries []*query
	began   map[uint64]time.Time // by thread
	threads map[uint64]uint64    // by connection; nil where the two are the same
}

func (s *session) newTiming(round *source.Round, seen *triage.Processes, budget time.Duration) *pileTiming {
	list := &s.processes
	if seen == nil || !list.timing.Allowed(round.At) || !list.timingFee.Due(round.Seq, budget) ||
		!slices.ContainsFunc(seen.Running, func(p triage.Pile) bool { return p.ShapeCount >= leastPile }) {
		return nil
	}
	t := &pileTiming{began: map[uint64]time.Time{}}
	var at time.Time
	reader := func(unit float64) func([]sql.RawBytes) {
		return func(cells []sql.RawBytes) {
			if at.IsZero() {
				at = time.Now().Round(0).Add(-s.rtt.Least() / 2)
			}
			id := stats.ParseCounter(cells[0]).N
			if ran, err := strconv.ParseFloat(cut(cells[1], 32), 64); err == nil && ran >= 0 && ran*unit < 1e18 {
				t.began[id] = earliest(t.began[id], at.Add(-time.Duration(ran*unit)))
			}
		}
	}
	switch {
	case s.MariaDB:
		text := "SELECT ID, TIME_MS FROM information_schema.PROCESSLIST WHERE COMMAND IN ('Query','Execute')"
		t.queries = []*query{{text: text, row: reader(1e6), scans: s.threads}}
	case !s.settings.schema.Denied() && s.settings.consumers.current:
		// A join would add to Handler_read_key by an amount that we cannot know.
		t.threads = map[uint64]uint64{}
		t.queries = []*query{{
			text:  "SELECT THREAD_ID, TIMER_WAIT FROM performance_schema.events_statements_current WHERE END_EVENT_ID IS NULL",
			row:   reader(1e-3),
			scans: s.threads,
		}, {
			text: "SELECT PROCESSLIST_ID, THREAD_ID FROM performance_schema.threads WHERE PROCESSLIST_COMMAND IN ('Query','Execute')",
			row: func(cells []sql.RawBytes) {
				t.threads[stats.ParseCounter(cells[0]).N] = stats.ParseCounter(cells[1]).N
			},
			scans: s.threads,
		}}
	default:
		return nil
	}
	return t
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// finishTiming returns a copy, since the untimed piles have been delivered.
func (s *session) finishTiming(round *source.Round, t *pileTiming, seen *triage.Processes) *triage.Processes {
	list := &s.processes
	var cost time.Duration
	for _, q := range t.queries {
		if cost += q.cost; q.err != nil {
			s.rest(&list.timing, triage.EvidenceProcesslist, "events_statements_current", q.err)
			return seen
		}
	}
	list.timingFee.Ran(round.Seq, cost)
	timed := &triage.Processes{Running: slices.Clone(seen.Running), Hosts: seen.Hosts}
	for i := range timed.Running {
		p := &timed.Running[i]
		for _, id := range list.connections[i] {
			if t.threads != nil {
				id = t.threads[id]
			}
			p.Began = earliest(p.Began, t.began[id])
		}
		if s.MariaDB && !p.Began.IsZero() {
			p.Oldest = max(p.Oldest, time.Since(p.Began).Truncate(time.Millisecond))
		}
	}
	return timed
}
