package mitigate

import (
	"fmt"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// shown caches 100 keys of each form, and returns a frame that has learned and surveyed them.
func (l *lab) shown(forms ...string) triage.Frame {
	l.Config.Caches = nil
	var learner keyname.Learner
	for _, form := range forms {
		for id := 1; id <= 100; id++ {
			l.redis.Set(l.ctx, fmt.Sprintf(form, id), "x", 10*time.Minute)
			learner.Observe(fmt.Sprintf(form, id))
		}
	}
	detail := &triage.Detail{Patterns: learner.Learn(), Survey: &triage.Survey{}}
	for _, form := range forms {
		example := fmt.Sprintf(form, 7)
		pattern, _ := detail.Patterns.Of(example)
		detail.Survey.Families = append(detail.Survey.Families, triage.Family{Pattern: pattern, Example: example})
	}
	return triage.Frame{Sample: triage.Sample{At: time.Now(), Detail: detail}}
}

func TestJitterTakesEveryPatternThatIsShownAndMovesOnlyItsKeys(t *testing.T) {
	for _, watched := range []bool{true, false} {
		t.Run(fmt.Sprint("watched ", watched), func(t *testing.T) {
			l := newLab(t)
			frame := l.shown("site:posts:%d", "site:posts:query-%[1]dfa%[1]d", ":1:views.page..%[1]dab.%[1]dcd.en", "SELECT a FROM t LIMIT 1 -- [%d]")
			if watched {
				l.Observe(frame)
			}
			for _, f := range frame.Sample.Detail.Survey.Families {
				l.holds(sheet(l.plan(triage.Jitter, "pattern", f.Pattern, "spread", "10m")), "about 100 keys")
			}
			plan := l.plan(triage.Jitter, "pattern", "site:posts:*", "spread", "10m")
			l.start(plan)
			l.says(plan, "Spread 100")
			l.lives("site:posts:query-7fa7", time.Minute, 10*time.Minute)
		})
	}
}

func TestADraftIsOfTheLearnedFamily(t *testing.T) {
	l := newLab(t)
	l.Observe(l.shown(":1:product_%d", "site:%d", "site:query-%dfa", "shop:%[1]d:item:%[1]d"))
	same(t, "the draft", l.FamilyOf(":1:product_7").Name(), ":1:product_{id}")
	site := get(l.FamilyNamed("site:*"))(t)
	if !site.Has("site:7") || !site.Has("site:junk") || site.Has("site:query-7fa") {
		t.Error("site:* is not told from site:query-*")
	}
	same(t, "a pattern with two stars", get(l.FamilyLike("shop:*:item:*"))(t).Name(), "shop:7:item:{id}")
}

func TestAFamilyRebuiltFromTheTableOfItsNameIsNotGuarded(t *testing.T) {
	l := newLab(t)
	frame := l.shown("creditLimit:%d", "orderLock:%d")
	same(t, "guarded before", l.Guarded("creditLimit:7"), true)
	for pattern, table := range map[string]string{"creditLimit:*": "credit_limits", "orderLock:*": "orders"} {
		frame.Verdict.Findings = append(frame.Verdict.Findings, triage.Finding{Kind: triage.Breakdown, Families: []string{pattern}, Queries: []triage.Query{{Table: table}}})
	}
	l.Observe(frame)
	same(t, "the cache is guarded", l.Guarded("creditLimit:7"), false)
	same(t, "the lock is guarded", l.Guarded("orderLock:7"), true)
}
