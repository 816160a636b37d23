package cli

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/act/drill"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestAPlanAbridgesAKeyThatIsAStatement(t *testing.T) {
	key := "SELECT " + strings.Repeat("`p`.`column` AS `p_column`, ", 9) + "1 FROM `products` WHERE `id` = ? -- [1501]"
	plan := drill.Plan{Steps: []triage.Msg{triage.M("drill.plan.proof", triage.Key(key))}}
	wantTimes(t, drillPlanPage(text.Printer{}, triage.Breakdown, plan), map[string]int{"p_column": 0, "[1501]": 1})
}

func TestAFigureThatOtherTrafficDrownsGetsNoBar(t *testing.T) {
	r := drill.Result{Kind: triage.Penetration, Limit: 0.1, Steps: []drill.Step{
		{Concurrency: 10, Units: 1, Reads: drill.Estimate{Value: 41, Margin: 220}},
		{Concurrency: 25, Units: 1, Reads: drill.Estimate{Value: 7, Margin: 1}},
	}}
	wantTimes(t, drillPlot(text.Printer{}, r), map[string]int{"41": 0, "?": 1, "█████████████ 7": 1})
}
