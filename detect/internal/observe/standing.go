package observe

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Standing is a cache's statement that has been finding no row since the watching began, about as often as Redis misses.
// The usual levels hold it too, so there is no "before": its figures are whole rates.
type Standing struct {
	Shape                  string
	Empties, Misses, Reads float64
	first                  float64 // Empties, when it was found
}

func (o *Observer) noteStanding(f *Facts, p *profile.Profile) {
	o.standing, o.doubt = o.standing.still(f.Recent), o.doubt.still(f.Recent)
	if o.standing != nil || p.Trusted || !f.Learned || f.Recent[0].Clock > 0 || f.Clock > profile.LaunchSpan && o.doubt == nil || len(f.Recent) < 3 {
		return
	}
	w := f.Recent[1:] // the first has no rates
	s := standingOf(emptiest(w), w)
	if !s.matchesMisses(w) {
		return
	}
	s.first = s.Empties
	switch usual := p.Statement(s.Shape); {
	case s.Shape != "" && !usual.FindsRows(): // a check that is meant to find nothing, beside a key that is meant to be absent
	case s.Shape != "" && (p.Filled(s.Shape) != nil || signal.Correlation(usual.Calls.Lessons(), w.Series(signal.Misses)) >= inStep):
		o.standing, o.doubt = s, nil
	case s.Shape == "" && s.Empties >= 3*least.Extra: // among few empty reads, the one that is caught may well be another
		s.Shape, o.doubt = caughtAtIt(w, p), s
		if s.Shape != "" {
			o.standing, o.doubt = s, nil
		}
	}
}

// matchesMisses also wants the misses to have been there in the first poll. What began later has a "before".
func (s *Standing) matchesMisses(w signal.Window) bool {
	const leastShareOfLookups, leastPerMiss, mostPerMiss = 0.04, 0.4, 1.25 // a request may repeat its query
	asMany := s.Empties >= max(least.Extra, leastShareOfLookups*w.Mean(signal.Lookups).V, leastPerMiss*s.Misses) && s.Empties <= mostPerMiss*s.Misses
	return asMany && w[0].Values[signal.Misses].V >= least.Half*s.Misses && signal.Correlation(w.Series(signal.Misses), w.Series(signal.Reads)) >= 0
}

// inStep is the correlation of two rates that count the same requests.
const inStep = 0.8

// still measures it again, and returns nil once it is over. It may be nil.
func (s *Standing) still(recent signal.Window) *Standing {
	if s == nil {
		return nil
	}
	now := standingOf(s.Shape, recent.Last(2*time.Second))
	if min(now.Empties, now.Misses) < least.Part*s.first {
		return nil
	}
	now.first = s.first
	return now
}

// standingOf takes the empty reads from the best witness: the digests, the server's count, or the misses that made no key.
func standingOf(shape string, w signal.Window) *Standing {
	s := &Standing{Shape: shape, Misses: w.Mean(signal.Misses).V, Reads: w.Mean(signal.Reads).V}
	s.Empties = w.Mean(signal.Empty).Or(min(s.Reads, max(w.Mean(signal.Unsent).V, s.Misses-max(0, w.Mean(signal.NewKeys).V))))
	list, _ := w.Statements()
	for _, st := range list {
		if st.Shape == shape && st.Calls >= least.Part*s.Misses {
			s.Empties = max(0, st.Calls-st.Rows)
		}
	}
	return s
}

// emptiest returns the read that finds nothing for much of the misses, if the digests have one.
func emptiest(w signal.Window) (best string) {
	list, _ := w.Statements()
	most := least.Part * w.Mean(signal.Misses).V
	for _, st := range list {
		if signal.IsRead(st.Shape) && st.Calls-st.Rows > most && st.Empty().V >= least.Part {
			best, most = st.Shape, st.Calls-st.Rows
		}
	}
	return best
}

// caughtAtIt returns a statement that fills the cache, if it is the one that is caught most, or was caught with an id whose key then stayed absent.
func caughtAtIt(w signal.Window, p *profile.Profile) string {
	shapes := CaughtKeys(w, p)
	for _, l := range w.Newest().Detail.Lookups {
		if shape, caught := shapes[l.Key]; caught && !l.Exists {
			return shape
		}
	}
	// A call that is caught says something of the empty reads only while they are much of all.
	w = slices.DeleteFunc(slices.Clone(w), func(r *signal.Reading) bool {
		return r.Values[signal.Empty].Or(r.Values[signal.Misses].V) < least.Part*r.Values[signal.Reads].V
	})
	if shape := MostCaught(w, func(e triage.Execution) bool { return e.Rows.V == 0 }); shape != "" && p.Filled(shape) != nil {
		return shape
	}
	return ""
}

// CaughtKeys returns the statements that were caught in the last polls, by the key that each would fill.
func CaughtKeys(recent signal.Window, p *profile.Profile) map[string]string {
	const mostCaught = 16 // in a poll
	shapes := map[string]string{}
	for _, r := range recent.Polls(3) {
		for _, e := range r.Detail.Executions[:min(len(r.Detail.Executions), mostCaught)] {
			if key := LikelyKey(e.Shape, e.ID, p, recent.Patterns()); key != "" && e.Rows.V == 0 {
				shapes[key] = e.Shape
			}
		}
	}
	return shapes
}

// MostCaught returns the read that has half of the calls which were caught and count, if one has.
func MostCaught(w signal.Window, counts func(triage.Execution) bool) (best string) {
	caught, all := map[string]int{}, 0
	for _, r := range w {
		for _, e := range r.Detail.Executions {
			if !counts(e) {
				continue
			}
			caught[e.Shape]++
			all++
			if caught[e.Shape] > caught[best] {
				best = e.Shape
			}
		}
	}
	if caught[best] < 2 || 2*caught[best] < all {
		return ""
	}
	return best
}
