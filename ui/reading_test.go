package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestAHealthyScreenSaysOnceWhatAProbeWouldAdd(t *testing.T) {
	s := snapshot(false, 30)
	newRig(s, 80, 24).shows(t, "not --probe")
	sample := &s.Frame.Sample
	sample.Nodes = sample.Nodes[:2]
	sample.Missing = []triage.Gap{{Evidence: triage.EvidenceProbe, Why: triage.M("gap.not-given"), Remedy: triage.M("remedy.flag", triage.Name("--probe"))}}
	for _, size := range [][2]int{{80, 24}, {200, 50}} {
		if screen := newRig(s, size[0], size[1]).screen(); strings.Count(screen, "--probe") != 1 || !strings.Contains(screen, "Pages may still be slow") {
			t.Errorf("got:\n%s", screen)
		}
	}
}

func TestTheProbeTellsFailuresThatAreOverFromThoseThatGoOn(t *testing.T) {
	s := snapshot(false, 30)
	s.Totals[triage.ProbeErrors], s.Totals[triage.ProbeRequests] = triage.Of(0.75), triage.Of(60)
	newRig(s, 80, 24).shows(t, "answers now; 75% of its last 60 requests failed", "ms last 60 s", "not probed page fails")
	probe := &s.Frame.Sample.Nodes[2]
	probe.Status, probe.Problem = triage.Down, say("status 503")
	newRig(s, 80, 24).shows(t, "HEALTHY   but the probed page fails", "! The probed page failed 75% of its last 60 requests: status 503")
}

func TestNoAxisCountsHalfAConnection(t *testing.T) {
	for h := 30; h < 60; h++ {
		incident()(200, h).shows(t, "151┤", "not 75.5")
	}
}

func TestALongKeyLeavesRoomForWhatHappenedToIt(t *testing.T) {
	key := "SELECT " + strings.Repeat("`Product`.`name` AS `Product_name`, ", 12) + "1 FROM `products` WHERE `id` = ? -- PARAMETERS: [10564]"
	s := snapshot(true, 30)
	f := &s.Frame.Verdict.Findings[0]
	f.Keys, s.Frame.Verdict.Watched[0].Key = []string{key}, key
	f.Summary = triage.M("breakdown.absent", triage.Key(key), triage.Sub(triage.M("breakdown.crowd", triage.Count(118))))
	newRig(s, 80, 24).shows(t, "SELECT … FROM `products`", "[10564] is missing;", "rebuilding it.")
	newRig(s, 80, 24).keys("2").shows(t, "[10564]  ")
	newRig(s, 200, 50).keys("enter").shows(t, "`Product_name`, 1 FROM")

	s.Past = []triage.Episode{{Finding: *f, End: noon}}
	s.Frame.Verdict = triage.Verdict{State: triage.Healthy}
	newRig(s, 200, 50).shows(t, "[10564] was missing; 118 requests were", "not is missing")
}

func TestTheTrafficThatRoseOutlastsOtherEvidenceOnASmallScreen(t *testing.T) {
	s := snapshot(true, 30)
	f := &s.Frame.Verdict.Findings[0]
	f.Traffic = &triage.Traffic{
		URLs:    []triage.Riser{{Name: "/products/*", Rate: 230, Usual: triage.Of(80)}},
		Clients: []triage.Riser{{Name: "203.0.113.9", Rate: 150}},
	}
	f.Evidence = slices.Concat(f.Evidence, f.Traffic.Evidence())
	for _, size := range [][2]int{{80, 24}, {200, 50}} {
		for _, view := range []string{"1", "enter"} {
			newRig(s, size[0], size[1]).keys(view).shows(t, "URLs /products/* (80/s → 230/s)", "Clients 203.0.113.9 (150/s, usual not known)", "not that rose with it")
		}
	}
}

func TestARowFromTheFirstReleaseGivesItsAnswerOnce(t *testing.T) {
	s := snapshot(true, 30)
	answers := triage.M("table.answers")
	s.Frame.Verdict.Findings[0].Table = []triage.Check{{Question: triage.M("table.q.redis"), Expected: answers, Seen: answers, Support: triage.For}}
	newRig(s, 160, 46).shows(t, "✓ Does Redis answer? (it answers)\n")
}

func TestAFindingWhoseSignsHaveGoneSaysSoAndBlamesNobody(t *testing.T) {
	s := snapshot(true, 30)
	s.Frame.Verdict.Findings = s.Frame.Verdict.Findings[:1]
	f := &s.Frame.Verdict.Findings[0]
	f.Actions, f.Until = []triage.Action{triage.Hold}, noon
	newRig(s, 200, 50).shows(t, "for 14 s", "No cure here", "App hosts on MySQL")
	f.Until = ago(3)
	newRig(s, 200, 50).shows(t, "last seen 3 s ago", "not No cure here", "not App hosts on MySQL")
}

func TestStatementsThatWaitOnManyIDsShareARow(t *testing.T) {
	const shape = "SELECT name FROM users WHERE id = ?"
	s := snapshot(true, 30)
	running := []triage.Pile{{Shape: shape, Example: "the hot row", Count: 20}}
	for i := range 30 {
		running = append(running, triage.Pile{Shape: shape, Example: "one row", Count: 1, Locked: 1, Oldest: time.Duration(i) * time.Second, Hosts: []triage.Host{{Name: "app1", Count: 1}}})
	}
	s.Detail.Processes = &triage.Processes{Running: running}
	newRig(s, 80, 24).keys("3").shows(t, "30 wait for a lock", "29 s", "the hot row", "not one row")
	newRig(s, 200, 50).keys("3").shows(t, "app1 (30)")
}

func TestExpiryThatIsSteadyOrSmallOrAlwaysDueIsNotListedAsBunched(t *testing.T) {
	s := snapshot(false, 30)
	s.Detail.Survey.Cohorts = []triage.Cohort{
		{Family: "session:*", From: ago(-20), To: ago(-30), Keys: 110, Around: 98},
		{Family: "banner:*", From: ago(-20), To: ago(-22), Keys: 23},
		{Family: "rate:*", From: ago(1), To: ago(-4), Keys: 900},
	}
	s.Detail.Survey.Keys, s.Detail.Survey.Sampled = 1829, 1829
	newRig(s, 80, 24).keys("4").shows(t, "No large group of keys", "all 1,829 keys sampled")
}

func TestNoFamilyHasPartOfAKey(t *testing.T) {
	s := snapshot(false, 30)
	s.Detail.Survey.Families = append(s.Detail.Survey.Families, triage.Family{Pattern: "heartbeat:*", Keys: 2.7})
	for _, view := range []string{"2", "4"} {
		newRig(s, 200, 50).keys(view).showsRow(t, "heartbeat:*", "3 ")
	}
}

func TestWhereNoCureHelpsTheNextStepIsAtTheFaultAndNotAtItsVictims(t *testing.T) {
	for want, as := range map[string]triage.Finding{
		"Mend Redis first. [5] Nodes":             {Cause: triage.RedisDown},
		"Make room in Redis. [2] Keys":            {Cause: triage.Eviction},
		"Check the application's cache settings.": {Variant: triage.Bypassed},
		"Find what holds the lock. [3] Queries":   {Variant: triage.Locked},
	} {
		s := snapshot(true, 30)
		s.Frame.Verdict.Findings = s.Frame.Verdict.Findings[:1]
		f := &s.Frame.Verdict.Findings[0]
		f.Actions, f.Cause, f.Variant = nil, as.Cause, as.Variant
		newRig(s, 80, 24).shows(t, "No cure here can ease this now. "+want, "not App hosts on MySQL")
	}
}

func TestTheBannerCountsFromTheOldestFault(t *testing.T) {
	s := snapshot(true, 30)
	second := &s.Frame.Verdict.Findings[1]
	second.Since, second.HasImpact = ago(50), true
	newRig(s, 80, 24).shows(t, "breakdown + penetration   for 50 s")
}

func TestTheStateStaysInSightAboveAPlan(t *testing.T) {
	for h := 24; h < 40; h++ {
		if screen := incident()(100, h).keys("w").screen(); !strings.Contains(strings.Split(screen, "\n")[1], "INCIDENT") {
			t.Errorf("got:\n%s", screen)
		}
	}
}

func TestTheBlamedStatementComesBeforeADriversChatter(t *testing.T) {
	s := snapshot(true, 30)
	blamed := s.Frame.Verdict.Findings[0].Queries[0].Shape
	s.Detail.Processes = nil
	s.Detail.Statements.List = []triage.Statement{{Shape: "SET autocommit = ?", Calls: 164, Latency: time.Second}, {Shape: blamed, Calls: 79}}
	screen := newRig(s, 200, 50).keys("3").screen()
	if at := strings.Index(screen, "! "+blamed); at < 0 || at > strings.Index(screen, "SET autocommit") {
		t.Errorf("got:\n%s", screen)
	}
}

func TestARedisOverItsMaxmemoryIsCalledFull(t *testing.T) {
	s := snapshot(false, 30)
	redis := &s.Frame.Sample.Nodes[0]
	redis.Metrics[triage.Memory], redis.Metrics[triage.MaxMemory] = triage.Of(3<<20), triage.Of(1)
	newRig(s, 200, 50).keys("5").shows(t, "3 MB full")
}

func TestAReasonIsGivenOnce(t *testing.T) {
	s := snapshot(true, 30)
	f := &s.Frame.Verdict.Findings[0]
	f.Table = []triage.Check{{Question: triage.M("sign.wanted-by-many"), Support: triage.For}}
	newRig(s, 80, 24).keys("enter").shows(t, "missed or filled many times")
	f.Table = append(f.Table, triage.Check{Question: triage.M("sign.filled-by-many"), Support: triage.For})
	newRig(s, 80, 24).keys("enter").shows(t, "one key was filled many times", "not missed or filled")
}
