package monitor

import (
	"context"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Note puts an event, such as a cure, on the screen at once and into the next frame. A zero At means now.
func (m *Monitor) Note(e triage.Event) {
	if e.At.IsZero() {
		e.At = time.Now().Round(0)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// A cure may have changed TTLs.
	m.resurvey = m.resurvey || e.Kind == triage.Cured
	m.pending = appendBounded(m.pending, maxEvents, e)
	m.timeline.apply(e)
	m.tell(Update{Event: &e})
	m.show()
}

// Obey carries out an order, or refuses one that only a later release knows.
func (m *Monitor) Obey(o triage.Order) error {
	e, label := triage.Event{Kind: o.Kind, Label: o.Label, By: o.By}, triage.Name(o.Label)
	switch o.Kind {
	case triage.Marked:
		e.Text = triage.M("timeline.mark", label)
	case triage.Acknowledged:
		e.Text = triage.M("timeline.acknowledged")
	case triage.Dismissed:
		e.Text, e.Item, e.Label = triage.M("advice.dismissed", label), o.Label, ""
	case triage.Restored:
		e.Text, e.Item, e.Label = triage.M("advice.restored", label), o.Label, ""
	case triage.Relearned:
		e.Text = triage.M("timeline.relearn")
		m.mu.Lock()
		m.judge.detector.Relearn()
		m.mu.Unlock()
	default:
		return triage.Refuse("team.unknown")
	}
	m.Note(e)
	return nil
}

// SampleCommands starts or stops the sampling of Redis's commands.
func (m *Monitor) SampleCommands(on bool) { m.poller.SampleCommands(on) }

// Capture listens to Redis's commands for two seconds.
func (m *Monitor) Capture(ctx context.Context) (triage.Capture, error) { return m.poller.Capture(ctx) }

// Suspend closes every stream from Redis, and returns when that is done. Call it
// before the process stops, so that Redis has nothing to buffer for it.
func (m *Monitor) Suspend() { m.poller.Suspend() }

// Resume lets the streams open again. The next sample has no rates.
func (m *Monitor) Resume() { m.poller.Resume() }
