package signal

import (
	"math"
	"slices"
	"time"
)

const (
	levelLessons = 60
	// settledLessons are needed before the longer memories begin: the first may be of a cache that is warming up.
	settledLessons = 15
	// peakMemory outlasts the boost that a warming job gives, so that its fading is no fault.
	peakMemory = 30 * time.Minute
	// An hour's creep moves the anchor by an eighth of its height.
	anchorMemory = 4 * time.Hour
	// creepLimit is how far above its anchor a level may drift and still be usual. The day's mix of requests changes less.
	creepLimit = 0.5
	// stepShare is how far a median moves in one lesson when a step that raised no finding passes through it.
	stepShare = 0.05
	// newTrafficMargin is how much more new traffic may bring than the old: a load test is not the daily mix.
	newTrafficMargin = 0.25
	// trickle is added to the hits a second, since a few of them say little of how busy the site is.
	trickle = 20
)

// usual is a value, and the traffic that it went with.
type usual struct{ value, traffic float64 }

// growth never falls below 1: less traffic need not bring less work.
func (u usual) growth(traffic float64) float64 {
	return max(1, (traffic+trickle)/(u.traffic+trickle))
}

func (u usual) at(traffic float64) float64 { return u.value * u.growth(traffic) }

func (u *usual) approach(to usual, share float64) {
	u.value, u.traffic = u.value+(to.value-u.value)*share, u.traffic+(to.traffic-u.traffic)*share
}

// Level is the usual value of one signal. The zero value knows nothing.
type Level struct {
	calm    []float64 // the latest lessons, oldest first
	lessons int
	span    time.Duration // of a lesson
	spread  float64       // a robust standard deviation

	lately usual // the median of the last calm minute
	peak   usual // the highest of those in the last half hour or so
	anchor usual // moves over hours, so that a creep cannot become the new normal
}

// Known reports whether it has had a lesson.
func (l *Level) Known() bool { return l.lessons > 0 }

// Median is the value of late.
func (l *Level) Median() float64 { return l.lately.value }

// Lessons returns the latest values, oldest first.
func (l *Level) Lessons() []float64 { return l.calm }

// Learn adds a calm value, which covers span. Traffic is the usual hits a second, or 0 for a signal that does not follow them.
func (l *Level) Learn(value, traffic float64, span time.Duration) {
	if len(l.calm) == levelLessons {
		l.calm = slices.Delete(l.calm, 0, 1)
	}
	l.calm, l.lessons, l.span = append(l.calm, value), l.lessons+1, span
	var buffer [levelLessons]float64
	sorted := append(buffer[:0], l.calm...)
	slices.Sort(sorted)
	before := l.lately
	l.lately = usual{quantile(sorted, 0.5), traffic}
	l.spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.35
	if l.lessons <= settledLessons {
		l.peak, l.anchor = l.lately, l.lately
		return
	}
	if l.peak.approach(l.lately, span.Seconds()/peakMemory.Seconds()); l.lately.value > l.peak.at(traffic) {
		l.peak = l.lately
	}
	l.anchor.approach(l.lately, span.Seconds()/anchorMemory.Seconds())
	if step := l.lately.value - before.at(traffic); step > max(3, stepShare*math.Abs(l.lately.value)) {
		l.anchor.value += step / l.anchor.growth(traffic)
	}
}

// Rise compares a mean over so many seconds with what the traffic explains.
func (l *Level) Rise(now, traffic, seconds float64) Excess {
	anchored := l.anchor.at(traffic)
	expected := min(max(l.lately.at(traffic), l.peak.at(traffic)), l.limit(traffic))
	growth, size := l.lately.growth(traffic), math.Abs(l.lately.value)
	// A level learned from a trickle says little of a flood.
	doubt := (growth - 1) * (growth - 1) * (size + 1) / float64(max(1, len(l.calm)))
	return Excess{
		OK: true, Now: now, Usual: expected + newTrafficMargin*(growth-1)*size,
		Sigma: math.Sqrt(l.variance(size*growth, seconds)*growth + doubt),
		Crept: l.lately.value > l.limit(l.lately.traffic), drift: max(0, expected-anchored), median: l.Median(),
	}
}

// limit is the most that can be usual with so much traffic.
func (l *Level) limit(traffic float64) float64 {
	anchored := l.anchor.at(traffic)
	return anchored + creepLimit*math.Abs(anchored) + 2*l.spread
}

// LongFall is Fall from the level of hours ago.
func (l *Level) LongFall(now, seconds float64) Excess {
	e := l.Fall(now, seconds)
	e.Now = max(e.Now, l.anchor.value)
	return e
}

// Fall is Rise turned over: by how much a mean is below the level.
func (l *Level) Fall(now, seconds float64) Excess {
	return Excess{OK: true, Now: l.lately.value, Usual: now, Sigma: math.Sqrt(l.variance(math.Abs(l.lately.value), seconds))}
}

// variance is at least that of counting. Real traffic also drifts, which averaging more than a few polls does not remove.
func (l *Level) variance(rate, seconds float64) float64 {
	const mostAveraged = 4
	polls := min(max(seconds/max(l.span.Seconds(), 1), 1), mostAveraged)
	return max(l.spread*l.spread/polls, (rate+1)/seconds)
}

func quantile(sorted []float64, q float64) float64 {
	whole, part := math.Modf(q * float64(len(sorted)-1))
	i := int(whole)
	return sorted[i]*(1-part) + sorted[min(i+1, len(sorted)-1)]*part
}

// Excess is a mean over a window, beside what is usual. The zero value was not measured.
type Excess struct {
	OK         bool
	Now, Usual float64
	Sigma      float64 // of Now, when all is calm
	// Crept says that the usual itself has risen past its limit, too slowly to show beside the last minute.
	Crept  bool
	drift  float64 // of Usual, in the last hours
	median float64
}

// Before is the level to show as the start of a rise. Unlike Usual, it makes no allowance for more traffic.
func (e Excess) Before() float64 { return max(0, min(e.median, e.Usual)) }

// WhateverTheTraffic measures the excess from Before.
func (e Excess) WhateverTheTraffic() Excess {
	e.Usual = e.Before()
	return e
}

// SinceLongAgo measures the excess from where a creep began.
func (e Excess) SinceLongAgo() Excess {
	e.Usual, e.drift = e.Usual-e.drift, 0
	return e
}

// Extra is how far it is above the usual.
func (e Excess) Extra() float64 { return e.Now - e.Usual }

// Z is Extra in standard deviations.
func (e Excess) Z() float64 {
	if !e.OK {
		return 0
	}
	return e.Extra() / max(e.Sigma, math.SmallestNonzeroFloat32)
}

// Clear reports whether it is z standard deviations out, and at least floor.
func (e Excess) Clear(z, floor float64) bool { return e.OK && e.Extra() >= max(z*e.Sigma, floor) }

// Under reports whether the true excess is surely less than rate.
func (e Excess) Under(rate float64) bool { return e.OK && e.Extra()+2*e.Sigma < rate }

// Less takes a part out of it.
func (e Excess) Less(rate float64) Excess {
	e.Now -= rate
	return e
}

// Correlation is Pearson's, of the last values that both series have. It is 0 for too few, or for a flat series.
func Correlation(a, b []float64) float64 {
	const least = 5
	n := min(len(a), len(b))
	a, b = a[len(a)-n:], b[len(b)-n:]
	var sumA, sumB, aa, bb, ab float64
	for i := range n {
		sumA, sumB = sumA+a[i], sumB+b[i]
	}
	for i := range n {
		x, y := a[i]-sumA/float64(n), b[i]-sumB/float64(n)
		aa, bb, ab = aa+x*x, bb+y*y, ab+x*y
	}
	if n < least || aa*bb == 0 {
		return 0
	}
	return ab / math.Sqrt(aa*bb)
}
