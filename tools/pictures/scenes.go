package main

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// scene is one run of the demo.
type scene struct {
	name       string
	fault      demo.Scenario
	lang       text.Lang
	cols, rows int
	steps      []step
}

const enter, escape = "\r", "\x1b"

var scenes = []scene{
	{"dashboard", demo.Textbook, text.English, 160, 46, []step{
		awaitFinding(triage.Breakdown), awaitFinding(triage.Penetration), watch(12 * time.Second), still("dashboard.png"),
	}},
	{"ordinary-day", demo.OrdinaryDay, text.English, 120, 35, []step{
		awaitHealthy, awaitWords("a stampede"), awaitWords("of DB time"), awaitWords("old version"), still("ordinary-day.png"),
	}},
	{"penetration", demo.Penetration, text.English, 100, 34, []step{
		awaitFinding(triage.Penetration), watch(8 * time.Second), still("penetration-alarm.png"),
		openPlan("b"), still("penetration-plan.png"),
		apply(triage.Bloom), awaitHealthy, still("penetration-proof.png"),
	}},
	{"breakdown", demo.Breakdown, text.English, 100, 34, []step{
		awaitFinding(triage.Breakdown), watch(5 * time.Second), still("breakdown-alarm.png"),
		press(enter), still("breakdown-why.png"), press(escape),
		openPlan("w"), still("breakdown-plan.png"),
		apply(triage.Warm), awaitHealthy, still("breakdown-proof.png"),
	}},
	{"avalanche", demo.Flush, text.English, 100, 34, []step{
		awaitFinding(triage.Avalanche), watch(3 * time.Second), still("avalanche-alarm.png"),
		openPlan("w"), still("avalanche-plan.png"),
		apply(triage.Warm), awaitHealthy, still("avalanche-proof.png"),
	}},
	{"wall", demo.WallArgument, text.English, 200, 50, []step{watch(10 * time.Second), still("wall.png")}},
	{"film", demo.Breakdown, text.English, 100, 34, breakdownAndCure("incident.gif")},
	{"film-zh", demo.Breakdown, text.Chinese, 100, 34, breakdownAndCure("incident.zh-CN.gif")},
}

func breakdownAndCure(file string) []step {
	return []step{
		awaitHealthy, startFilm,
		awaitFinding(triage.Breakdown), watch(5 * time.Second), linger(3 * time.Second),
		openPlan("w"), linger(4 * time.Second),
		apply(triage.Warm), awaitHealthy, linger(4 * time.Second), saveFilm(file),
	}
}
