package observe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// A window is two of these halves. The longer ones are for low rates, where a second holds too little to judge by.
var halves = []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}

const (
	// standsOut, in standard deviations, ends the search for a window.
	standsOut = 5
	// newFamilyAge is how long a family counts as new. It is longer than a finding takes to open.
	newFamilyAge = 12 * time.Second
	maxRises     = 8
)

// Surge is how a window differs from the usual.
type Surge struct {
	Window signal.Window

	Reads, IndexLookups, DBWrites signal.Excess
	// Empties are the reads that found nothing, by the best witness that the server has.
	Empties Empties

	Misses, Lookups, Fills, NewKeys signal.Excess
	Expired, Evicted                signal.Excess
	RedisRejected, RefusedWrites    signal.Excess

	// How far these have fallen.
	LostHits, LostLookups, LostReads signal.Excess
}

// Work is the extra reads, or the extra rows that they look up if those stand out more: one IN list may stand for many keys.
func (s *Surge) Work() signal.Excess {
	if s.Reads.Extra() > 0 && s.IndexLookups.Z() > s.Reads.Z() {
		return s.IndexLookups
	}
	return s.Reads
}

func measure(w signal.Window, p *profile.Profile) Surge {
	rise, fall := func(s signal.Signal) signal.Excess { return p.Rise(s, w) }, func(s signal.Signal) signal.Excess { return p.Fall(s, w) }
	s := Surge{
		Window: w, Reads: rise(signal.Reads), IndexLookups: rise(signal.IndexLookups), DBWrites: rise(signal.DBWrites),
		Misses: rise(signal.Misses), Lookups: rise(signal.Lookups), Fills: rise(signal.Fills), NewKeys: rise(signal.NewKeys),
		Expired: rise(signal.Expired), Evicted: rise(signal.Evicted), RedisRejected: rise(signal.RedisRejected), RefusedWrites: rise(signal.RefusedWrites),
		LostHits: fall(signal.Hits), LostLookups: fall(signal.Lookups), LostReads: fall(signal.Reads),
	}
	s.Empties = empties(&s, p)
	if s.Reads.Crept || s.Misses.Crept || s.Empties.Crept {
		s.sinceLongAgo(p)
	}
	return s
}

// sinceLongAgo measures a creep. The signs compare signals with each other, so all must start from the same time.
func (s *Surge) sinceLongAgo(p *profile.Profile) {
	for _, e := range []*signal.Excess{&s.Reads, &s.IndexLookups, &s.DBWrites, &s.Misses, &s.Lookups, &s.Fills, &s.NewKeys, &s.Expired, &s.Evicted, &s.Empties.Excess} {
		*e = e.SinceLongAgo()
	}
	s.Empties.Among = max(s.Empties.Among, s.Reads.Extra())
	if hits := s.Window.Mean(signal.Hits); s.Misses.Crept && hits.OK {
		s.LostHits = p.Level(signal.Hits).LongFall(hits.V, s.Window.Seconds())
	}
}

// lead is the excess that stands out most, of MySQL's if that is watched.
func (s *Surge) lead() func(*Surge) signal.Excess {
	switch {
	case !s.Reads.OK:
		return func(s *Surge) signal.Excess { return s.Misses }
	case s.Empties.Z() > s.Reads.Z():
		return func(s *Surge) signal.Excess { return s.Empties.Excess }
	}
	return func(s *Surge) signal.Excess { return s.Reads }
}

func surge(recent signal.Window, p *profile.Profile) (whole, earlier, later Surge) {
	var first, second signal.Window
	var shortest Surge
	for i, half := range halves {
		a, b := recent.Halves(half)
		s := measure(recent.Polls(len(a)+len(b)), p)
		lead := s.lead()
		if i == 0 {
			shortest = s
		} else if lead(&shortest).Under(lead(&s).Extra()) || lead(&s).Z() <= whole.lead()(&whole).Z() {
			continue // what the longer window shows is over, or is no clearer
		}
		if whole, first, second = s, a, b; lead(&s).Z() >= standsOut {
			break
		}
	}
	return whole, measure(first, p), measure(second, p)
}

// StatementRise is how one kind of SELECT differs from its usual self.
type StatementRise struct {
	triage.Statement
	More, Empties signal.Excess // of its calls
	// Added is its extra calls, whether or not the traffic explains them.
	Added    float64
	Familiar bool
}

func statementRises(w signal.Window, p *profile.Profile) (rises []StatementRise) {
	list, seconds := w.Statements()
	if !p.CountsStatements() {
		return nil
	}
	traffic := w.Mean(signal.Hits).V
	for _, now := range list {
		if !IsRead(now.Shape) {
			continue
		}
		usual := p.Statement(now.Shape)
		rises = append(rises, StatementRise{
			Statement: now, Familiar: usual.Calls.Median() > 0, Added: now.Calls - usual.Calls.Median(),
			More: usual.Calls.Rise(now.Calls, trafficIf(usual.Calls.Known(), traffic), seconds), Empties: usual.Empty.Rise(usual.EmptyCalls(now), trafficIf(usual.Empty.Known(), traffic), seconds),
		})
	}
	slices.SortStableFunc(rises, func(a, b StatementRise) int {
		return cmp.Compare(max(b.More.Extra(), b.Empties.Extra()), max(a.More.Extra(), a.Empties.Extra()))
	})
	return rises[:min(len(rises), maxRises)]
}

// trafficIf keeps a level that was never learned, and so is 0 at any traffic, from being scaled.
func trafficIf(known bool, traffic float64) float64 {
	if known {
		return traffic
	}
	return 0
}

// IsRead reports whether a shape is that of a query.
func IsRead(shape string) bool {
	shape = strings.TrimLeft(shape, "(")
	return strings.HasPrefix(shape, "SELECT") || strings.HasPrefix(shape, "WITH")
}
