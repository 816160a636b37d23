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
	m.show()
}

// Mark ends the running lap and begins one with this label.
func (m *Monitor) Mark(label string) {
	m.Note(triage.Event{Kind: triage.Marked, Label: label, Text: triage.M("timeline.mark", triage.Name(label))})
}

// Relearn forgets the usual levels.
func (m *Monitor) Relearn() {
	m.mu.Lock()
	m.judge.detector.Relearn()
	m.mu.Unlock()
	m.Note(triage.Event{Kind: triage.Relearned, Text: triage.M("timeline.relearn")})
}

// Acknowledge marks every past episode as seen.
func (m *Monitor) Acknowledge() {
	m.Note(triage.Event{Kind: triage.Acknowledged, Text: triage.M("timeline.acknowledged")})
}

// Dismiss puts an item of advice away, or brings it back. The next frame shows it.
func (m *Monitor) Dismiss(id string, dismissed bool) {
	e := triage.Event{Kind: triage.Restored, Item: id, Text: triage.M("advice.restored", triage.Name(id))}
	if dismissed {
		e = triage.Event{Kind: triage.Dismissed, Item: id, Text: triage.M("advice.dismissed", triage.Name(id))}
	}
	m.Note(e)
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
