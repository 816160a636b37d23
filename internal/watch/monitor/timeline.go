package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The oldest are dropped at these limits.
const (
	maxEvents   = 500
	maxEpisodes = 100
)

// Timeline folds frames into snapshots. It polls nothing, so a replay uses it
// as the live loop does; to go back in time, fold into a new one. Its methods
// are for one goroutine, but its snapshots may be read from any.
type Timeline struct {
	name     string
	interval time.Duration
	ring     *Ring // nil if nothing is drawn
	frame    triage.Frame
	totals   triage.Metrics
	recent   triage.RecentDetail
	events   []triage.Event
	open     []triage.Finding         // each as it has settled so far
	courses  map[string]triage.Course // of the open ones
	past     []triage.Episode
	laps     laps
}

// NewTimeline returns an empty timeline for the servers of this name, polled once each interval.
func NewTimeline(name string, interval time.Duration) *Timeline {
	return &Timeline{name: name, interval: interval, ring: NewRing(interval)}
}

// Add folds in the next frame, in a few microseconds.
func (t *Timeline) Add(f triage.Frame) { t.add(f, f.Events) }

// add applies only the given events, since the live loop shows the operator's at once.
func (t *Timeline) add(f triage.Frame, events []triage.Event) {
	for _, e := range events {
		t.apply(e)
	}
	t.follow(f.Verdict.Findings, f.Sample.At)
	f.Advice = cmp.Or(f.Advice, t.frame.Advice)
	t.frame, t.totals = f, f.Sample.Totals()
	if t.ring != nil {
		t.ring.Add(f, t.totals)
	}
	t.laps.add(&t.frame, &t.totals)
	t.recent.Keep(&t.frame.Sample)
}

// Snapshot returns the state after the latest frame. Later frames change nothing in it but its History.
func (t *Timeline) Snapshot() triage.Snapshot {
	return triage.Snapshot{
		Name:     t.name,
		Interval: t.interval,
		Frame:    t.frame,
		Totals:   t.totals,
		Detail:   t.recent.Detail,
		Events:   slices.Clip(t.events),
		Past:     slices.Clip(t.past),
		Laps:     t.laps.list(),
		History:  t.ring,
	}
}

func (t *Timeline) apply(e triage.Event) {
	t.events = appendBounded(t.events, maxEvents, e)
	switch e.Kind {
	case triage.Marked:
		t.laps.mark(e.Label, e.At)
	case triage.Acknowledged:
		t.past = slices.Clone(t.past)
		for i := range t.past {
			t.past[i].Acknowledged = true
		}
	default:
	}
}

// follow turns the findings that have gone into episodes.
func (t *Timeline) follow(findings []triage.Finding, at time.Time) {
	t.open = slices.DeleteFunc(t.open, func(worst triage.Finding) bool {
		if indexOf(findings, worst.ID) >= 0 {
			return false
		}
		delete(t.courses, worst.ID)
		end := worst.Until
		if end.IsZero() {
			end = t.frame.Sample.At
		}
		t.past = appendBounded(t.past, maxEpisodes, triage.Episode{Finding: worst, End: end})
		return true
	})
	for _, f := range findings {
		i := indexOf(t.open, f.ID)
		switch {
		case i < 0:
			t.open = append(t.open, f)
			// A fault that outlasts a restart of the tool is one episode.
			same := func(e triage.Episode) bool { return e.Finding.ID == f.ID }
			if slices.ContainsFunc(t.past, same) {
				t.past = slices.DeleteFunc(slices.Clone(t.past), same)
			}
		default:
			t.open[i] = t.revised(t.open[i], f, at)
		}
	}
}

// revised follows an open finding to its settled diagnosis.
func (t *Timeline) revised(settled, f triage.Finding, at time.Time) triage.Finding {
	course, followed := t.courses[f.ID]
	if !followed {
		course.Add(settled, t.frame.Sample.At)
	}
	course.Add(f, at)
	if t.courses == nil {
		t.courses = map[string]triage.Course{}
	}
	t.courses[f.ID] = course
	return course.Settled
}

func indexOf(findings []triage.Finding, id string) int {
	for i := range findings {
		if findings[i].ID == id {
			return i
		}
	}
	return -1
}

// appendBounded never writes where an earlier result can see.
func appendBounded[T any](list []T, limit int, more ...T) []T {
	list = append(list, more...)
	return list[max(0, len(list)-limit):]
}
