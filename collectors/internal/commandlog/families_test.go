package commandlog

import (
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestAHitRateIsUnknownWhileRedisCountsMissesThatNoFillExplains(t *testing.T) {
	for misses, known := range map[float64]bool{15: true, 45: true, 95: false, 400: false} {
		heard := &triage.Commands{Families: []triage.FamilyCommands{
			{Family: "product:*", Role: triage.RoleCache, Reads: 500, Fills: triage.Of(15), HitRate: triage.Of(0.97)},
			{Family: "banned:*", Reads: 26},
		}}
		DoubtHitRates(heard, misses)
		if got := heard.Families[0].HitRate; got.OK != known {
			t.Errorf("at %v misses a second the hit rate is %+v", misses, got)
		}
	}
}
