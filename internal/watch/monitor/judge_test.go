package monitor

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestAPanicInTheDetectorCostsOnePollAndAnEvent(t *testing.T) {
	m, polls := New(Options{}), 0
	var next *triage.Verdict
	m.judge.step = func(triage.Sample) triage.Verdict { return *next }
	poll := func(v *triage.Verdict, want triage.State) (events []string) {
		t.Helper()
		next = v
		polls++
		m.publish(frameAt(polls, 0).Sample)
		frame := m.Snapshot().Frame
		if frame.Verdict.State != want {
			t.Errorf("poll %d is %s, want %s", polls, frame.Verdict.State, want)
		}
		for _, e := range frame.Events {
			events = append(events, text.Printer{}.Msg(e.Text))
		}
		return events
	}
	incident := &triage.Verdict{State: triage.Incident, Findings: []triage.Finding{{ID: "1", Kind: triage.Breakdown}}}
	poll(incident, triage.Incident)
	first := m.judge.detector
	if events := poll(nil, triage.Incident); len(events) != 1 || !strings.Contains(events[0], "internal error at monitor/judge_test.go") {
		t.Errorf("the panic gave %q", events)
	}
	if events := poll(incident, triage.Incident); len(events) > 0 || m.judge.detector != first {
		t.Errorf("it cost more than a poll: %q", events)
	}

	poll(&triage.Verdict{State: triage.Healthy}, triage.Healthy)
	poll(nil, triage.Blind)
	if events := poll(nil, triage.Blind); len(events) > 0 || m.judge.detector == first {
		t.Errorf("a detector that keeps panicking was kept, or told of again: %q", events)
	}
}
