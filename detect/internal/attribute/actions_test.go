package attribute

import (
	"slices"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestACureIsOfferedOnlyForWhatWasSeen(t *testing.T) {
	pile := []triage.Query{{Shape: "SELECT label FROM menu_items", Running: 20}}
	for name, c := range map[string]struct {
		finding triage.Finding
		want    []triage.Action
	}{
		"a key that is missing":   {triage.Finding{Kind: triage.Breakdown, Variant: triage.Starved, Keys: []string{"menu"}, Queries: pile}, []triage.Action{triage.Warm, triage.Kill, triage.Hold, triage.Code}},
		"a key that is not known": {triage.Finding{Kind: triage.Breakdown, Variant: triage.Starved, Queries: pile}, []triage.Action{triage.Kill, triage.Code}},
		"a suspected breakdown":   {triage.Finding{Kind: triage.Database, Queries: pile, Suspect: &triage.Suspicion{Kind: triage.Breakdown}}, []triage.Action{triage.Kill}},
		"a suspected penetration": {triage.Finding{Kind: triage.Load, Suspect: &triage.Suspicion{Kind: triage.Penetration}}, []triage.Action{triage.Shed}},
	} {
		if got := actionsFor(c.finding); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
