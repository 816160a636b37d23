package outage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// againstTheLoss divides the estimate from just before a recorded loss by the busiest of the five seconds after it.
func againstTheLoss(t *testing.T, recording string) float64 {
	t.Helper()
	truth, frames, err := score.Load(recording)
	if err != nil {
		t.Fatal(err)
	}
	loss := slices.IndexFunc(frames, func(f triage.Frame) bool { return f.Sample.At.After(truth.Faults[0].Onset) })
	history := monitor.NewRing(time.Second)
	for _, f := range frames[:loss] {
		history.Add(f, f.Sample.Totals())
	}
	var busiest float64
	for _, f := range frames[loss : loss+5] {
		busiest = max(busiest, f.Sample.Totals()[triage.DBReads].V)
	}
	e, _ := Of(history, frames[loss-1].Sample.At, triage.Detail{})
	t.Logf("%s: estimated %.0f reads/s, and got %.0f", truth.Name(), e.WithoutRedis(), busiest)
	return e.WithoutRedis() / busiest
}

func TestTheManualSaysHowFarOffTheEstimateIs(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/audit.md")
	if err != nil {
		t.Fatal(err)
	}
	for loss, cases := range map[string][]string{
		"Redis is down or bypassed, and pages are still served": {"dead.", "frozen.", "bypass."},
		"Redis is flushed or restarted, and fills again":        {"flush[.+]", "restart."},
		"Redis is down, and pages fail without it":              {"dead+signed-in."},
	} {
		var ratios []float64
		for _, name := range cases {
			recordings, _ := filepath.Glob("../../../tools/accuracy/testdata/avalanche-" + name + "*.202" + score.RecordingSuffix)
			for _, recording := range recordings {
				ratios = append(ratios, againstTheLoss(t, recording))
			}
		}
		if len(ratios) == 0 {
			t.Fatalf("no recording of %v", cases)
		}
		ends := slices.Compact([]string{fmt.Sprintf("%.1f", slices.Min(ratios)), fmt.Sprintf("%.1f", slices.Max(ratios))})
		if row := fmt.Sprintf("| %s | %d | %s |", loss, len(ratios), strings.Join(ends, " to ")); !strings.Contains(string(manual), row) {
			t.Errorf("docs/audit.md lacks:\n%s", row)
		}
	}
}
