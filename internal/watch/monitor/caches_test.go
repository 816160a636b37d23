package monitor

import (
	"fmt"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestNoFindingRecommendsALongerTTLUnlessItIsAboutACache(t *testing.T) {
	configured := func(name string) bool { return name == "page:*" }
	for family, known := range map[string]bool{"product:": true, "page:": true, "password_reset:": false, "2fa:": false, "voucher:": false} {
		families := []string{family + "*"}
		v := triage.Verdict{Caches: []string{"product:*"}, Findings: []triage.Finding{
			{Kind: triage.ExpiryWave, Families: families, Actions: []triage.Action{triage.Jitter, triage.Code}},
			{Kind: triage.Avalanche, Families: families, Actions: []triage.Action{triage.Warm, triage.Jitter}},
			{Kind: triage.Breakdown, Families: families, Keys: []string{family + "7"}, Actions: []triage.Action{triage.Hold, triage.Code}},
		}}
		got, want := "", "[][warm][code]"
		if known {
			want = "[jitter code][warm jitter][hold code]"
		}
		for _, f := range withSafeCures(v, configured) {
			got += fmt.Sprint(f.Actions)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", family, got, want)
		}
	}
}
