package share

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// recapEvents are sent in one message.
const recapEvents = 32

// redactor leaves what some viewers may see of keys and statements: all, what a recording keeps, or what --redact leaves.
// It works on frames, so anything else is wrapped in one.
type redactor struct {
	apply func(triage.Frame) triage.Frame
	known triage.Frame // the latest families and caches, and nothing else
}

func newRedactor(redact, guest bool, configured func(key string) bool) *redactor {
	switch {
	case redact:
		return &redactor{apply: record.Redacted}
	case guest: // the name of a session's key is a login, which is the collector's right and no viewer's
		return &redactor{apply: (&record.Sieve{Configured: configured}).Sift}
	default:
		return &redactor{apply: func(f triage.Frame) triage.Frame { return f }}
	}
}

func (rd *redactor) learn(f *triage.Frame) {
	rd.known.Verdict.Caches = f.Verdict.Caches
	if patterns := f.Sample.Patterns(); patterns != nil {
		rd.known.Sample.Detail = &triage.Detail{Patterns: patterns}
	}
}

func (rd *redactor) finding(found triage.Finding) triage.Finding {
	f := rd.known
	f.Verdict.Findings = []triage.Finding{found}
	return rd.apply(f).Verdict.Findings[0]
}

func (rd *redactor) event(e triage.Event) triage.Event {
	f := rd.known
	f.Events = []triage.Event{e}
	return rd.apply(f).Events[0]
}

func (rd *redactor) presence(r Presence) serverMessage {
	r.Runs = lists.Map(r.Runs, func(run triage.Run) triage.Run {
		run.Text = rd.event(triage.Event{Kind: triage.Proved, Text: run.Text}).Text
		return run
	})
	return serverMessage{Presence: &r}
}

func (rd *redactor) update(u monitor.Update) (n serverMessage, err error) {
	if u.Event != nil {
		return serverMessage{Event: new(rd.event(*u.Event))}, nil
	}
	rd.learn(u.Frame)
	n.Shown = u.Shown
	n.Frame, err = record.MarshalFrame(rd.apply(*u.Frame))
	return n, err
}

// recap cuts a recap into pieces that each fit a message. The findings go first, since they tell a sieve what is secret.
func (rd *redactor) recap(r monitor.Recap) (pieces []serverMessage) {
	add := func(piece monitor.Recap) { pieces = append(pieces, serverMessage{Recap: &piece}) }
	for _, e := range r.Past {
		e.Finding = rd.finding(e.Finding)
		add(monitor.Recap{Past: []triage.Episode{e}})
	}
	for _, found := range r.Open {
		add(monitor.Recap{Open: []triage.Finding{rd.finding(found)}})
	}
	for events := range slices.Chunk(r.Events, recapEvents) {
		add(monitor.Recap{Events: lists.Map(events, rd.event)})
	}
	add(monitor.Recap{LapCounts: r.LapCounts, Laps: lists.Map(r.Laps, func(lap triage.Lap) triage.Lap {
		lap.Label = rd.event(triage.Event{Label: lap.Label}).Label
		return lap
	})})
	return pieces
}
