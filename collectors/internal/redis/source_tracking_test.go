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
		"with no prefix":    {[]triage.Value{busy, busy}, nil, 0.0125},
		"with two prefixes": {[]triage.Value{busy, busy}, []string{"a", "b"}, 0.015},
		"through a flush":   {[]triage.Value{busy, flush}, nil, 0.0125},
		"through a save":    {[]triage.Value{busy, saved, busy}, nil, 0.0125},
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

func TestSparePrefixesAreThoseThatTheWritesPayFor(t *testing.T) {
	for perSecond, want := range map[float64]int{9000: 18, 30_000: 2, 50_000: 0} {
		writes := writeRate{lasting: perSecond}
		if got := writes.prefixesWithin(0.005); got != want {
			t.Errorf("%v writes a second pay for %d prefixes, want %d", perSecond, got, want)
		}
	}
}
