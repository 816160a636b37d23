package signal

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestCurveShapes(t *testing.T) {
	for _, c := range []struct {
		away       []float64 // one a second; the noise is 1
		fall, rise triage.Shape
	}{
		{[]float64{0, 1, 0, -3, 0, 0}, "", ""},
		{[]float64{0, 0, 0, 0, 2}, "", ""},
		{[]float64{0, 0, 0, 0, 30}, triage.Cliff, ""},
		{[]float64{0, 12, 30, 28, 26}, triage.Cliff, triage.Surge},
		{[]float64{0, 2, 4, 6, 8, 10, 12, 14, 16, 18}, triage.SlowDecline, triage.BroadClimb},
		{[]float64{0, 3, 3, 3, 3}, triage.Drop, triage.Surge},
		{[]float64{0, 2, 5, 12, 20, 19, 20, 26, 19, 20}, triage.Drop, triage.Surge},
		{[]float64{9, 9, 9, 9, 9, 9, 9, 9, 9}, triage.Drop, triage.Surge},
		{[]float64{0, 0, 30, 5, 0}, "", triage.NarrowSpike},
		{[]float64{0, 40, 30, 25, 20, 15, 10, 5, 0, 3, 0}, "", ""},
		{[]float64{0, 30, 0, 0, 0, 0, 0, 0, 0}, "", ""},
		{[]float64{9, 9, 9, 9, 9, 9, 9, 9, 0}, "", ""},
	} {
		line := curve{noise: 1}
		for i, away := range c.away {
			line.points = append(line.points, point{time.Duration(len(c.away)-1-i) * time.Second, away})
		}
		if line.fall() != c.fall || line.rise() != c.rise {
			t.Errorf("%v: got %q and %q, want %q and %q", c.away, line.fall(), line.rise(), c.fall, c.rise)
		}
	}
}
