package detect_test

import (
	"fmt"
	"strings"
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

// Nothing goes wrong on the generated site, so every count should be 0. Until then they stand in a file, and may only shrink.
func TestCalmDaysRaiseNoMoreAlarmsThanAreKnown(t *testing.T) {
	t.Parallel()
	const path, counts = "testdata/calm-shortfalls.txt", "%d incidents, %d false cache faults\n"
	known := readFile(t, path)
	var got string
	for _, c := range calmStretches {
		tally := calm.New(c.seed, c.poll).Watch(t.Context(), detect.New(triage.Thresholds{}), c.stretch, c.lacking...)
		got += fmt.Sprintf("%s: "+counts, c.name, tally.Incidents, tally.CacheFaults)
		var incidents, faults int
		if _, line, listed := strings.Cut(known, c.name+": "); listed {
			if _, err := fmt.Sscanf(line, counts, &incidents, &faults); err != nil {
				t.Fatalf("%s: %s: %v", path, c.name, err)
			}
		}
		if tally.Incidents > incidents || tally.CacheFaults > faults {
			t.Errorf("%s: more than are known (see go run ./tools/accuracy -calm-days): "+counts, c.name, tally.Incidents, tally.CacheFaults)
		}
	}
	if !t.Failed() && rewritten(t, path, func(string) string { return got }) != got {
		t.Errorf("fewer than are known, so run this test with -update:\n%s", got)
	}
}
