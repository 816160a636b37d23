package monitor

import (
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestATimelineReadInTwoPartsIsAsOneReadWhole(t *testing.T) {
	began := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	const frames, cut = 7200, 6000
	for name, acknowledgedAt := range map[string]int{"never": -1, "early": 2000, "late": 6500} {
		whole, earlier, later := NewTimeline("", time.Second), NewTimeline("", time.Second), NewTimeline("", time.Second)
		for i := range frames {
			node := triage.Node{Source: triage.MySQL, Status: triage.Up}
			node.Metrics[triage.DBReads] = triage.Of(float64(i))
			f := triage.Frame{Sample: triage.Sample{At: began.Add(time.Duration(i) * time.Second), Nodes: []triage.Node{node}}}
			for id, from := range map[string]int{"old": 1000, "recent": cut - 1010, "spans the cut": cut - 5} {
				if i >= from && i < from+10 {
					f.Verdict.Findings = []triage.Finding{{ID: id}}
				}
			}
			if i == acknowledgedAt {
				f.Events = []triage.Event{{At: f.Sample.At, Kind: triage.Acknowledged}}
			}
			whole.Add(f)
			if i < cut {
				earlier.Add(f)
			} else {
				later.Add(f)
			}
		}
		later.prepend(earlier)
		told := func(line *Timeline) []any {
			return []any{line.past, line.events, line.ring.Series(triage.DBReads, began, began.Add(frames*time.Second), 24)}
		}
		if got, want := told(later), told(whole); !reflect.DeepEqual(got, want) || len(whole.past) != 3 {
			t.Errorf("acknowledged %s:\n got %v\nwant %v", name, got, want)
		}
	}
}

func TestChartsThatAreOnlyForViewersStaySmallAndKeepASpike(t *testing.T) {
	m := New(Options{Interval: time.Second, NoFrames: true})
	earlier, began := m.EmptyTimeline(), time.Now().Add(-24*time.Hour)
	for i := range 24 * 3600 / 5 {
		node := triage.Node{Source: triage.Redis, Status: triage.Up}
		node.Metrics[triage.Hits] = triage.Of(1)
		if i == 100 {
			node.Metrics[triage.Hits] = triage.Of(900)
		}
		earlier.Add(triage.Frame{Sample: triage.Sample{At: began.Add(time.Duration(i) * 5 * time.Second), Nodes: []triage.Node{node}}})
	}
	m.Backfill(earlier)
	r := m.timeline.ring
	if size := r.points.Len()*int(unsafe.Sizeof(point{})) + r.stretches.Len()*int(unsafe.Sizeof(stretch{})); size > 1500<<10 {
		t.Errorf("the charts take %d bytes", size)
	}
	if day := r.Series(triage.Hits, began.Add(-time.Second), time.Now(), 1)[0]; day.Max != triage.Of(900) {
		t.Errorf("the day is %+v", day)
	}
}

func TestALargeWallKeepsFewerPoints(t *testing.T) {
	for stacks, want := range map[int]int{1: 3602, 20: 3602, 50: 1800, 200: 1800} {
		earlier := New(Options{Interval: time.Second, Stacks: stacks}).EmptyTimeline()
		if got := earlier.ring.points.Limit(); got != want {
			t.Errorf("each of %d stacks keeps %d points, want %d", stacks, got, want)
		}
	}
}
