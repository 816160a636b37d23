package ui

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestWithoutDigestsTheTimeIsCalledAnEstimate(t *testing.T) {
	s := snapshot(false, 30)
	s.Detail.Statements = nil
	s.Frame.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceStatements, Why: triage.M("gap.schema-off")}}
	newRig(s, 120, 40).keys("3").shows(t, "estimated from 10 looks", "112 s/s", "not Latency")
}

func TestAShapeBehindTheListedPilesIsShown(t *testing.T) {
	s := snapshot(false, 30)
	s.Detail.Processes.Shapes = []triage.RunningShape{{Shape: byID, Count: 118}, {Shape: "INSERT INTO visits VALUES (?)", Count: 45, Locked: 45}}
	newRig(s, 120, 40).keys("3").shows(t, "INSERT INTO visits", "45 wait for a lock")
}

func TestFailedWritesAndPagesShowAmongTheNodes(t *testing.T) {
	s := snapshot(false, 30)
	s.Frame.Sample.Nodes[0].WriteErrors = &triage.WriteErrors{Rate: 120, Commands: []triage.CommandRate{{Command: "SET", Rate: 120}}, Errors: []triage.ErrorRate{{Error: "ERR", Rate: 120}}}
	s.Frame.Sample.Pages = &triage.Pages{Span: 5 * time.Second, Requests: 1000, Classes: [6]int{2: 880, 5: 120}, Timed: 1000, P50: 20 * time.Millisecond, P90: 700 * time.Millisecond, P99: 3 * time.Second}
	newRig(s, 80, 40).keys("5").shows(t, "cache1:6379 fails writes: SET 120/s with ERR", "Access log", "200/s", "12%", "700 ms")
}
