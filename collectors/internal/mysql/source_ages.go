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

// Its refusal is no gap, since the piles still have their ages in seconds.
var _ = register(row{
	Row: source.Row{Name: "events_statements_current", Grants: schemaGrant, Budget: 0.006},
	start: func(s *session, _ *source.Gate) steps {
		t := &pileTiming{session: s}
		return steps{ask: t.ask, read: t.read}
	},
})

// pileTiming asks how long the piled-up statements have run, which the processlist gives only in seconds.
type pileTiming struct {
	*session
	began    map[uint64]time.Time // by thread
	threadOf map[uint64]uint64    // by connection; nil where the two are the same
}

func (t *pileTiming) ask(_ *source.Round, rep *source.Report) []*query {
	seen := rep.Detail.Processes
	if seen == nil || len(seen.Shapes) == 0 || seen.Shapes[0].Count < triage.LeastPile {
		return nil
	}
	t.began = map[uint64]time.Time{}
	var at time.Time
	reader := func(unit float64) func([]sql.RawBytes) {
		return func(cells []sql.RawBytes) {
			if at.IsZero() {
				at = time.Now().Round(0).Add(-t.rtt.Least() / 2)
			}
			id := stats.ParseCounter(cells[0]).N
			if ran, err := strconv.ParseFloat(cut(cells[1], 32), 64); err == nil && ran >= 0 && ran*unit < 1e18 {
				t.began[id] = triage.Earliest(t.began[id], at.Add(-time.Duration(ran*unit)))
			}
		}
	}
	switch {
	case t.MariaDB:
		text := "SELECT ID, TIME_MS FROM information_schema.PROCESSLIST WHERE COMMAND IN ('Query','Execute')"
		return []*query{{text: text, row: reader(1e6), scans: t.threads}}
	case !t.settings.schema.Denied() && t.settings.consumers.current:
		// A join would add to Handler_read_key by an amount that we cannot know.
		t.threadOf = map[uint64]uint64{}
		return []*query{{
			text:  "SELECT THREAD_ID, TIMER_WAIT FROM performance_schema.events_statements_current WHERE END_EVENT_ID IS NULL",
			row:   reader(1e-3),
			scans: t.threads,
		}, {
			text: "SELECT PROCESSLIST_ID, THREAD_ID FROM performance_schema.threads WHERE PROCESSLIST_COMMAND IN ('Query','Execute')",
			row: func(cells []sql.RawBytes) {
				t.threadOf[stats.ParseCounter(cells[0]).N] = stats.ParseCounter(cells[1]).N
			},
			scans: t.threads,
		}}
	}
	return nil
}

// read times a copy, since the untimed piles have been delivered.
func (t *pileTiming) read(_ *source.Round, rep *source.Report) {
	timed, behind := *rep.Detail.Processes, t.processes.members
	timed.Running = t.timed(timed.Running, behind.running)
	timed.Further = t.timed(timed.Further, behind.further)
	timed.Shapes = slices.Clone(timed.Shapes)
	for i := range timed.Shapes {
		s := &timed.Shapes[i]
		s.Began, s.Oldest = t.age(behind.ofShape[s.Shape], s.Oldest)
	}
	rep.Detail.Processes = &timed
}

func (t *pileTiming) timed(piles []triage.Pile, clients [][]client) []triage.Pile {
	piles = slices.Clone(piles)
	for i := range piles {
		p := &piles[i]
		p.Began, p.Oldest = t.age(clients[i], p.Oldest)
	}
	return piles
}

// age returns when the oldest of these statements began, and its age as well as the server tells it.
func (t *pileTiming) age(clients []client, coarse time.Duration) (began time.Time, oldest time.Duration) {
	for _, c := range clients {
		id := c.id
		if t.threadOf != nil {
			id = t.threadOf[id]
		}
		began = triage.Earliest(began, t.began[id])
	}
	if t.MariaDB && !began.IsZero() {
		return began, max(coarse, time.Since(began).Truncate(time.Millisecond))
	}
	return began, coarse
}
