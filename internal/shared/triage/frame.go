package triage

import (
	"context"
	"time"
)

// Frame is one turn of the loop, and what is recorded.
type Frame struct {
	Sample  Sample
	Verdict Verdict
	Events  []Event
	// Advice is nil in older recordings, and in most frames of a quiet history, where the last one stands. A Snapshot's frame has that one.
	Advice *Advice
}

// EventKind sorts events.
type EventKind string

// The kinds of event.
const (
	Opened       EventKind = "opened"  // a finding
	Changed      EventKind = "changed" // a finding's kind, cause, key or gravity
	Closed       EventKind = "closed"
	StateChanged EventKind = "state"
	NodeChanged  EventKind = "node"
	Marked       EventKind = "mark" // by the operator; Label holds the words
	Relearned    EventKind = "relearn"
	Acknowledged EventKind = "acknowledged"
	Dismissed    EventKind = "dismissed" // an item of advice
	Restored     EventKind = "restored"  // likewise
	Cured        EventKind = "cure"      // a cure was applied
	Proved       EventKind = "proof"     // what came of it
	Noted        EventKind = "note"
)

// Event is a line of the timeline.
type Event struct {
	At      time.Time
	Kind    EventKind
	Text    Msg
	Finding string `holds:"name"` // its ID, if the event is about one
	Label   string `holds:"name"` // short, for the charts: a mark's words or a cure's name
	By      string `holds:"name"` // the user who marked, acknowledged or cured; empty for what was only seen
	Item    string `holds:"name"` // the ID of the advice that was dismissed or restored
}

// Episode is a finding that has closed, as it stood at its worst.
type Episode struct {
	Finding      Finding
	End          time.Time
	Acknowledged bool
}

// Snapshot is all that the screen draws.
type Snapshot struct {
	Name     string // the user's name for these servers
	Interval time.Duration
	Frame    Frame
	Totals   Metrics
	Detail   Detail    // the latest of each part, with the recent slow entries, newest last
	Events   []Event   // the latest few hundred, oldest first
	Past     []Episode // the latest hundred, oldest first
	Laps     []Lap     // the stretches between marks, oldest first; the last is still running
	History  History
	Team     Team
}

// Lap sums up the stretch that begins at a mark.
type Lap struct {
	Label     string
	From, To  time.Time
	Mean, Max Metrics
	Findings  []Kind
}

// History reads the rings. It is safe to call while the loop writes.
type History interface {
	// Span returns the times of the oldest and newest samples held.
	Span() (from, to time.Time)
	// Series cuts (from, to] into n equal buckets, oldest first.
	Series(m Metric, from, to time.Time, n int) []Bucket
	// FrameAt returns the latest frame not after t. Nodes and detail are kept for minutes only, hence the totals.
	FrameAt(t time.Time) (Frame, Metrics, bool)
}

// Bucket keeps the extremes, so that a one-second spike survives zooming out.
type Bucket struct {
	Min, Max, Mean Value
	Usual          Value
	State          State // the gravest; empty without a sample
}

// Controls are what the operator can ask of a live loop. Only Capture waits.
type Controls interface {
	Mark(label string)
	Relearn()
	Acknowledge() // every past episode
	// Dismiss puts an item of advice away, or brings it back.
	Dismiss(id string, dismissed bool)
	// SampleCommands starts or stops the sampling of the cache's commands. Sample.Sampling follows in the next frame.
	SampleCommands(on bool)
	Capture(ctx context.Context) (Capture, error)
}

// Player steers a replay. No method waits.
type Player interface {
	Playback() Playback
	Pause(paused bool)
	SetSpeed(times float64)
	Seek(to time.Time)
	// SeekIncident jumps to just before the next incident, or the previous one.
	SeekIncident(forward bool)
}

// Playback is where a replay stands.
type Playback struct {
	From, To, At time.Time
	Speed        float64
	Paused       bool
}

// Stage plays the demo's faults. No method waits.
type Stage interface {
	Scenarios() []Scenario
	// Play starts a scenario by name and ends the tour; the empty name calms the shop.
	Play(name string)
	// Tour plays each scenario in turn.
	Tour()
	// Status says what is playing, or what comes next.
	Status() Msg
}

// Scenario is one of the demo's faults.
type Scenario struct {
	Name  string
	Title Msg
	// Ordinary is no fault: its load is to be learned as usual, and it shows in full only while commands are sampled.
	Ordinary bool
}
