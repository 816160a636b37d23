package triage

import "time"

// Order is something that an operator tells the loop, here or from another process. Its kind is that of the event it leaves.
type Order struct {
	Kind  EventKind
	Label string
	By    string
}

// Orders makes an Order of each control that only leaves an event. A new one is a method here, and a case in the monitor's Obey.
type Orders func(Order)

// Mark ends the running lap and begins one with this label.
func (give Orders) Mark(label string) { give(Order{Kind: Marked, Label: label}) }

// Relearn forgets the usual levels.
func (give Orders) Relearn() { give(Order{Kind: Relearned}) }

// Acknowledge marks every past episode as seen.
func (give Orders) Acknowledge() { give(Order{Kind: Acknowledged}) }

// Dismiss puts an item of advice away, or brings it back. The next frame shows it.
func (give Orders) Dismiss(id string, dismissed bool) {
	if dismissed {
		give(Order{Kind: Dismissed, Label: id})
	} else {
		give(Order{Kind: Restored, Label: id})
	}
}

// Team is who else looks at a stack. The zero value is a dashboard that collects, alone.
type Team struct {
	Collector string    // the user whose process collects, if that is not this process
	Guest     bool      // this viewer is not that user, and cannot sample or capture
	Viewers   []string  // the users attached, each once
	Runs      []Run     // the latest cures of them all, oldest first
	Lost      time.Time // when the collector went; zero while there is one
	Notice    Event     // the latest answer to this operator alone, such as a refusal
	Remark    Msg       // what the operator should know of this arrangement
}

// Signed is the event's text, with who did it if that is known.
func (e Event) Signed() Msg {
	if e.By == "" {
		return e.Text
	}
	return M("team.by", Sub(e.Text), Name(e.By))
}
