package mitigate

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func TestTheManualIsCurrentOnCures(t *testing.T) {
	list := manual.Table{{"Key", "Cure", "Does", "Helps"}}
	grants := manual.Table{{"For", "Redis commands"}, {"Any cure", manual.Code(cure.ACLRules(cure.RedisForAll))}}
	all, keys := cure.RedisForAll, map[string]bool{}
	for _, row := range cures {
		same(t, "the key "+row.Key+" is taken", keys[row.Key], false)
		keys[row.Key], all = true, all+" "+row.Redis
		helps := english.T("screen.helps." + triage.Phrase(row.Helps))
		list.Add(manual.Code(row.Key), fmt.Sprintf("[%s](#%[1]s)", row.Action), english.Msg(row.Offer(triage.Msg{}).Help), helps)
		if row.Redis != "" {
			grants.Add(manual.Code(string(row.Action)), manual.Code(cure.ACLRules(row.Redis)))
		}
	}
	manual.Generate(t, "cures", list.String())
	manual.Generate(t, "grants of each cure", grants.String())
	rules := cure.ACLRules(strings.Join(cure.Distinct(strings.Fields(all)), " "))
	manual.Generate(t, "account to cure", manual.Fenced("text acl-cure", "ACL SETUSER cachetriage on >PASSWORD ~* "+rules))
}

func TestTheManualIsCurrentOnTheFiltersScripts(t *testing.T) {
	script := func(title, lua string) string { return "### " + title + "\n\n" + manual.Fenced("lua", lua) }
	manual.Generate(t, "filter scripts", script("Check", recipes.BloomCheckLua)+script("Add", recipes.BloomAddLua)+script("Remove", recipes.BloomRemoveLua))
}

func TestEachCureRunsOnItsOwnGrantsAlone(t *testing.T) {
	l := newLab(t)
	l.cache(1, 20, 10*time.Minute)
	for _, request := range [][]string{
		{"jitter", "pattern", "product:*", "spread", "10m"}, {"hold", "keys", key(1)}, {"warm", "keys", key(50)}, {"undo"},
		{"null", "keys", key(9000)}, {"undo"}, {"shed"}, {"undo"}, {"bloom", "pattern", "product:*"}, {"undo"},
	} {
		row, _ := cureOf(triage.Action(request[0]))
		l.do("ACL SETUSER cachetriage -@all " + cure.ACLRules(cure.RedisForAll+" "+row.Redis))
		if row.Helps == triage.HelpsNextTime {
			l.do("ACL SETUSER cachetriage +getrange")
		}
		want := applied
		if row.Action == triage.Undo {
			want = triage.Worked
		}
		l.apply(l.plan(row.Action, request[1:]...), want)
	}
	l.cache(2, 2, 10*time.Minute)
	// Redis 7 can be asked beforehand.
	if plan := l.plan(triage.Hold, "keys", key(2)); plan.Blocked.Empty() {
		l.apply(plan, triage.Failed, "+pexpireat")
	} else {
		l.blocked(plan, "ACL SETUSER cachetriage +pexpireat")
	}
	l.do("ACL SETUSER cachetriage -eval")
	l.blocked(l.plan(triage.Hold, "keys", key(2)), "+eval")
}

func TestPlansWriteNothingAndReadOnlyAllowsNone(t *testing.T) {
	l := newLab(t)
	l.cache(1, 20, 10*time.Minute)
	changes := func() string {
		return regexp.MustCompile(`rdb_changes_since_last_save:\d+`).FindString(l.redis.Info(l.ctx).Val())
	}
	before := changes()
	for _, l.Config.ReadOnly = range []bool{false, true} {
		for _, offer := range l.Actions() {
			plan := l.plan(offer.Action, "keys", "product:1 product:9000", "pattern", "product:*", "match", "no such text")
			if offer.Action == triage.Code {
				l.holds(plan.Source, "package cache", `"product:"`, productQuery)
			} else if l.Config.ReadOnly && !offer.Action.Prints() {
				l.blocked(plan, "--read-only")
				l.holds(english.Msg(offer.Unavailable), "--read-only")
			}
		}
	}
	same(t, "changes", changes(), before)
	same(t, "journal entries", len(l.journal()), 0)
}

func TestOffers(t *testing.T) {
	l := newLab(t)
	l.Observe(triage.Frame{})
	all := []triage.Action{triage.Null, triage.Kill, triage.Hold, triage.Jitter, triage.Shed, triage.Code}
	for want, f := range map[string]triage.Finding{
		"n x h j s c":      {},
		"x h j s c !n":     {Variant: triage.RandomIDs},
		"n x j s c !h":     {Variant: triage.Deleted},
		"n h j s c !x":     {Queries: []triage.Query{{Example: productQuery, Running: 40}}},
		"n s c !x !h !j":   {Kind: triage.Avalanche, Cause: triage.Eviction},
		"c !n !x !h !j !s": {Kind: triage.Avalanche, Cause: triage.RedisDown},
		"n x s c !h !j":    {Keys: []string{"lock:order:7"}, Wave: &triage.Cohort{Family: "session:*"}},
		"n x j s c !h ":    {Keys: []string{"SELECT p.id FROM p WHERE p.id = ? -- PARAMETERS: [7]"}}, // TypeORM dates its values
	} {
		f.Actions = all
		var got []string
		for _, offer := range l.Offers(f) {
			got = append(got, map[bool]string{false: "!"}[offer.Unavailable.Empty()]+offer.Key)
		}
		same(t, "the offers", strings.Join(got, " "), strings.TrimSpace(want))
	}
}

func TestAFilterThatNoApplicationIsSaidToReadComesAfterTheCode(t *testing.T) {
	l := newLab(t)
	offers := func(actions ...triage.Action) (said string) {
		for _, offer := range l.Offers(triage.Finding{Actions: actions}) {
			said += fmt.Sprintf("[%s] %s ", offer.Key, offer.Helps)
		}
		return said
	}
	same(t, "with a filter in the config", offers(triage.Bloom, triage.Code), "[b] if-app-reads [c] after-deploy ")
	same(t, "with none", offers(triage.Code, triage.Bloom), "[c] after-deploy [b] after-deploy ")
}
