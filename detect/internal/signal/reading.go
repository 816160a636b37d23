// Package signal holds the detector's statistics: windows of readings, usual levels, excesses over them, and curve shapes.
package signal

import (
	"cmp"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signal is a metric, or something worked out from several.
type Signal uint8

// The metrics that the detector reads.
const (
	HitRate       = Signal(triage.HitRate)
	Hits          = Signal(triage.Hits)
	Misses        = Signal(triage.Misses)
	Fills         = Signal(triage.Fills)
	LostFills     = Signal(triage.LostFills)
	Deletes       = Signal(triage.Deletes)
	Expired       = Signal(triage.Expired)
	Evicted       = Signal(triage.Evicted)
	Changes       = Signal(triage.Changes)
	ExpiredFields = Signal(triage.ExpiredFields)
	Flushes       = Signal(triage.Flushes)
	Keys          = Signal(triage.Keys)
	RedisRejected = Signal(triage.RedisRejected)
	RefusedWrites = Signal(triage.RefusedWrites)
	Reads         = Signal(triage.DBReads)
	DBWrites      = Signal(triage.DBWrites)
	Empty         = Signal(triage.DBEmpty)
	IndexLookups  = Signal(triage.DBKeyLookups)
	RowsSent      = Signal(triage.DBRowsSent)
	Connected     = Signal(triage.Connected)
	MaxConnected  = Signal(triage.MaxConnected)
	Running       = Signal(triage.Running)
	DBRefused     = Signal(triage.DBRefused)
	LockWaits     = Signal(triage.DBLockWaits)
)

// The signals that are worked out.
const (
	Lookups      Signal = Signal(triage.NumMetrics) + iota // hits and misses
	NewKeys                                                // keys created and not deleted again; negative in a flush
	Created                                                // NewKeys, or none
	Unlisted                                               // SELECTs that the digests leave out
	Unsent                                                 // those, less the rows that they sent
	Unfound                                                // index lookups less the rows that they read
	FailedWrites                                           // that Redis answered with any error
	Written                                                // distinct keys that changed
	Repeats                                                // writes of the few keys that are written most, as a queue or a counter is
	PageTime                                               // of the median page, by the access log or else the probe
	PageErrors                                             // the share of pages that fail
	Count
)

// GrowsWithTraffic reports whether twice the requests may bring twice as much of it.
func (s Signal) GrowsWithTraffic() bool {
	switch s {
	case Misses, Fills, LostFills, Deletes, Expired, Evicted, Reads, DBWrites, Empty, IndexLookups, NewKeys, Created, Changes, Unlisted, Unsent, Unfound, Written, Repeats:
		return true
	}
	return false
}

// Reading is what the detector keeps of a sample.
type Reading struct {
	At     time.Time
	Clock  time.Duration // since the first sample; it never jumps back
	Span   time.Duration
	Values [Count]triage.Value
	Nodes  []triage.Node
	// Unwatched says that the database has a replica whose reads are not counted.
	Unwatched bool
	Detail    triage.Detail // empty in the older readings
}

// Began is the start of the interval that the reading covers.
func (r *Reading) Began() time.Time { return r.At.Add(-r.Span) }

// Derive adds to the metrics the signals that are worked out from them.
func Derive(m triage.Metrics) (v [Count]triage.Value) {
	copy(v[:], m[:])
	v[Lookups] = m[triage.Hits].Plus(m[triage.Misses])
	v[NewKeys] = m[triage.Born].Minus(m[triage.Deletes])
	v[Created] = triage.Value{V: max(0, v[NewKeys].V), OK: v[NewKeys].OK}
	v[Expired].V += m[triage.ExpiredFields].V
	v[PageTime], v[PageErrors] = m[triage.ProbeP50], m[triage.ProbeErrors]
	v[Unfound] = m[triage.DBKeyLookups].Minus(m[triage.DBRowsRead])
	return v
}

// Window is a run of readings, oldest first.
type Window []*Reading

const (
	// The curves look back a minute. The count bounds a very short interval, and a long one keeps a few polls.
	lookBack      = time.Minute
	mostReadings  = 600
	leastReadings = 8
	// detailSpan is how long a reading keeps its keys and statements.
	detailSpan = 15 * time.Second
	// leastPages are needed before one slow or failed page says little.
	leastPages = 20
)

// Push returns the window with a reading of the sample at its end.
func (w Window) Push(s triage.Sample) Window {
	r := &Reading{At: s.At, Span: s.Span, Nodes: s.Nodes, Values: Derive(s.Totals())}
	if s.Detail != nil {
		r.Detail = *s.Detail
	}
	r.Unwatched = s.BinlogReaders().Unwatched() > 0
	r.deriveWrites()
	r.deriveUnlisted(s.Lacks(triage.EvidenceStatements))
	if pages := s.Pages; pages != nil && pages.Requests >= leastPages {
		r.Values[PageTime], r.Values[PageErrors] = cmp.Or(pages.Seconds(pages.P50), r.Values[PageTime]), pages.Share(5)
	}
	if len(w) > 0 {
		before := w.Newest()
		if r.Span <= 0 {
			r.Span = max(time.Millisecond, s.At.Sub(before.At))
		}
		r.Clock = before.Clock + r.Span
		// A statement is counted as it starts, and its rows as it ends.
		unfinished := triage.Of(r.Values[Running].Minus(before.Values[Running]).V / r.Span.Seconds())
		r.Values[Unsent], r.Values[Unfound] = r.Values[Unsent].Minus(unfinished), r.Values[Unfound].Minus(unfinished)
	}
	for len(w) >= mostReadings || len(w) > leastReadings && r.Clock-w[0].Clock > lookBack {
		w = w[1:]
	}
	for _, old := range w.Before(w.Polls(leastReadings)) {
		if r.Clock-old.Clock > detailSpan {
			old.Detail, old.Nodes = triage.Detail{}, nil
		}
	}
	return append(w, r)
}

// Newest returns the last reading of a window that has one.
func (w Window) Newest() *Reading { return w[len(w)-1] }

// Last returns the newest readings that cover about d, and at least one.
func (w Window) Last(d time.Duration) Window {
	from := len(w)
	for covered := time.Duration(0); from > 0; {
		from--
		if covered += w[from].Span; covered >= d-w[from].Span/2 {
			break
		}
	}
	return w[from:]
}

// Polls returns the newest n readings.
func (w Window) Polls(n int) Window { return w[max(0, len(w)-n):] }

// Before returns the readings before tail, with which w ends.
func (w Window) Before(tail Window) Window { return w[:len(w)-len(tail)] }

// First returns the oldest readings that cover about d, and at least one.
func (w Window) First(d time.Duration) Window {
	to := 0
	for covered := time.Duration(0); to < len(w) && (to == 0 || covered < d-w[to].Span/2); to++ {
		covered += w[to].Span
	}
	return w[:to]
}

// Halves returns the last d, and the d before it.
func (w Window) Halves(d time.Duration) (earlier, later Window) {
	later = w.Last(d)
	return w.Before(later).Last(d), later
}

// Since returns the readings that end after t.
func (w Window) Since(t time.Time) Window {
	from := len(w)
	for from > 0 && w[from-1].At.After(t) {
		from--
	}
	return w[from:]
}

// Seconds is the time that the readings cover.
func (w Window) Seconds() float64 {
	var total time.Duration
	for _, r := range w {
		total += r.Span
	}
	return total.Seconds()
}

// Mean weighs each reading by its length, and skips gaps.
func (w Window) Mean(s Signal) triage.Value {
	var sum, seconds float64
	for _, r := range w {
		if v := r.Values[s]; v.OK {
			sum, seconds = sum+v.V*r.Span.Seconds(), seconds+r.Span.Seconds()
		}
	}
	return triage.Of(sum / seconds)
}

// Series lists a signal's values, with its mean for a gap.
func (w Window) Series(s Signal) []float64 {
	values, mean := make([]float64, len(w)), w.Mean(s).V
	for i, r := range w {
		values[i] = r.Values[s].Or(mean)
	}
	return values
}
