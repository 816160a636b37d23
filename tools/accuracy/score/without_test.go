package score_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/calm"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func wholeSample() triage.Sample {
	s := calm.New(2, time.Second).Poll(triage.Wanted{Keys: []string{"queue:default"}, HotKeys: true, Executions: true})
	s.Detail.SlowRedis = []triage.SlowCommand{{Command: "KEYS"}}
	return s
}

func TestAnyEvidenceCanBeTakenAwayAndLeavesItsGap(t *testing.T) {
	for row := range triage.EvidenceRows() {
		whole := wholeSample()
		s := score.SampleWithout(whole, row.Evidence)
		if !reflect.DeepEqual(whole, wholeSample()) {
			t.Errorf("taking %s away changed the sample that it was taken from", row.Evidence)
		}
		gaps := s.Missing
		if row.Optional {
			gaps = s.Optional
		}
		noted := slices.ContainsFunc(gaps, func(g triage.Gap) bool { return g.Evidence == row.Evidence && !g.Partial && !g.Why.Empty() })
		if unasked := row.Evidence == triage.EvidenceCommands; noted == unasked || s.Sampling && unasked {
			t.Errorf("without %s, the gaps are %+v, and Sampling is %t", row.Evidence, gaps, s.Sampling)
		}
		// Those that were caught running are the process list's.
		s.Detail.Executions = slices.DeleteFunc(slices.Clone(s.Detail.Executions), func(e triage.Execution) bool { return !e.Rows.OK })
		for other := range triage.EvidenceRows() {
			gone := other.Evidence == row.Evidence || string(other.From) == string(row.Evidence)
			if want := whole.Detail.Has(other.Evidence) && !gone; s.Detail.Has(other.Evidence) != want {
				t.Errorf("without %s, having %s should be %t", row.Evidence, other.Evidence, want)
			}
		}
	}
}

func TestWhatComesFromTheSameSourceGoesToo(t *testing.T) {
	whole := wholeSample()
	whole.Detail.Lookups[0].LastEvent = whole.At
	whole.Detail.Processes.Running = []triage.Pile{{Count: 9, Began: whole.At}}
	for e, left := range map[triage.Evidence]func(triage.Sample) bool{
		triage.EvidenceKeyWrites:  func(s triage.Sample) bool { return !s.Detail.Lookups[0].LastEvent.IsZero() },
		triage.EvidenceSizes:      func(s triage.Sample) bool { return s.Detail.Survey.Families[0].Bytes.OK },
		triage.EvidenceStatements: func(s triage.Sample) bool { return !s.Detail.Processes.Running[0].Began.IsZero() },
		triage.EvidenceMySQL:      func(s triage.Sample) bool { return s.Totals()[triage.DBReads].OK },
		triage.EvidenceProcesslist: func(s triage.Sample) bool {
			return slices.ContainsFunc(s.Detail.Executions, func(e triage.Execution) bool { return !e.Rows.OK })
		},
	} {
		if !left(whole) || left(score.SampleWithout(whole, e)) {
			t.Errorf("with %s it is there: %t; without: %t", e, left(whole), left(score.SampleWithout(whole, e)))
		}
	}
}

// outline is what a run shows of the servers' settings: which metrics and gaps it has in the calm, and whether it ever counts rows.
func outline(t *testing.T, run string, lacking ...triage.Evidence) (lines []string) {
	t.Helper()
	_, frames, err := score.Load("../testdata/" + run)
	if err != nil {
		t.Fatal(err)
	}
	frames = score.Without(frames, lacking...)
	s := frames[10].Sample
	for m, v := range s.Totals() {
		lines = append(lines, fmt.Sprint(triage.Metric(m).Name(), v.OK))
	}
	for _, g := range s.Missing {
		lines = append(lines, fmt.Sprintf("%+v", g))
	}
	return append(lines, fmt.Sprint("rows counted: ", slices.ContainsFunc(frames, func(f triage.Frame) bool {
		d := f.Sample.Detail
		return d != nil && (d.Statements != nil || slices.ContainsFunc(d.Executions, func(e triage.Execution) bool { return e.Rows.OK }))
	})))
}

func TestARunWithoutItsDigestsIsLikeOneOnAServerThatHasNone(t *testing.T) {
	const on, off = "penetration-few.django.mariadb-ps.202", "breakdown-starved.django.mariadb.202"
	want := outline(t, off)
	if got := outline(t, on, triage.EvidenceStatements); !slices.Equal(got, want) || slices.Equal(outline(t, on), want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
