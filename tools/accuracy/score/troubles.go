package score

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// jobEcho is how long after a neighbour's job a finding of it may still open.
	jobEcho = 5 * time.Second
	// harmSlack allows for the lab's measuring harm only to about a second.
	harmSlack = 1500 * time.Millisecond
)

// covers reports whether the span holds the time, once it is made to begin earlier and to end later.
func (s Span) covers(t time.Time, earlier, later time.Duration) bool {
	return !t.Before(s.From.Add(-earlier)) && !t.After(s.Until.Add(later))
}

// atWork returns the neighbours that may be called load at that time.
func (t Truth) atWork(when time.Time) []Neighbour {
	return except(t.Neighbours, func(n Neighbour) bool {
		return n.Most != triage.Load || !slices.ContainsFunc(n.Jobs, func(job Span) bool { return job.covers(when, slack, jobEcho) })
	})
}

// troubleBehind returns the fault that a finding of another kind is about, or -1. It is about a fault if it says
// only what the database felt of it, or names one of its stampedes. Among several, its id decides.
func (t Truth) troubleBehind(first sighting, all [][]sighting) int {
	if !t.Strict {
		return -1
	}
	found := -1
	for i, f := range t.Faults {
		if !f.spans(first.at, t.Launch) || !f.showsAs(first.Kind) {
			continue
		}
		sameID := slices.ContainsFunc(all, func(e []sighting) bool { return e[0].ID == first.ID && t.faultOfKind(e[0]) == i })
		if found < 0 || sameID {
			found = i
		}
	}
	return found
}

func (f Fault) showsAs(kind triage.Kind) bool {
	if kind == triage.Breakdown {
		return len(f.Stampedes) > 0
	}
	return f.Kind != triage.ExpiryWave && (kind == triage.Database || kind == triage.Load)
}

// titlesByID returns the first title of each id.
func titlesByID(seen []sighting) (titles []string) {
	ids := map[string]bool{}
	for _, s := range seen {
		if !ids[s.ID] {
			ids[s.ID] = true
			titles = append(titles, title(s.Finding))
		}
	}
	return titles
}

// harmless returns each finding that was an incident outside every harm, once.
func (t Truth) harmless(all [][]sighting) (alarms []Alarm) {
	for _, s := range slices.Concat(all...) {
		harmed := slices.ContainsFunc(t.Harms, func(h Harm) bool { return h.covers(s.at, harmSlack, clearWithin) })
		noted := slices.ContainsFunc(alarms, func(a Alarm) bool { return a.ID == s.ID })
		if s.Severity() == triage.Incident && !harmed && !noted {
			alarms = append(alarms, t.alarm(s))
		}
	}
	return alarms
}

// pagedMark judges whether a fault that did grave harm was red. Harm is not measured fault by fault, so a finding beside its own may be the red one.
func (t Truth) pagedMark(f Fault, seen []sighting) Mark {
	grave := slices.ContainsFunc(t.Harms, func(h Harm) bool {
		return h.Grave && h.Until.After(f.start(t.Launch)) && (f.Recovery.IsZero() || h.From.Before(f.Recovery))
	})
	red := slices.ContainsFunc(seen, func(s sighting) bool { return s.state == triage.Incident })
	return mark(grave && len(seen) > 0 && f.Kind != triage.ExpiryWave, red)
}
