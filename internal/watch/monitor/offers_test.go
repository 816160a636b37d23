package monitor

import (
	"fmt"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestWhatHelpsAtOnceIsOfferedFirst(t *testing.T) {
	cfg := &config.Config{Caches: []config.Cache{{Key: "product:{id}", Bloom: "b", Null: new("")}}}
	order := offerOrder{configured: cfg.AppReads}
	offers := func(want string, kind triage.Kind, family string, traffic *triage.Traffic, d *triage.Detail) {
		t.Helper()
		findings := []triage.Finding{{
			ID: family, Kind: kind, Families: []string{family}, Traffic: traffic,
			Actions: []triage.Action{triage.Bloom, triage.Null, triage.Shed, triage.Code},
		}}
		if got := fmt.Sprint(order.apply(findings, d)[0].Actions); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	bot := &triage.Traffic{Bot: &triage.Bot{Address: "203.0.113.9"}}
	offers("[block bloom null code]", triage.Penetration, "product:*", bot, nil)
	offers("[block code bloom]", triage.Penetration, "user:*", bot, nil)
	offers("[code bloom]", triage.Avalanche, "user:*", bot, nil)
	heard := &triage.Detail{Commands: &triage.Commands{Hot: []triage.ReadKey{{Key: "bloom:user"}}}}
	offers("[bloom code]", triage.Penetration, "user:*", &triage.Traffic{}, heard)
	cfg.Shed.Key = "flags:degrade"
	offers("[bloom shed code]", triage.Penetration, "user:*", nil, nil)
}
