package detect

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// signal is a metric, or something worked out from several.
type signal uint8

const (
	hitRate    = signal(triage.HitRate)
	hits       = signal(triage.Hits)
	misses     = signal(triage.Misses)
	fills      = signal(triage.Fills)
	deletes    = signal(triage.Deletes)
	increments = signal(triage.Increments)
	expired    = signal(triage.Expired)
	evicted    = signal(triage.Evicted)
	flushes    = signal(triage.Flushes)
	keys       = signal(triage.Keys)
	reads      = signal(triage.DBReads)
	dbWrites   = signal(triage.DBWrites)
	keyLookups = signal(triage.DBKeyLookups)
	empty      = signal(triage.DBEmpty)
	connected  = signal(triage.Connected)
	running    = signal(triage.Running)
	refused    = signal(triage.DBRefused)
	probeP99   = signal(triage.ProbeP99)
)

const (
	lookups = signal(triage.NumMetrics) + iota // hits + misses
	// kept is keys created and not deleted again. Unlike fills it ignores locks and counts each key of an MSET.
	kept
	dropped // keys deleted in bulk
	unfound // index lookups that read no row: also a COUNT(*) for an absent id
	hidden  // prepared executions that no statement's figures include
	stuck   // statements that have run for a second or more
	numSignals
)

// reading is what the rules keep of a sample.
type reading struct {
	at         time.Time
	clock      time.Duration // since the first sample; never jumps back
	span       time.Duration
	v          [numSignals]triage.Value
	statements *triage.Statements
	repeats    float64 // writes per second to keys that are suddenly written again and again
}

func newReading(s triage.Sample, before window) *reading {
	r := &reading{at: s.At, span: s.Span}
	if n := len(before); n > 0 {
		if r.span <= 0 {
			r.span = max(time.Millisecond, s.At.Sub(before[n-1].at))
		}
		r.clock = before[n-1].clock + r.span
	}
	r.derive(s.Totals())
	// MariaDB counts a lookup at once, and its row only when the statement ends.
	if n := len(before); n > 0 && r.v[unfound].OK {
		r.v[unfound].V -= max(0, r.v[running].Minus(before[n-1].v[running]).V) / r.span.Seconds()
	}
	if s.Detail == nil {
		return r
	}
	if r.statements = s.Detail.Statements; r.statements != nil {
		seen := 0.0
		for _, st := range r.statements.List {
			if st.Prepared {
				seen += st.Calls
			}
		}
		r.v[hidden] = r.v[hidden].Minus(triage.Of(seen))
	}
	if p := s.Detail.Processes; p != nil {
		r.v[stuck] = triage.Of(0)
		for _, pile := range p.Running {
			if pile.Oldest >= time.Second {
				r.v[stuck].V += float64(pile.Count)
			}
		}
	}
	return r
}

func (r *reading) derive(m triage.Metrics) {
	copy(r.v[:], m[:])
	r.v[lookups] = m[triage.Hits].Plus(m[triage.Misses])
	r.v[unfound] = m[triage.DBKeyLookups].Minus(m[triage.DBRowsRead])
	r.v[hidden] = m[triage.DBPrepared]
	r.v[kept] = m[triage.Born].Minus(m[triage.Deletes])
	if k := r.v[kept]; k.OK {
		r.v[dropped] = triage.Of(0)
		// A flush or a bulk delete hides the keys created in the same poll.
		if -k.V > max(100, 0.02*m[triage.Keys].V) {
			r.v[kept], r.v[dropped] = triage.Value{}, triage.Of(-k.V)
		}
	}
}

// began is the start of the interval that the reading covers.
func (r *reading) began() time.Time { return r.at.Add(-r.span) }

// window is a run of readings, oldest first.
type window []*reading

// The rules look back a minute at most; the count bounds a very short interval.
const (
	lookBack    = time.Minute
	maxReadings = 300
)

func (w window) push(r *reading) window {
	for len(w) >= maxReadings || len(w) > 8 && r.clock-w[0].clock > lookBack {
		w = w[1:]
	}
	return append(w, r)
}

// last returns the newest readings that cover about d, and at least one.
func (w window) last(d time.Duration) window {
	from := len(w)
	for covered := time.Duration(0); from > 0; {
		from--
		if covered += w[from].span; covered >= d-w[from].span/2 {
			break
		}
	}
	return w[from:]
}

func (w window) polls(n int) window { return w[max(0, len(w)-n):] }

// without returns the readings before tail.
func (w window) without(tail window) window { return w[:len(w)-len(tail)] }

// halves returns the last d and the d before it.
func (w window) halves(d time.Duration) (earlier, later window) {
	later = w.last(d)
	return w.without(later).last(d), later
}

// since returns the readings that end after t.
func (w window) since(t time.Time) window {
	from := len(w)
	for from > 0 && w[from-1].at.After(t) {
		from--
	}
	return w[from:]
}

func (w window) seconds() float64 {
	var total time.Duration
	for _, r := range w {
		total += r.span
	}
	return total.Seconds()
}

// mean weighs each reading by its length, and skips gaps.
func (w window) mean(s signal) triage.Value {
	var sum, seconds float64
	for _, r := range w {
		if v := r.v[s]; v.OK {
			sum += v.V * r.span.Seconds()
			seconds += r.span.Seconds()
		}
	}
	return triage.Of(sum / seconds)
}

func (w window) repeats() float64 {
	var sum float64
	for _, r := range w {
		sum += r.repeats * r.span.Seconds()
	}
	return triage.Of(sum / w.seconds()).V
}
