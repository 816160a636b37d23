package detect_test

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/calm"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// calmStretches are what fits in a few seconds. Short polls show the jobs as they are, and long ones reach the weekend.
var calmStretches = []struct {
	name          string
	seed          uint64
	stretch, poll time.Duration
	lacking       []triage.Evidence
}{
	{"90 minutes of MariaDB without digests, polled every 1 s", 1, 90 * time.Minute, time.Second, append([]triage.Evidence{triage.EvidenceStatements}, score.OffByDefault...)},
	{"30 minutes of MySQL with sampled commands, polled every 1 s", 2, 30 * time.Minute, time.Second, []triage.Evidence{triage.EvidenceMisses}},
	{"7 days of MySQL, polled every 45 s", 4, 7 * calm.Day, 45 * time.Second, score.OffByDefault},
}

func TestCalmDaysRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	for _, c := range calmStretches {
		tally := calm.New(c.seed, c.poll).Watch(t.Context(), detect.New(triage.Thresholds{}), c.stretch, c.lacking...)
		if tally.Incidents > 0 || tally.CacheFaults > 0 {
			t.Errorf("%s: %d incidents and %d false cache faults; see go run ./tools/accuracy -calm-days", c.name, tally.Incidents, tally.CacheFaults)
		}
	}
}
