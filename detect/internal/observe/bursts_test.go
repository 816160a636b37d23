package observe

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func at(ms int) time.Time { return time.UnixMilli(1_800_000_000_000 + int64(ms)) }

// events is one poll's events of a key, at so many milliseconds, after one at before.
func events(before int, ms ...int) triage.KeyWrites {
	k := triage.KeyWrites{Key: "home", Events: len(ms), Before: at(before), Last: at(ms[len(ms)-1])}
	for _, one := range ms[:min(4, len(ms))] {
		k.Times = append(k.Times, at(one))
	}
	return k
}

func TestABurstBeginsAfterItsKeysLastSilence(t *testing.T) {
	for name, c := range map[string]struct {
		polls []triage.KeyWrites
		fills int
		went  time.Time
	}{
		"it went in the same poll":        {[]triage.KeyWrites{events(-9000, 100, 500, 510, 520, 530, 540)}, 5, at(100)},
		"it went in an earlier poll":      {[]triage.KeyWrites{events(-1500, 0, 100, 200, 300, 400, 500)}, 6, at(-1500)},
		"its TTL was cut just before":     {[]triage.KeyWrites{events(-9000, 0, 600), events(600, 2100, 2110, 2120, 2130, 2140)}, 5, at(600)},
		"the fills span two polls":        {[]triage.KeyWrites{events(-9000, 100, 990), events(990, 1000, 1010, 1020, 1030)}, 5, at(100)},
		"a pause among steady writes":     {[]triage.KeyWrites{events(-90000, 800, 900), events(900, 1000, 1100, 1200, 1300)}, 5, time.Time{}},
		"its last event was too long ago": {[]triage.KeyWrites{events(-90000, 0, 10, 20, 30, 40)}, 5, time.Time{}},
	} {
		var key busyKey
		for _, k := range c.polls {
			key.follow(k)
		}
		if key.fills != c.fills || !key.went.Equal(c.went) {
			t.Errorf("%s: %d fills after %v, want %d after %v", name, key.fills, key.went, c.fills, c.went)
		}
	}
}
