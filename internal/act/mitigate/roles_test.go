package mitigate

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestAFamilyThatIsUsedAsNoCacheIsRefusedEvenIfTyped(t *testing.T) {
	l := newLab(t)
	frame := l.shown("basket:%d")
	frame.Verdict.NotCaches = []triage.FamilyRole{{Family: "basket:*", Role: triage.RoleSession}}
	l.Observe(frame)
	const why = "is used as a session"
	typed := map[triage.Action][][]string{
		triage.Hold:   {{"keys", "basket:7"}},
		triage.Jitter: {{"pattern", "basket:*"}, {"pattern", "basket:{id}"}, {"pattern", "bask*"}},
		triage.Warm:   {{"all", "basket:*"}, {"all", "basket:{id}"}, {"all", "basket:1{id}"}},
	}
	for action, requests := range typed {
		for _, fields := range requests {
			l.blocked(l.plan(action, fields...), why, "allow-guarded")
		}
	}
	found := &triage.Finding{Kind: triage.Breakdown, Keys: []string{"basket:7"}, Families: []string{"basket:*"}}
	l.blocked(l.planFor(found, triage.Hold), why)
	l.blocked(l.planFor(found, triage.Jitter), why)
	l.lives("basket:7", time.Minute, 10*time.Minute)

	allowed := l.plan(triage.Hold, "keys", "basket:7", "by", "1h", "wait", "0s", "allow-guarded", "yes")
	l.start(allowed)
	l.says(allowed, "Extended 1 key")
	l.Config.Caches = []config.Cache{{Key: "basket:{id}"}}
	same(t, "what blocks a configured key", english.Msg(l.plan(triage.Hold, "keys", "basket:8").Blocked), "")
}

func TestHoldTopTakesTheCachesKeysThatWereHeardMost(t *testing.T) {
	l := newLab(t)
	frame := l.shown("basket:%d", "item:%d", "other:%d")
	frame.Verdict.Caches = []string{"item:*"}
	frame.Sample.Detail.Commands = &triage.Commands{}
	held := map[string]bool{"item:61": true, "item:5": true}
	mostRead := []string{"basket:1", "item:404", "item:61", "other:2", "item:5", "item:1"}
	for _, k := range mostRead {
		frame.Sample.Detail.Commands.Hot = append(frame.Sample.Detail.Commands.Hot, triage.ReadKey{Key: k})
	}
	l.Observe(frame)
	plan := l.plan(triage.Hold, "top", "2", "by", "1h", "wait", "0s")
	l.holds(sheet(plan), "sampled commands")
	l.start(plan)
	l.says(plan, "Extended 2 keys")
	for _, k := range mostRead {
		same(t, k+" is held", l.redis.TTL(l.ctx, k).Val() > time.Hour, held[k])
	}
}
