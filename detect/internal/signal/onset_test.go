package signal

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestRisesAreTogetherOnlyIfTheyBeganAtOneMoment(t *testing.T) {
	up := Excess{OK: true, Now: 200, Usual: 20, Sigma: 4}
	for missesFrom, want := range map[int]bool{15: true, 14: true, 10: false, 19: false} {
		var w Window
		for second := range 20 {
			r := &Reading{Span: time.Second}
			r.Values[Reads], r.Values[Misses] = triage.Of(20), triage.Of(20)
			if second >= 15 {
				r.Values[Reads].V = 200
			}
			if second >= missesFrom {
				r.Values[Misses].V = 200
			}
			w = append(w, r)
		}
		if got := w.Together(Rise{Reads, up}, Rise{Misses, up}); got != want {
			t.Errorf("reads from second 15, and misses from %d: together is %t", missesFrom, got)
		}
	}
}
