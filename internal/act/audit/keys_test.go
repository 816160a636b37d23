package audit

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func linesOf(r Report, check Check) []Line {
	return slices.DeleteFunc(r.Lines, func(l Line) bool { return l.Check != check })
}

func TestBigKeysAreNamedOnceTheGrantIsGiven(t *testing.T) {
	t.Parallel()
	cache := bedtest.Redis(t)
	admin := bedtest.Client(t, cache)
	must(t, admin.Set(t.Context(), "feed:7", strings.Repeat("x", 200<<10), time.Hour).Err()) // the only key, so every survey has it
	must(t, admin.ACLSetUser(t.Context(), "few", "on", ">pw", "~*", "+info", "+ping", "+scan", "+pttl", "+type").Err())
	audit := func() []Line {
		return linesOf(run(t, &config.Config{}, targetsOf(t, "redis://few:pw@"+cache.Addr, "")), BigKeys)
	}

	forbidden := audit()
	want(t, forbidden, NotCheckable, "ACL SETUSER few +memory|usage")
	applyACL(t, admin, forbidden[0])
	want(t, audit(), Pass, "No key of 1 MB or more")

	must(t, admin.Set(t.Context(), "feed:7", strings.Repeat("x", 2<<20), time.Hour).Err())
	lines := audit()
	if want(t, lines, Warn, "feed:7 takes 2"); len(lines) != 1 || lines[0].Subject != "feed:*" {
		t.Errorf("%+v", lines)
	}
}

func TestAHotKeyIsBigAtATenthOfTheSize(t *testing.T) {
	a := surveyed(triage.Family{Pattern: "page:*", Keys: 500, Sampled: 500, Bytes: triage.Of(9 << 20)})
	a.seen.noteBig([]triage.BigKey{{Key: "page:1", Bytes: 2 << 20}, {Key: "page:2", Bytes: 200 << 10}, {Key: "page:3", Bytes: 200 << 10}})
	a.seen.hot = []triage.HotKey{
		{Key: "page:1", Share: triage.Of(0.3), Bytes: triage.Of(2 << 20)},
		{Key: "page:2", Share: triage.Of(0.2), Bytes: triage.Of(200 << 10)},
		{Key: "page:3", Share: triage.Of(0.001), Bytes: triage.Of(200 << 10)},
	}
	lines := a.bigKeys()
	want(t, lines, Warn, "page:1 is hot and takes 2 MB")
	if want(t, lines, Warn, "page:2 is hot and takes 200 KB"); len(lines) != 2 {
		t.Errorf("%+v", lines)
	}
}

func TestABigKeyOfAnEarlierSurveyIsNamedOnce(t *testing.T) {
	a := surveyed(triage.Family{Pattern: "page:*", Keys: 500, Sampled: 500, Bytes: triage.Of(9 << 20)})
	for _, big := range [][]triage.BigKey{{{Key: "page:1", Bytes: 2 << 20}}, {{Key: "page:1", Bytes: 3 << 20}}, nil} {
		a.seen.noteBig(big)
	}
	lines := a.bigKeys()
	if want(t, lines, Warn, "page:1 takes 3 MB"); len(lines) != 1 {
		t.Errorf("%+v", lines)
	}
}

func TestABigSessionIsNamedWithoutItsID(t *testing.T) {
	a := surveyed(triage.Family{Pattern: "session:*", Keys: 500, Sampled: 500, Bytes: triage.Of(9 << 20)})
	a.seen.noteBig([]triage.BigKey{{Key: "session:8f3a9c771122", Bytes: 2 << 20}})
	want(t, a.bigKeys(), Warn, "session:* takes 2 MB")
}

func TestTheAuditWaitsToHearWhyThereAreNoSizes(t *testing.T) {
	s := surveyed(triage.Family{Pattern: "page:*", Keys: 500, Sampled: 500}).seen
	if !s.awaited() {
		t.Error("it would judge before the refusal is known")
	}
	if s.frame.Sample.Optional = []triage.Gap{{Evidence: triage.EvidenceSizes}}; s.awaited() {
		t.Error("it would wait for sizes that are refused")
	}
}

func TestLocksWithNoTTLAreFoundAmongManyKeys(t *testing.T) {
	t.Parallel()
	cache := bedtest.Redis(t)
	admin := bedtest.Client(t, cache)
	fill(t, admin, "product:", 10_000, "row", spread)
	fill(t, admin, "lock:product:", 3, "owner", fixed(time.Hour))
	for _, noLock := range []string{"blocklist:", "clock:", "muted:", "door:lock:"} {
		fill(t, admin, noLock, 2, "row", fixed(0))
	}
	a := direct(t, cache.URL(), "", config.Cache{Key: "door:lock:{id}"})
	want(t, a.locks(t.Context()), Pass, "No key named like a lock lacks a TTL; 3 were found")

	fill(t, admin, "orderLock:", 2, "owner", fixed(0))
	must(t, admin.Set(t.Context(), "CRON_MUTEX", "owner", 0).Err())
	lines := a.locks(t.Context())
	want(t, lines, Warn, "orderLock:*: 2 keys are named like a lock and have no TTL, such as orderLock:1")
	if want(t, lines, Warn, "1 key is named like a lock and has no TTL, such as CRON_MUTEX"); len(lines) != 2 {
		t.Errorf("%+v", lines)
	}

	must(t, admin.ACLSetUser(t.Context(), "few", "on", ">pw", "+info", "+ping").Err())
	few := direct(t, "redis://few:pw@"+cache.Addr, "")
	forbidden := few.locks(t.Context())
	want(t, forbidden, NotCheckable, "+scan")
	applyACL(t, admin, forbidden[0])
	want(t, few.locks(t.Context()), Warn, "orderLock:*")
}
