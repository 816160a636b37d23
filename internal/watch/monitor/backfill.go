package monitor

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// EmptyTimeline returns a timeline with this monitor's limits, to fill for Backfill.
func (m *Monitor) EmptyTimeline() *Timeline {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.timeline.Emptied()
}

// Backfill puts the charts, events and episodes of an earlier timeline before the monitor's own. It may be called while Run is.
func (m *Monitor) Backfill(earlier *Timeline) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Once it has ended, its timeline may be another monitor's.
	if m.ended || earlier.frame.Sample.At.IsZero() {
		return
	}
	m.timeline.prepend(earlier)
	m.told++ // Followers see a gap in the numbers, and start afresh with the whole timeline.
}

// prepend reuses the memory of earlier, which must not be used again.
func (t *Timeline) prepend(earlier *Timeline) {
	earlier.follow(nil, earlier.frame.Sample.At)
	// A fault that spans both is kept only as the later timeline has it.
	past := slices.DeleteFunc(earlier.past, func(e triage.Episode) bool {
		return indexOf(t.open, e.Finding.ID) >= 0 || slices.ContainsFunc(t.past, func(later triage.Episode) bool { return later.Finding.ID == e.Finding.ID })
	})
	if slices.ContainsFunc(t.events, func(e triage.Event) bool { return e.Kind == triage.Acknowledged }) {
		for i := range past {
			past[i].Acknowledged = true
		}
	}
	t.past = appendBounded(past, maxEpisodes, t.past...)
	t.events = appendBounded(earlier.events, maxEvents, t.events...)
	t.ring.prepend(earlier.ring)
}

func (r *Ring) prepend(earlier *Ring) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A clock that was set back has moved this ring's past into the other's.
	if r.points.Len() > 0 && earlier.points.Last().at >= r.stretches.At(0).first {
		return
	}
	r.points = joined(earlier.points, &r.points)
	r.stretches = joined(earlier.stretches, &r.stretches)
}

func joined[T any](first lists.Queue[T], then *lists.Queue[T]) lists.Queue[T] {
	for i := range then.Len() {
		*first.Push() = *then.At(i)
	}
	return first
}
