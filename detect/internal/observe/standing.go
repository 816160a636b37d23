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
	// Elsewhere says that the reads or the misses were seen not to be the cache's.
	Elsewhere bool
	first     float64 // Empties, when it was found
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
	imported := min(w.Mean(signal.DBWrites).V, least.Half*s.Empties)
	switch usual := p.Statement(s.Shape); {
	case s.Shape != "" && !usual.FindsRows(): // a check that is meant to find nothing, beside a key that is meant to be absent
	case s.Shape != "" && (p.Filled(s.Shape) != nil || signal.Correlation(usual.Calls.Lessons(), w.Series(signal.Misses)) >= inStep):
		o.standing, o.doubt = s, nil
	case s.Shape == "" && s.Empties-imported >= least.Plenty: // among few, the read that is caught may well be another
		o.settle(s, w, p)
	}
}

// settle looks for whose the reads are, where no digest says. Until something shows it, they are in doubt.
func (o *Observer) settle(s *Standing, w signal.Window, p *profile.Profile) {
	unfilled := unfilledInCaches(w)
	s.Shape = caughtAtIt(w, p)
	if s.Shape != "" || unfilled.V >= least.Half*s.Empties {
		o.standing, o.doubt = s, nil
		return
	}
	s.Shape, s.Elsewhere = "", o.doubt != nil && o.doubt.Elsewhere || unfilled.OK || mostSeenFillsNothing(w.Newest().Detail.Activity, p)
	o.doubt = s
}

// unfilledInCaches is the misses a second that made no key, less all that the sampled commands show could be of a ban list, a lock or a queue.
func unfilledInCaches(w signal.Window) triage.Value {
	heard := w.Newest().Detail.Commands
	if heard == nil {
		return triage.Value{}
	}
	other := func(family string) bool {
		return heard.RoleOf(family) != triage.RoleCache && heard.RoleOf(family) != triage.RoleSession
	}
	var reads, busiest float64
	for _, r := range w { // a worker may miss a key for each task of its queue
		if writes := r.Detail.Writes; writes != nil && len(writes.Top) > 0 {
			busiest += float64(writes.Top[0].Events)
		}
	}
	for _, f := range heard.Families {
		if other(f.Family) {
			reads += f.Reads
		}
	}
	for _, k := range heard.Hot {
		if family, _ := w.Patterns().Of(k.Key); other(family) && !k.Absent && !k.Checked.IsZero() {
			reads -= k.Reads
		}
	}
	return triage.Of(w.Mean(signal.Misses).V - max(0, w.Mean(signal.NewKeys).V) - max(0, reads) - busiest/w.Seconds())
}

// mostSeenFillsNothing reports whether the read that the process list has shown most is not one of the cache's. The activity may be nil.
func mostSeenFillsNothing(seen *triage.Activity, p *profile.Profile) bool {
	if seen == nil {
		return false
	}
	var most triage.ShapeActivity
	for _, s := range seen.Shapes {
		if signal.IsRead(s.Shape) && s.Sightings > most.Sightings {
			most = s
		}
	}
	return most.Sightings > 0 && p.Filled(most.Shape) == nil
}

// matchesMisses also wants both to have been there in the first polls and the last. What began later has a "before", and a job is soon over.
func (s *Standing) matchesMisses(w signal.Window) bool {
	const leastShareOfLookups, leastPerMiss, mostPerMiss = 0.04, 0.4, 1.25 // a request may repeat its query
	asMany := s.Empties >= max(least.Extra, leastShareOfLookups*w.Mean(signal.Lookups).V, leastPerMiss*s.Misses) && s.Empties <= mostPerMiss*s.Misses
	for _, part := range []signal.Window{w[:1], w.Polls(1)} {
		then := standingOf(s.Shape, part)
		asMany = asMany && then.Misses >= least.Half*s.Misses && then.Empties >= least.Part*s.Empties
	}
	return asMany && signal.Correlation(w.Series(signal.Misses), w.Series(signal.Reads)) >= 0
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
	now.first, now.Elsewhere = s.first, s.Elsewhere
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
