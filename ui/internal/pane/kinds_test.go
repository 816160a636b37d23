package pane

import (
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestAWarningIsNotNamedAsPartOfAnIncident(t *testing.T) {
	for hasImpact, want := range map[bool]string{true: "breakdown", false: "breakdown + expiry wave"} {
		findings := []triage.Finding{{Kind: triage.Breakdown, HasImpact: hasImpact}, {Kind: triage.ExpiryWave}}
		if got := KindsOf(text.Printer{}, findings); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
