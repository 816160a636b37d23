package advice

import (
	"maps"
	"math"
	"slices"
	"time"
)

const (
	// memory is the time in which a measurement fades by e.
	memory = 5 * time.Minute
	// A link remembers longer, since a rare statement among many misses takes long to judge.
	linkMemory = time.Hour
	// leastWatch of a rate makes it a steady one.
	leastWatch = 20 * time.Second
	// maxSubjects of each kind are remembered. A further one waits until some are forgotten.
	maxSubjects = 128
)

func fading(span, memory time.Duration) float64 { return math.Exp(-span.Seconds() / memory.Seconds()) }

// mean is a rate over the time in which it was measured.
type mean struct {
	sum, seconds float64
	busy         float64 // the seconds in which it was above zero
}

func (m *mean) add(rate float64, span time.Duration) {
	fade := fading(span, memory)
	m.sum = m.sum*fade + rate*span.Seconds()
	m.seconds = m.seconds*fade + span.Seconds()
	m.busy *= fade
	if rate > 0 {
		m.busy += span.Seconds()
	}
}

func (m mean) rate() float64 { return share(m.sum, m.seconds) }

func (m mean) known() bool { return m.seconds >= leastWatch.Seconds() }

// steady tells the work of visitors from that of a job, which comes and goes.
func (m mean) steady() bool { return m.known() && m.busy >= m.seconds/2 }

// share is 0 of nothing.
func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}

// link measures how many of one stream's events come with one of another's. Random arrivals vary from poll to poll, and
// two counts vary together by just the number of events that they share. Only changes are compared, so a drift counts for nothing.
type link struct {
	begun        bool
	lastX, lastY float64
	polls        float64
	x            float64 // the sum of the counts
	xx, yy, xy   float64 // of the changes' products, halved since a change has the noise of two polls
}

// add takes the two rates of one interval.
func (l *link) add(x, y float64, span time.Duration) {
	if l.begun {
		dx, dy, fade := (x-l.lastX)*span.Seconds(), (y-l.lastY)*span.Seconds(), fading(span, linkMemory)
		l.polls = l.polls*fade + 1
		l.x = l.x*fade + x*span.Seconds()
		l.xx = l.xx*fade + dx*dx/2
		l.yy = l.yy*fade + dy*dy/2
		l.xy = l.xy*fade + dx*dy/2
	}
	l.begun, l.lastX, l.lastY = true, x, y
}

// likely is the share of x's events that come with one of y's.
func (l link) likely() float64 { return share(l.xy, l.x) }

// shared bounds that share, to three standard errors.
func (l link) shared() (least, most float64) {
	const leastPolls = 15
	if l.polls < leastPolls || l.x == 0 {
		return 0, math.Inf(1)
	}
	chance := 3 * math.Sqrt(1.5*l.xx*l.yy/l.polls) // neighbouring changes are not independent
	return (l.xy - chance) / l.x, (l.xy + chance) / l.x
}

// random reports whether x varies enough to be measured so, as the ticks of a timer do not.
func (l link) random() bool { return l.xx >= 0.6*l.x }

func (l link) correlation() float64 { return share(l.xy, math.Sqrt(l.xx*l.yy)) }

// demand compares a stream of database reads with the cache's reads.
type demand struct{ misses, hits link }

func (d *demand) add(calls, misses, hits float64, span time.Duration) {
	d.misses.add(calls, misses, span)
	d.hits.add(calls, hits, span)
}

// followsHits reports whether the reads surely vary more with the hits than with the misses. Those that every page
// sends do: where many pages also miss, they share too much with the misses to be told apart by that alone.
func (d demand) followsHits() bool {
	const leastPolls, nearlyOne = 30, 0.99
	fisher := func(l link) float64 { return math.Atanh(max(0, min(nearlyOne, l.correlation()))) }
	chance := 3 * math.Sqrt(2*1.5/d.hits.polls)
	return d.hits.polls >= leastPolls && fisher(d.hits)-fisher(d.misses) > chance
}

// subjects is what is remembered of some keys, families or statements.
type subjects[T any] map[string]*T

// of returns a throwaway if there is no room.
func (all subjects[T]) of(name string) *T {
	if all[name] != nil {
		return all[name]
	}
	fresh := new(T)
	if len(all) < maxSubjects {
		all[name] = fresh
	}
	return fresh
}

// names are sorted, so that the same frames give the same advice.
func (all subjects[T]) names() []string { return slices.Sorted(maps.Keys(all)) }

func (all subjects[T]) forget(stale func(*T) bool) {
	maps.DeleteFunc(all, func(_ string, subject *T) bool { return stale(subject) })
}
