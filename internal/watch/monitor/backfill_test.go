package monitor

import (
	"reflect"
	"testing"
	"time"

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
