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

// veil is what some viewers may see of keys and statements: all, what a recording keeps, or what --redact leaves.
// What is not a frame goes through as part of one.
type veil struct {
	cover func(triage.Frame) triage.Frame
	known triage.Frame // the latest families and caches, and nothing else
}

func newVeil(redact, guest bool, configured func(key string) bool) *veil {
	switch {
	case redact:
		return &veil{cover: record.Redacted}
	case guest: // the name of a session's key is a login, which is the collector's right and no viewer's
		return &veil{cover: (&record.Sieve{Configured: configured}).Sift}
	default:
		return &veil{cover: func(f triage.Frame) triage.Frame { return f }}
	}
}

func (v *veil) learn(f *triage.Frame) {
	v.known.Verdict.Caches = f.Verdict.Caches
	if patterns := f.Sample.Patterns(); patterns != nil {
		v.known.Sample.Detail = &triage.Detail{Patterns: patterns}
	}
}

func (v *veil) finding(found triage.Finding) triage.Finding {
	f := v.known
	f.Verdict.Findings = []triage.Finding{found}
	return v.cover(f).Verdict.Findings[0]
}

func (v *veil) event(e triage.Event) triage.Event {
	f := v.known
	f.Events = []triage.Event{e}
	return v.cover(f).Events[0]
}

func (v *veil) room(r Room) news {
	r.Runs = lists.Map(r.Runs, func(run triage.Run) triage.Run {
		run.Text = v.event(triage.Event{Kind: triage.Proved, Text: run.Text}).Text
		return run
	})
	return news{Room: &r}
}

func (v *veil) update(u monitor.Update) (n news, err error) {
	if u.Event != nil {
		return news{Event: new(v.event(*u.Event))}, nil
	}
	v.learn(u.Frame)
	n.Shown = u.Shown
	n.Frame, err = record.MarshalFrame(v.cover(*u.Frame))
	return n, err
}

// recap cuts a recap into pieces that each fit a message. The findings go first, since they tell a sieve what is secret.
func (v *veil) recap(r monitor.Recap) (pieces []news) {
	add := func(piece monitor.Recap) { pieces = append(pieces, news{Recap: &piece}) }
	for _, e := range r.Past {
		e.Finding = v.finding(e.Finding)
		add(monitor.Recap{Past: []triage.Episode{e}})
	}
	for _, found := range r.Open {
		add(monitor.Recap{Open: []triage.Finding{v.finding(found)}})
	}
	for events := range slices.Chunk(r.Events, recapEvents) {
		add(monitor.Recap{Events: lists.Map(events, v.event)})
	}
	add(monitor.Recap{LapCounts: r.LapCounts, Laps: lists.Map(r.Laps, func(lap triage.Lap) triage.Lap {
		lap.Label = v.event(triage.Event{Label: lap.Label}).Label
		return lap
	})})
	return pieces
}
