package source

import (
	"bytes"
	"database/sql"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// HostOf is a client's address without its port.
func HostOf[T string | []byte | sql.RawBytes](addr T) T {
	if colon := bytes.LastIndexByte([]byte(addr), ':'); colon > 0 && stats.ParseCounter([]byte(addr[colon+1:])).OK {
		return addr[:colon]
	}
	return addr
}

// PerSecond is the rate of a count, less our own part in it.
func PerSecond(count triage.Value, own uint64, span time.Duration) triage.Value {
	if !count.OK || span <= 0 {
		return triage.Value{}
	}
	return triage.Of(max(0, count.V-float64(own)) / span.Seconds())
}
