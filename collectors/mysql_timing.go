package collectors

import (
	"database/sql"
	"slices"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// maxTimed is how many of a pile's statements are timed, the oldest first.
const maxTimed = 256

// timing asks how long the piled-up statements have run, which the processlist gives only in seconds.
type timing struct {
	query
	began map[uint64]time.Time
}

func (s *session) newTiming(j job, seen *triage.Processes, budget time.Duration) *timing {
	list := &s.processes
	if seen == nil || !list.timing.allowed(j.at) || !list.timingFee.due(j.seq, budget) {
		return nil
	}
	var ids []byte
	for i, p := range seen.Running {
		for _, id := range list.oldest[i][:min(p.Count, maxTimed)] {
			if p.ShapeCount >= leastPile && len(ids) < 4<<10 {
				ids = strconv.AppendUint(append(ids, ','), id, 10)
			}
		}
	}
	if ids == nil {
		return nil
	}
	t := &timing{began: map[uint64]time.Time{}}
	unit := float64(time.Millisecond)
	switch {
	case s.MariaDB:
		t.text = "SELECT ID, TIME_MS FROM information_schema.PROCESSLIST WHERE COMMAND IN ('Query','Execute') AND ID IN (" + string(ids[1:]) + ")"
	case !s.settings.schema.denied() && s.settings.consumers.current:
		unit, t.lookupsPerRow = 1e-3, 1
		t.text = "SELECT t.PROCESSLIST_ID, s.TIMER_WAIT FROM performance_schema.threads t IGNORE INDEX (PROCESSLIST_ID)" +
			" STRAIGHT_JOIN performance_schema.events_statements_current s USING (THREAD_ID)" +
			" WHERE s.END_EVENT_ID IS NULL AND t.PROCESSLIST_ID IN (" + string(ids[1:]) + ")"
	default:
		return nil
	}
	var at time.Time
	t.row = func(cells []sql.RawBytes) {
		if at.IsZero() {
			at = time.Now().Round(0).Add(-s.rtt.least() / 2)
		}
		id := parseCounter(cells[0]).n
		if ran, err := strconv.ParseFloat(cut(cells[1], 32), 64); err == nil && ran >= 0 && ran*unit < 1e18 {
			t.began[id] = earliest(t.began[id], at.Add(-time.Duration(ran*unit)))
		}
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
func (s *session) finishTiming(j job, t *timing, seen *triage.Processes) *triage.Processes {
	list := &s.processes
	if t.err != nil {
		s.rest(&list.timing, triage.SightProcesslist, "events_statements_current", t.err)
		return seen
	}
	list.timingFee.ran(j.seq, t.cost)
	timed := &triage.Processes{Running: slices.Clone(seen.Running), Hosts: seen.Hosts}
	for i := range timed.Running {
		p := &timed.Running[i]
		for _, id := range list.oldest[i] {
			p.Began = earliest(p.Began, t.began[id])
		}
		if s.MariaDB && !p.Began.IsZero() {
			p.Oldest = max(p.Oldest, time.Since(p.Began).Truncate(time.Millisecond))
		}
	}
	return timed
}
