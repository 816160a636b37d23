package detect

import (
	"math"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// view compares readings with one basis of the baseline.
type view struct {
	*baseline
	on basis
}

func (d *Detector) against(on basis) view { return view{&d.usual, on} }

// excess is a signal's mean over a window, beside what the traffic would explain.
type excess struct {
	ok         bool
	now, usual float64
	sigma      float64 // of now, when all is calm
	slack      float64 // what new traffic of a different mix could add
}

func (e excess) rate() float64 { return e.now - e.usual }

// sure is the part of the excess that growth cannot explain.
func (e excess) sure() float64 { return e.rate() - e.slack }

// clear reports whether the excess is z sigmas out, and at least floor.
func (e excess) clear(z, floor float64) bool { return e.ok && e.sure() >= max(z*e.sigma, floor) }

// atLeast reports whether the measurement leaves room for a true excess of rate.
func (e excess) atLeast(rate float64) bool { return !e.ok || e.rate()+1.5*e.sigma >= rate }

func (e excess) less(rate float64) excess {
	e.now -= rate
	return e
}

// perNewHit lists the signals that grow with the traffic, and how much of each
// a new hit may bring: a load test can miss far more often than the daily mix.
var perNewHit = map[signal]float64{
	misses: 0.25, fills: 0.25, kept: 0.25, evicted: 0.25, expired: 0.25, reads: 0.25, hidden: 0.25, keyLookups: 0.25,
	empty: 0.05, unfound: 0.05, deletes: 0, increments: 0, dbWrites: 0,
}

func (v view) level(s signal) float64 { return v.levels[s].at(v.on) }

func (v view) excess(s signal, w window) excess {
	now, l := w.mean(s), &v.levels[s]
	if !now.OK || !l.known() {
		return excess{}
	}
	share, grows := perNewHit[s]
	if !grows {
		return compare(now.V, l, v.on, w.seconds(), 1)
	}
	return v.compareGrown(now.V, l, w, share)
}

// compareGrown scales the usual level by the growth in hits, which no fault raises.
func (v view) compareGrown(now float64, l *level, w window, perHit float64) excess {
	h := v.excess(hits, w)
	if h.rate() <= 0 {
		return compare(now, l, v.on, w.seconds(), 1)
	}
	base := max(h.usual, 10)
	e := compare(now, l, v.on, w.seconds(), 1+h.rate()/base)
	e.slack = max(0, h.rate()-max(3*h.sigma, 0.1*h.usual)) * (perHit + math.Abs(l.at(v.on))/base)
	return e
}

func compare(now float64, l *level, on basis, seconds, scale float64) excess {
	usual := l.at(on) * scale
	// Counts are at least Poisson. Real traffic also drifts, which averaging does not remove.
	variance := max(l.spread*l.spread*scale/min(max(seconds, 1), 4), (math.Abs(usual)+1)/seconds)
	return excess{ok: true, now: now, usual: usual, sigma: math.Sqrt(variance)}
}

// stalled shrinks the usual part of an excess with the traffic: callers that wait for a rebuild ask for nothing else.
func (v view) stalled(e excess, w window) excess {
	e.usual *= min(1, w.mean(lookups).Over(triage.Of(v.level(lookups))).Or(1))
	return e
}

// fall is an excess turned over: how far the signal is below its usual level.
func (v view) fall(s signal, w window) excess {
	now, l := w.mean(s), &v.levels[s]
	if !now.OK || !l.known() {
		return excess{}
	}
	e := compare(now.V, l, v.on, w.seconds(), 1)
	e.now, e.usual = e.usual, e.now
	return e
}

// refilled is how many more keys than usual are being cached each second.
func (v view) refilled(w window) float64 {
	f, k := v.excess(fills, w), v.excess(kept, w)
	switch {
	case f.ok && f.rate() < 2*f.sigma: // counters make keys too, but without a fill
		return 0
	case k.ok:
		return max(0, k.rate())
	}
	return max(0, f.rate())
}

// load is the extra reads, or the extra rows that they look up if those stand out more: one IN list may replace many keys.
func (v view) load(w window) excess {
	r, k := v.excess(reads, w), v.excess(keyLookups, w)
	if r.ok && k.ok && r.rate() > 0 && k.rate()/k.sigma > r.rate()/r.sigma {
		return k
	}
	return r
}

// strained reports whether statements pile up in MySQL, or it turns clients away.
func (v view) strained(w window) bool {
	usual := v.level(running)
	return w.mean(running).V >= usual+max(5, usual/2, 4*v.levels[running].spread) ||
		w.mean(refused).V > v.level(refused) && w.mean(connected).V >= 0.8*w.mean(signal(triage.MaxConnected)).V
}

// felt reports whether so many extra reads a second matter to MySQL. Unseen, it is assumed to suffer.
func (v view) felt(extra float64, w window) bool {
	return !w.mean(reads).OK || extra >= min(100, max(10, 0.1*v.level(reads))) || v.strained(w)
}

// onset returns the newest readings that all pass.
func onset(w window, pass func(window) bool) window {
	from := len(w) - 1
	for from > 0 && pass(w[from-1:from]) {
		from--
	}
	return w[from:]
}

// together reports whether two excesses rose at the same time. A surge of
// misses that never reach MySQL, and a batch job begun later, did not.
func together(w window, a, b func(window) excess) bool {
	run := func(f func(window) excess) window {
		half := f(w.last(time.Second)).rate() / 2
		return onset(w, func(p window) bool { e := f(p); return e.ok && e.rate() >= half })
	}
	runA, runB := run(a), run(b)
	if len(runA) < len(runB) {
		a, b, runB = b, a, runA
	}
	// Now b is the later to rise. The poll before its run may hold the start of it.
	before := w.without(runB)
	before = before.without(before.polls(1)).last(3 * time.Second)
	if len(before) == 0 {
		return true
	}
	gained := func(f func(window) excess) float64 { return 1 - f(before).rate()/f(w.last(time.Second)).rate() }
	return gained(a) >= 0.4*gained(b)
}
