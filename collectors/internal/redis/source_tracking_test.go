package redis

import (
	"math"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestWritesAreChargedThoughNoneIsHeard(t *testing.T) {
	busy, flush, saved := triage.Of(100_000), triage.Of(10_000_000), triage.Value{}
	for name, c := range map[string]struct {
		changes  []triage.Value
		prefixes []string
		want     float64
	}{
		"with no prefix":    {[]triage.Value{busy, busy}, nil, 0.02},
		"with two prefixes": {[]triage.Value{busy, busy}, []string{"a", "b"}, 0.03},
		"through a flush":   {[]triage.Value{busy, flush}, nil, 0.02},
		"through a save":    {[]triage.Value{busy, saved, busy}, nil, 0.02},
	} {
		var writes writeRate
		for _, changes := range c.changes {
			writes.update(changes)
		}
		if got := writes.overhead(c.prefixes); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s, the overhead is %v of a core, want %v", name, got, c.want)
		}
	}
}
