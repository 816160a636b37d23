package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxNodeEvents keeps the loss of a whole cluster from flooding the timeline.
	maxNodeEvents = 8
	// leastBlockage is longer than most applications wait for Redis.
	leastBlockage = 500 * time.Millisecond
	// The first poll reads entries of the slow log that are oldNews or older.
	oldNews = time.Minute
)

// changes lists what differs between two frames in a row.
func changes(before, after *triage.Frame) []triage.Event {
	events := nodeChanges(before.Sample.Nodes, after.Sample.Nodes)
	if more := len(events) - maxNodeEvents; more > 1 {
		events = append(events[:maxNodeEvents], triage.Event{Kind: triage.NodeChanged, Text: triage.M("timeline.more-nodes", triage.Count(more))})
	}
	events = append(events, blockage(&after.Sample)...)
	events = append(events, findingChanges(before.Verdict.Findings, after.Verdict.Findings)...)
	if e, ok := stateChange(&before.Verdict, &after.Verdict); ok {
		events = append(events, e)
	}
	if accepted := after.Verdict.Accepted; !accepted.Empty() {
		events = append(events, triage.Event{Kind: triage.Relearned, Text: accepted})
	}
	for _, a := range after.Verdict.Alerts {
		if !slices.ContainsFunc(before.Verdict.Alerts, func(b triage.Alert) bool { return b.Metric == a.Metric }) {
			events = append(events, triage.Event{Kind: triage.Noted, Text: a.Text})
		}
	}
	for i := range events {
		events[i].At = after.Sample.At
	}
	return events
}

// blockage tells of the longest command that held Redis up. With little traffic, nothing else shows it.
func blockage(s *triage.Sample) []triage.Event {
	if s.Detail == nil || len(s.Detail.SlowRedis) == 0 {
		return nil
	}
	c := slices.MaxFunc(s.Detail.SlowRedis, func(a, b triage.SlowCommand) int { return cmp.Compare(a.Took, b.Took) })
	if c.Took < leastBlockage || s.At.Sub(c.At) > c.Took+oldNews {
		return nil
	}
	text := triage.M("timeline.node-blocked", triage.Name("redis "+c.Node), triage.Duration(c.Took), triage.Name(c.Command), triage.Name(c.Client))
	return []triage.Event{{Kind: triage.NodeChanged, Text: text}}
}

func stateChange(before, after *triage.Verdict) (triage.Event, bool) {
	state := triage.Sub(triage.Term(after.State))
	text := triage.M("timeline.state", state)
	if !after.Why.Empty() {
		text = triage.M("timeline.state-why", state, triage.Sub(after.Why))
	}
	return triage.Event{Kind: triage.StateChanged, Text: text}, before.State != after.State
}

func findingChanges(before, after []triage.Finding) (events []triage.Event) {
	for _, f := range before {
		if indexOf(after, f.ID) >= 0 {
			continue
		}
		text := triage.M("timeline.closed", triage.Sub(f.Title()))
		if lasted := f.Until.Sub(f.Since); lasted > 0 && f.Kind != triage.ExpiryWave {
			text = triage.M("timeline.closed-after", triage.Sub(f.Title()), triage.Duration(lasted))
		}
		events = append(events, triage.Event{Kind: triage.Closed, Finding: f.ID, Text: text})
	}
	for _, f := range after {
		title, summary := triage.Sub(f.Title()), triage.Sub(f.Summary)
		switch i := indexOf(before, f.ID); {
		case i < 0:
			events = append(events, triage.Event{Kind: triage.Opened, Finding: f.ID, Text: triage.M("timeline.opened", title, summary)})
		case differs(&before[i], &f):
			events = append(events, triage.Event{Kind: triage.Changed, Finding: f.ID, Text: triage.M("timeline.changed", title, summary)})
		}
	}
	return events
}

func differs(before, after *triage.Finding) bool {
	newKey := len(after.Keys) > 0 && !slices.Contains(before.Keys, after.Keys[0])
	return before.Kind != after.Kind || before.Cause != after.Cause || before.Variant != after.Variant || before.HasImpact != after.HasImpact || newKey
}

func nodeChanges(before, after []triage.Node) (events []triage.Event) {
	for i := range after {
		if text := nodeChange(findNode(before, &after[i], i), &after[i], len(before) == 0); !text.Empty() {
			events = append(events, triage.Event{Kind: triage.NodeChanged, Text: text})
		}
	}
	for i := range before {
		if n := &before[i]; findNode(after, n, i) == nil && n.Identity != "" {
			events = append(events, triage.Event{Kind: triage.NodeChanged, Text: triage.M("timeline.node-left", label(n))})
		}
	}
	return events
}

func nodeChange(before, n *triage.Node, first bool) triage.Msg {
	was := triage.Connecting
	if before != nil {
		was = before.Status
	}
	switch {
	case n.Restarted:
		return triage.M("timeline.node-restarted", label(n))
	case n.Status != was && n.Status != triage.Up && n.Status != triage.Connecting:
		return triage.M("timeline.node-trouble", label(n), triage.Sub(triage.Term(n.Status)), triage.Sub(n.Problem))
	case before == nil && !first:
		return triage.M("timeline.node-joined", label(n))
	case was == triage.Connecting:
		return triage.Msg{}
	case before.Replica && !n.Replica:
		return triage.M("timeline.node-promoted", label(n))
	case !before.Replica && n.Replica:
		return triage.M("timeline.node-demoted", label(n))
	case n.Status != was && n.Status == triage.Up:
		return triage.M("timeline.node-back", label(n))
	}
	return triage.Msg{}
}

// findNode looks at the same place first, since the order is stable.
func findNode(nodes []triage.Node, like *triage.Node, place int) *triage.Node {
	for i := range nodes {
		if n := &nodes[(place+i)%len(nodes)]; n.Source == like.Source && n.Addr == like.Addr {
			return n
		}
	}
	return nil
}

func label(n *triage.Node) triage.Arg { return triage.Name(string(n.Source) + " " + n.Addr) }
