package rules

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestRisesAreTogetherOnlyIfTheyBeganAtOneMoment(t *testing.T) {
	up := signal.Excess{OK: true, Now: 200, Usual: 20, Sigma: 4}
	for missesFrom, want := range map[int]bool{15: true, 14: true, 10: false, 19: false} {
		var w signal.Window
		for second := range 20 {
			r := &signal.Reading{Span: time.Second}
			r.Values[signal.Reads], r.Values[signal.Misses] = triage.Of(20), triage.Of(20)
			if second >= 15 {
				r.Values[signal.Reads].V = 200
			}
			if second >= missesFrom {
				r.Values[signal.Misses].V = 200
			}
			w = append(w, r)
		}
		if got := together(w, signal.Rise{Signal: signal.Reads, Excess: up}, signal.Rise{Signal: signal.Misses, Excess: up}); got != want {
			t.Errorf("reads from second 15, and misses from %d: together is %t", missesFrom, got)
		}
	}
}
