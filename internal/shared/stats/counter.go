// Package stats reads what the servers say of themselves: Redis's INFO, and MySQL's global status,
// process list and statement digests. The collectors, audit, drill and the cures all read them here.
package stats

import (
	"bytes"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Counter is a whole number as a server gave it. The zero value is "not given".
type Counter struct {
	N  uint64
	OK bool
}

// Known is a number that the server gave.
func Known(n uint64) Counter { return Counter{n, true} }

// ParseCounter accepts digits only.
func ParseCounter(text []byte) Counter {
	if len(text) == 0 || len(text) > 20 {
		return Counter{}
	}
	n, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil {
		return Counter{}
	}
	return Counter{n, true}
}

func wholePart(decimal []byte) Counter {
	whole, _, _ := bytes.Cut(decimal, []byte("."))
	return ParseCounter(whole)
}

// Value is the number as a measurement.
func (c Counter) Value() triage.Value { return triage.Value{V: float64(c.N), OK: c.OK} }

// Since subtracts as integers. A counter that fell or wrapped gives a gap.
func (c Counter) Since(before Counter) triage.Value {
	if !c.OK || !before.OK || c.N < before.N {
		return triage.Value{}
	}
	return triage.Of(float64(c.N - before.N))
}

// Fell reports whether both are known, and this one is the less.
func (c Counter) Fell(before Counter) bool { return c.OK && before.OK && c.N < before.N }
