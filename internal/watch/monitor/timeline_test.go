package monitor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

var dawn = time.Date(2026, 1, 5, 6, 0, 0, 0, time.UTC)

func second(n int) time.Time { return dawn.Add(time.Duration(n) * time.Second) }

func frameAt(n int, reads float64, findings ...triage.Finding) triage.Frame {
	nodes := []triage.Node{{Source: triage.Redis, Status: triage.Up}, {Source: triage.MySQL, Status: triage.Up}}
	nodes[1].Metrics[triage.DBReads] = triage.Of(reads)
	return triage.Frame{Sample: triage.Sample{At: second(n), Nodes: nodes}, Verdict: triage.Verdict{State: triage.Healthy, Findings: findings}}
}

func with(f triage.Frame, kind triage.EventKind, label string) triage.Frame {
	f.Events = append(f.Events, triage.Event{At: f.Sample.At, Kind: kind, Label: label})
	return f
}

func TestEpisodeStandsAtItsWorstUntilAcknowledged(t *testing.T) {
	line := NewTimeline("PROD", time.Second)
	for n, f := range []triage.Finding{
		{ExtraReads: 900},
		{ExtraReads: 500, HasImpact: true, Keys: []string{"product:1"}},
		{ExtraReads: 800, HasImpact: true, Keys: []string{"product:1"}},
		{ExtraReads: 10, HasImpact: true, Keys: []string{"product:1"}},
	} {
		f.ID, f.Until = "b1", second(n)
		line.Add(frameAt(n, 0, f))
	}
	if past := line.Snapshot().Past; len(past) != 0 {
		t.Fatalf("an open finding is past: %+v", past)
	}
	line.Add(frameAt(9, 0))
	before := line.Snapshot()
	line.Add(with(frameAt(10, 0), triage.Acknowledged, ""))
	if e := before.Past[0]; len(before.Past) != 1 || e.Finding.ExtraReads != 800 || e.End != second(3) || e.Acknowledged {
		t.Errorf("before: %+v", before.Past)
	}
	if !line.Snapshot().Past[0].Acknowledged {
		t.Error("not acknowledged")
	}
}

func TestLapsRunFromMarkToMark(t *testing.T) {
	line := NewTimeline("", time.Second)
	line.Add(frameAt(0, 9999))
	line.Add(with(frameAt(1, 100), triage.Marked, "no lock"))
	line.Add(frameAt(2, 300, triage.Finding{ID: "b", Kind: triage.Breakdown}))
	line.Add(with(frameAt(3, 50), triage.Marked, "lock"))
	laps := line.Snapshot().Laps
	if len(laps) != 2 {
		t.Fatalf("%d laps", len(laps))
	}
	if l := laps[0]; l.Label != "no lock" || l.From != second(1) || l.To != second(3) || l.Mean[triage.DBReads].V != 200 || l.Max[triage.DBReads].V != 300 ||
		l.Mean[triage.Hits].OK || !slices.Equal(l.Findings, []triage.Kind{triage.Breakdown}) {
		t.Errorf("%+v", l)
	}
	if l := laps[1]; l.Mean[triage.DBReads].V != 50 || l.Findings != nil {
		t.Errorf("%+v", l)
	}
}

func TestDetailIsKeptUntilItsSourceIsLost(t *testing.T) {
	line := NewTimeline("", time.Second)
	f := frameAt(0, 0)
	f.Sample.Detail = &triage.Detail{Survey: &triage.Survey{Keys: 5}, Hot: []triage.HotKey{{Key: "a"}}, SlowSQL: []triage.SlowQuery{{SQL: "x"}}}
	line.Add(f)
	line.Add(frameAt(1, 0))
	if d := line.Snapshot().Detail; d.Survey == nil || len(d.Hot) != 1 {
		t.Errorf("%+v", d)
	}
	f = frameAt(100, 0)
	f.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceSurvey}}
	line.Add(f)
	if d := line.Snapshot().Detail; d.Survey != nil || d.Hot != nil || len(d.SlowSQL) != 1 {
		t.Errorf("%+v", d)
	}
}

func TestTimelineIsBoundedAndSnapshotsDoNotChange(t *testing.T) {
	line := NewTimeline("", time.Second)
	var early triage.Snapshot
	for n := range 3000 {
		f := with(frameAt(n, 0, triage.Finding{ID: fmt.Sprint(n)}), triage.Marked, fmt.Sprint(n))
		f.Sample.Detail = &triage.Detail{SlowRedis: []triage.SlowCommand{{Key: fmt.Sprint(n)}}}
		if line.Add(f); n == 2 {
			early = line.Snapshot()
		}
	}
	s := line.Snapshot()
	if len(s.Events) != maxEvents || len(s.Past) != maxEpisodes || len(s.Laps) != maxLaps+1 || len(s.Detail.SlowRedis) != 64 || s.Events[maxEvents-1].Label != "2999" {
		t.Errorf("%d events, %d episodes, %d laps, %d slow", len(s.Events), len(s.Past), len(s.Laps), len(s.Detail.SlowRedis))
	}
	if len(early.Events) != 3 || early.Events[0].Label != "0" || early.Past[1].Finding.ID != "1" || early.Laps[2].To != second(2) {
		t.Errorf("an old snapshot changed: %+v", early.Events)
	}
}

func TestEventsFromChanges(t *testing.T) {
	node := func(addr string, status triage.Status, replica bool) triage.Node {
		return triage.Node{Source: triage.Redis, Addr: addr, Identity: addr, Status: status, Replica: replica, Problem: triage.M("node.loading")}
	}
	restarted := node("a", triage.Up, true)
	restarted.Restarted = true
	lost := triage.Finding{ID: "1", Kind: triage.Avalanche, Since: second(0), Until: second(48), Summary: triage.M("timeline.relearn")}
	flushed := lost
	flushed.Cause = triage.Flush
	var before triage.Frame
	for _, step := range []struct {
		nodes    []triage.Node
		findings []triage.Finding
		want     []string // how each event begins
	}{
		{[]triage.Node{node("a", triage.Connecting, false), node("b", triage.Up, true)}, nil, []string{"state: healthy"}},
		{[]triage.Node{node("a", triage.Up, false), node("b", triage.Up, true)}, nil, nil},
		{[]triage.Node{node("a", triage.Down, false), node("b", triage.Up, true)}, []triage.Finding{lost}, []string{"redis a (down)", "avalanche began"}},
		{[]triage.Node{node("b", triage.Up, false), node("a", triage.Down, true)}, []triage.Finding{flushed}, []string{"redis b became a primary", "redis a is no longer", "avalanche (flush), update"}},
		{[]triage.Node{restarted, node("c", triage.Up, false)}, nil, []string{"redis a restarted", "redis c joined", "redis b left", "avalanche (flush) ended after 48 s"}},
	} {
		after := triage.Frame{Sample: triage.Sample{Nodes: step.nodes}, Verdict: triage.Verdict{State: triage.Healthy, Findings: step.findings}}
		var got []string
		for _, e := range changes(&before, &after) {
			got = append(got, text.Printer{}.Msg(e.Text))
		}
		if !slices.EqualFunc(got, step.want, strings.HasPrefix) {
			t.Errorf("got %q, want %q", got, step.want)
		}
		before = after
	}
}

func BenchmarkFoldADay(b *testing.B) {
	f := frameAt(0, 100)
	for b.Loop() {
		line := NewTimeline("", time.Second)
		for n := range 86400 {
			f.Sample.At = second(n)
			line.Add(f)
		}
	}
}
