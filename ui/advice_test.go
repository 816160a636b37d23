package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ordinaryDay is a healthy snapshot with things worth fixing.
func ordinaryDay() *triage.Snapshot {
	s := sampling(false)
	s.Frame.Advice = &triage.Advice{Watched: time.Hour, Settled: true,
		Items: []triage.Item{{
			ID: "stampede", Topic: triage.NextStampede, Due: ago(-240), Keys: []string{"home:trending"}, Actions: []triage.Action{triage.Hold, triage.Shed, triage.Code},
			Summary: say("home:trending is read 310 times a second, and takes 1.2 s to rebuild."), Saves: say("a stampede"),
			Evidence: []triage.Msg{say("About 370 requests will rebuild it at once."), say("No lock was heard.")}, Fix: say("Let one request rebuild it."),
		}, {
			ID: "big", Topic: triage.BigKeys, Dismissed: true, Summary: say("sitemap takes 3 MB."), Fix: say("Split it."),
		}, {
			ID: "uncached", Topic: triage.UncachedSQL, Queries: []triage.Query{{Shape: "SELECT SUM(total) FROM orders"}}, Actions: []triage.Action{triage.Code},
			Summary: say("A statement on orders never asks the cache."), Saves: say("44% of DB time"), Evidence: []triage.Msg{say("It runs 4 times a second.")}, Fix: say("Cache its result."),
		}, {
			ID: "versions", Topic: triage.OldVersions, Summary: say("76% of menu:* has an old version in its name, and no TTL."), Saves: say("1.9 GB"), Fix: say("Give them a TTL."),
		}},
		Earnings: []triage.Earnings{{Family: "product:*", Reads: triage.Of(7000), HitRate: triage.Of(0.95), Saved: triage.Of(6650)}},
	}
	return s
}

func TestOnlyAHealthyOverviewListsWhatIsWorthFixing(t *testing.T) {
	s := ordinaryDay()
	newRig(s, 80, 24).shows(t, "In 4 min: home:trending", "a stampede [h] [c]", "44% of DB time", "1.9 GB", "not sitemap", "not [s]")
	faulty := snapshot(true, 30)
	faulty.Frame.Advice = s.Frame.Advice
	newRig(faulty, 200, 50).shows(t, "not Worth fixing")
}

func TestAnEmptyListSaysWhatItMeans(t *testing.T) {
	s := snapshot(false, 30)
	for words, advice := range map[string]*triage.Advice{
		"Too early to say":              {Watched: 30 * time.Second},
		"Nothing was found in 10 min":   {Watched: 10 * time.Minute, Settled: true},
		"Nothing but 1 dismissed item.": {Settled: true, Items: []triage.Item{{Dismissed: true}}},
	} {
		s.Frame.Advice = advice
		newRig(s, 80, 24).shows(t, words, "[L] samples commands")
	}
}

func TestAHotKeyThatWasNeverRebuiltIsNotedAndNotForecast(t *testing.T) {
	s := ordinaryDay()
	s.Detail.Commands.Hot = []triage.ReadKey{
		{Key: "home:trending", Reads: 300, Expires: ago(-240)},
		{Key: "home:rebuilt", Reads: 200, Expires: ago(-240), Rebuild: time.Second},
		{Key: "home:endless", Reads: 100},
		{Key: "home:menu", Reads: 40, Expires: ago(-7200)},
	}
	newRig(s, 120, 36).keys("7").shows(t, "Not known yet: home:menu expires in 2 h")
}

func TestAComingWaveLeavesTheEarningsOnShow(t *testing.T) {
	s := ordinaryDay()
	s.Frame.Verdict.Findings = []triage.Finding{{ID: "wave", Kind: triage.ExpiryWave}}
	newRig(s, 120, 60).keys("2").shows(t, "6,650/s")
}

func TestACureOpensOnItsItem(t *testing.T) {
	opened := func(keys ...string) *triage.Finding {
		return newRig(ordinaryDay(), 80, 24).keys(keys...).world.requests[0].Finding
	}
	for _, keys := range [][]string{{"h"}, {"c"}, {"7", "h"}} {
		if f := opened(keys...); f == nil || !slices.Equal(f.Keys, []string{"home:trending"}) {
			t.Errorf("%q opened a plan for %+v", keys, f)
		}
	}
	if f := opened("7", "down", "c"); f == nil || len(f.Queries) != 1 {
		t.Errorf("the second item opened a plan for %+v", f)
	}
}

func TestAnItemIsDismissedOnlyWhereItIsOnShow(t *testing.T) {
	newRig(ordinaryDay(), 80, 24).keys("D").asked(t)
	newRig(ordinaryDay(), 80, 24).keys("7", "tab", "D").asked(t, "dismiss uncached true")
	r := newRig(ordinaryDay(), 80, 12).keys("7", "up")
	r.shows(t, "sitemap", "[D] restore")
	r.keys("D").asked(t, "dismiss big false")
	newRig(ordinaryDay(), 80, 24, asReplay).keys("7", "D").asked(t)
}

func TestAFamilyEarnsOnlyWhatWasSampled(t *testing.T) {
	newRig(ordinaryDay(), 200, 50).keys("2").showsRow(t, "product:*", "cache", "7,000/s", "95%", "6,650/s", "210 MB")
	r := newRig(snapshot(false, 30), 200, 50).keys("2")
	if r.shows(t, "not DB reads saved"); strings.Count(r.screen(), "[L]") != 1 {
		t.Errorf("sampling is not offered once:\n%s", r.screen())
	}
}

func TestNoListShowsWhatCouldLetSomeoneIn(t *testing.T) {
	s := sampling(false)
	c := s.Detail.Commands
	c.Families = append(c.Families, triage.FamilyCommands{Family: "visit:*", Role: triage.RoleSession})
	for _, key := range []string{"visit:770011", "session:770011", "app:Xq7Zk2LmP9vRt4Wb770011Yc8NdF3hJs6GaE1uKo"} {
		c.Hot = slices.Insert(c.Hot, 0, triage.ReadKey{Key: key, Reads: 2000})
		s.Detail.Writes.Top = append(s.Detail.Writes.Top, triage.KeyWrites{Key: key, Events: 9})
		s.Detail.Survey.Big = append(s.Detail.Survey.Big, triage.BigKey{Key: key})
		s.Detail.SlowRedis = append(s.Detail.SlowRedis, triage.SlowCommand{Key: key, Command: "GET"})
	}
	r := newRig(s, 200, 70).keys("2")
	r.shows(t, "not 770011", "app:Xq7Zk2*", "config:site")
	if n := strings.Count(r.screen(), "2,000/s"); n != 1 {
		t.Errorf("sessions are among the hot keys:\n%s", r.screen())
	}
	s.Frame.Advice = &triage.Advice{Items: []triage.Item{{Summary: triage.M("table.value", triage.Key("session:770011"))}}}
	newRig(s, 80, 24).shows(t, "session:*", "not 770011")
}
