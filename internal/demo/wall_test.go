package demo_test

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func TestTheWallOpensOnThreeStates(t *testing.T) {
	archive, err := record.FromBytes("the demo's recording", demo.Recording)
	if err != nil {
		t.Fatal(err)
	}
	excerpts, err := demo.Wall(archive.Frames(time.Time{}, time.Time{}))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []triage.State{triage.Healthy, triage.Warning, triage.Incident} {
		var got triage.State
		for f := range archive.Frames(excerpts[i].Start, excerpts[i].Start) {
			got = f.Verdict.State
		}
		if got != want {
			t.Errorf("%s opens as %q, want %s", excerpts[i].Name, got, want)
		}
	}
}
