package observe

import (
	"testing"
	"time"
)

func TestARebuildIsTimedOnlyFromTheLossOfItsKey(t *testing.T) {
	began := time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC)
	pile, back := &Pile{Copies: &Copies{Since: began}}, began.Add(2*time.Second)
	for name, c := range map[string]struct {
		Stampede
		want time.Duration
	}{
		"the key went as the reads began": {Stampede{Pile: pile, Went: began, Back: back}, 2 * time.Second},
		"no poll saw the reads":           {Stampede{Went: began, Back: back}, 2 * time.Second},
		"it is still missing":             {Stampede{Pile: pile, Went: began}, 0},
		"a gap between two fills":         {Stampede{Pile: pile, Went: began.Add(1500 * time.Millisecond), Back: back}, 0},
	} {
		if got := c.Rebuild(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
