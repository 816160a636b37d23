package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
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

func TestWithoutDigestsAStatementThatWasCaughtStaysListed(t *testing.T) {
	s, ring := snapshot(false, 30), monitor.NewRing(time.Second)
	s.Frame.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceStatements, Why: triage.M("gap.schema-off")}}
	s.Detail, s.History = triage.Detail{Activity: &triage.Activity{Looks: 10}}, ring
	r := newRig(s, 120, 40).keys("3")
	r.shows(t, "None has been caught running")

	earlier := frameAt(ago(90), false)
	earlier.Sample.Detail = &triage.Detail{Activity: &triage.Activity{Looks: 10, Shapes: []triage.ShapeActivity{{Shape: "SET NAMES ?"}, {Shape: byID, Time: 0.1}}}}
	for _, f := range []triage.Frame{earlier, frameAt(ago(80), false)} {
		ring.Add(f, f.Sample.Totals())
	}
	r.shows(t, byID, "not SET NAMES")
}

func TestStatementsRankByTimeWithoutTheirSetUp(t *testing.T) {
	s := snapshot(false, 30)
	s.Detail.Statements.List = []triage.Statement{
		{Shape: "SET NAMES ?", Calls: 900, Latency: time.Millisecond},
		{Shape: byID, Calls: 500, Latency: time.Millisecond},
		{Shape: "SELECT SUM(total) FROM orders", Calls: 2, Latency: 300 * time.Millisecond},
	}
	for _, view := range []string{"1", "3"} {
		r := newRig(s, 200, 50).keys(view)
		r.shows(t, "not SET NAMES", "FROM orders", byID)
		if screen := r.screen(); strings.LastIndex(screen, byID) < strings.Index(screen, "FROM orders") {
			t.Errorf("the most frequent is first:\n%s", screen)
		}
	}
	newRig(s, 200, 50).keys("3").showsRow(t, "900/s", "900 ms/s", "connection set-up")
}
