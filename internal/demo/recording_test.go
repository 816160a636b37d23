package demo_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// A recording holds its verdicts, so it goes stale when the detector's words change. `make demo-recording` mends that.
func TestTheRecordingShowsEachFaultInTodaysWords(t *testing.T) {
	archive, err := record.FromBytes("the demo's recording", demo.Recording)
	if err != nil {
		t.Fatal(err)
	}
	first, last, err := archive.Span()
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	var kinds []triage.Kind
	for frame, err := range archive.Frames(first, last.Add(time.Second)) {
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range frame.Verdict.Findings {
			if !slices.Contains(ids, f.ID) {
				ids, kinds = append(ids, f.ID), append(kinds, f.Kind)
			}
			for _, c := range f.Table {
				if !strings.HasPrefix(c.Question.ID, "sign.") {
					t.Fatalf("%s gives the reason %s, which is not a sign of today's detector", f.ID, c.Question.ID)
				}
			}
		}
	}
	want := []triage.Kind{triage.Penetration, triage.Breakdown, triage.ExpiryWave, triage.Avalanche, triage.Avalanche}
	if !slices.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
}
