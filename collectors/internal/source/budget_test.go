package source

import (
	"testing"
	"time"
)

func TestCostlyReadsAreSpacedOut(t *testing.T) {
	var p Pacer
	var spent time.Duration
	for seq := uint64(1); seq <= 300; seq++ {
		if p.Due(seq, 8*time.Millisecond) {
			p.Ran(seq, 30*time.Millisecond)
			spent += 30 * time.Millisecond
		}
	}
	if mean := spent / 300; mean > 8*time.Millisecond || mean < 6*time.Millisecond {
		t.Errorf("%v for each poll", mean)
	}
	p.Ran(301, time.Millisecond)
	if !p.Due(302, 8*time.Millisecond) {
		t.Error("a read that has become cheap stays spaced out")
	}
}
