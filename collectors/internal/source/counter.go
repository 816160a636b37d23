package source

import (
	"bytes"
	"database/sql"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// HostOf is a client's address without its port.
func HostOf[T string | []byte | sql.RawBytes](addr T) T {
	if colon := bytes.LastIndexByte([]byte(addr), ':'); colon > 0 && ParseCounter([]byte(addr[colon+1:])).OK {
		return addr[:colon]
	}
	return addr
}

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

// PerSecond is the rate of a count, less our own part in it.
func PerSecond(count triage.Value, own uint64, span time.Duration) triage.Value {
	if !count.OK || span <= 0 {
		return triage.Value{}
	}
	return triage.Of(max(0, count.V-float64(own)) / span.Seconds())
}
