package detect

import (
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// uncounted plays a server that counts no empty results, while a scan reads so many rows a second.
func (m *model) uncounted(polls int, l load, scanned float64) (verdicts []triage.Verdict) {
	for range polls {
		s := m.sample(l)
		db := &s.Nodes[1].Metrics
		db[triage.DBKeyLookups] = db[triage.DBReads]
		db[triage.DBRowsRead] = db[triage.DBReads].Minus(db[triage.DBEmpty]).Plus(triage.Of(scanned))
		db[triage.DBEmpty] = triage.Value{}
		verdicts = append(verdicts, m.step(s))
	}
	return verdicts
}

func TestAPenetrationShowsInLookupsThatReadNoRow(t *testing.T) {
	m := newModel(t)
	m.quiet(m.uncounted(20, usualLoad, 200))
	m.uncounted(3, attack(60), 200)
	if f := m.only(triage.Penetration); m.at.Sub(f.Since) > 4*time.Second {
		t.Errorf("began %s ago", m.at.Sub(f.Since))
	}
}

func TestAScanThatEndsAsMissesSurgeIsNoPenetration(t *testing.T) {
	m := newModel(t)
	m.quiet(m.uncounted(20, usualLoad, 200))
	surge := usualLoad
	surge.blacklist = 200
	m.quiet(m.uncounted(30, surge, 0))
}

// The rebuilds time out, and so send no row. Once the key is back, the last of them end after the pile has shrunk.
func TestRebuildsThatFailAsTheirPileDrainsAreNoPenetration(t *testing.T) {
	const shape = "SELECT name FROM products WHERE id = ?"
	for left := range 12 {
		m := newModel(t)
		poll := func(started, failed, running int) triage.Verdict {
			s := m.sample(load{hits: 500, refills: 15, blacklist: float64(started), bypassing: float64(started)})
			s.Nodes[1].Metrics[triage.DBEmpty], s.Nodes[1].Metrics[triage.Running] = triage.Value{}, triage.Of(float64(running))
			s.Detail = &triage.Detail{
				Statements: &triage.Statements{Span: time.Second, List: []triage.Statement{{Shape: shape, Calls: float64(15 + failed), Rows: 15}}},
				Processes:  &triage.Processes{},
			}
			if running > 0 {
				s.Detail.Processes.Running = []triage.Pile{{Shape: shape, Values: []string{"7"}, Column: "id", ID: "7", Count: running, ShapeCount: running, Oldest: time.Second}}
			}
			return m.step(s)
		}
		for range 30 {
			poll(0, 0, 0)
		}
		verdicts := []triage.Verdict{poll(45, 0, 45), poll(45, 23, 67)}
		for range 6 {
			verdicts = append(verdicts, poll(45, 45, 67))
		}
		m.only(triage.Breakdown)
		verdicts = append(verdicts, poll(0, 67-3*left, 3*left), poll(0, 3*left, 0), poll(0, 0, 0), poll(0, 0, 0), poll(0, 0, 0))
		for i, v := range verdicts {
			if slices.ContainsFunc(v.Findings, func(f triage.Finding) bool { return f.Kind == triage.Penetration }) {
				t.Errorf("with %d left after a second, poll %d names a penetration", 3*left, i)
			}
		}
	}
}

func TestOldRebuildsThatAreKilledTogetherAreNoPenetration(t *testing.T) {
	const shape = "SELECT name FROM products WHERE id = ?"
	m := newModel(t)
	poll := func(l load, killed float64, pile triage.Pile) {
		m.edited(1, l, func(s *triage.Sample) {
			s.Detail.Statements = &triage.Statements{Span: time.Second, List: []triage.Statement{{Shape: shape, Calls: l.refills + killed, Rows: l.refills}}}
			if pile.Count > 0 {
				pileUp(s, pile)
			}
		})
	}
	for range 30 {
		poll(load{hits: 500, refills: 15}, 0, triage.Pile{})
	}
	stuck := triage.Pile{Shape: shape, Values: []string{"7"}, ID: "7", Count: 60, Began: m.at}
	for range 40 {
		poll(load{hits: 450, refills: 15, blacklist: 50, bypassing: 50}, 0, stuck)
	}
	poll(load{hits: 450, refills: 15, blacklist: 50, bypassing: 50}, 60, triage.Pile{})
	m.only(triage.Breakdown)
}
