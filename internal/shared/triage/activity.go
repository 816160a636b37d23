package triage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// leastSightings of a statement say something about who sends it. One or two would make any statement look like a job's.
const leastSightings = 3

// Activity is the statements that were seen on their connections in the last few polls. It needs no digests.
type Activity struct {
	Span   time.Duration
	Looks  int             // at the process list, from which the times are estimated; without any they mean nothing
	Shapes []ShapeActivity // at most 48, the most time first
	Rest   float64         // the Time of all that are not listed
}

// ShapeActivity is what was seen of one shape. A quick statement is seldom seen, so its senders are a lower bound.
type ShapeActivity struct {
	Shape       string  `holds:"name"`
	Time        float64 // an estimate of the database's seconds a second: how many were running, on average
	Sightings   int
	Connections int    // on which it was seen
	Hosts       []Host // of those connections, at most 8
}

// Senders is how many connections were seen to send it, if it was seen often enough to say.
func (a ShapeActivity) Senders() Value {
	if a.Sightings < leastSightings {
		return Value{}
	}
	return Of(float64(a.Connections))
}

// Of returns what was seen of a shape, which may be nothing. The activity may be nil.
func (a *Activity) Of(shape string) ShapeActivity {
	if a != nil {
		for _, seen := range a.Shapes {
			if seen.Shape == shape {
				return seen
			}
		}
	}
	return ShapeActivity{}
}

// Keep orders the shapes, and leaves the time of those beyond the limit in Rest.
func (a *Activity) Keep(limit int) {
	slices.SortFunc(a.Shapes, func(x, y ShapeActivity) int {
		return cmp.Or(cmp.Compare(y.Time, x.Time), cmp.Compare(y.Sightings, x.Sightings), strings.Compare(x.Shape, y.Shape))
	})
	for _, dropped := range a.Shapes[min(len(a.Shapes), limit):] {
		a.Rest += dropped.Time
	}
	a.Shapes = lists.First(a.Shapes, limit)
}

func (a *Activity) Merged(other *Activity) *Activity {
	both := &Activity{Span: max(a.Span, other.Span), Looks: min(a.Looks, other.Looks), Rest: a.Rest + other.Rest}
	both.Shapes = lists.MergeBy(slices.Concat(a.Shapes, other.Shapes), func(s *ShapeActivity) string { return s.Shape }, func(into, s *ShapeActivity) {
		into.Time += s.Time
		into.Sightings += s.Sightings
		into.Connections += s.Connections
		into.Hosts = mergeHosts(into.Hosts, s.Hosts, MaxPileHosts)
	})
	both.Keep(MaxStatements)
	return both
}

func (a *Activity) Thinned() *Activity {
	thin := *a
	thin.Shapes = slices.Clone(a.Shapes)
	thin.Keep(thinRows / 2)
	return &thin
}

// DatabaseTime says where the database's time goes, in seconds a second. Its lines and Rest add up to the whole.
type DatabaseTime struct {
	Estimated bool // from what was seen running, for want of digests
	Lines     []ShapeTime
	Rest      float64
}

// ShapeTime is a line of DatabaseTime.
type ShapeTime struct {
	Shape string
	Time  float64
	Calls Value // unknown in an estimate
}

// DatabaseTime has so many lines at most, the most time first. It is nil if the detail cannot tell.
// Digests may be read in only some polls, and an estimate does not stand in for them in the others.
func (s *Sample) DatabaseTime(d *Detail, limit int) *DatabaseTime {
	var t DatabaseTime
	switch {
	case d == nil:
		return nil
	case d.Statements != nil:
		t.Rest = d.Statements.Rest.Time
		t.Lines = lists.Map(d.Statements.List, func(st Statement) ShapeTime { return ShapeTime{st.Shape, st.Time(), Of(st.Calls)} })
	case s.Lacks(EvidenceStatements) && d.Activity != nil && d.Activity.Looks > 0:
		t.Estimated, t.Rest = true, d.Activity.Rest
		t.Lines = lists.Map(d.Activity.Shapes, func(a ShapeActivity) ShapeTime { return ShapeTime{Shape: a.Shape, Time: a.Time} })
	default:
		return nil
	}
	slices.SortStableFunc(t.Lines, func(a, b ShapeTime) int { return cmp.Compare(b.Time, a.Time) })
	for _, dropped := range t.Lines[min(len(t.Lines), limit):] {
		t.Rest += dropped.Time
	}
	t.Lines = lists.First(t.Lines, limit)
	return &t
}
