package detect

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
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
