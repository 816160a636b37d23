package mitigate

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestHoldOnlyEverExtends(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	l.cache(1, 50, 10*time.Minute)
	l.do("PERSIST product:1")
	plan := l.plan(triage.Hold, "keys", JoinKeys(keysOf(1, 50)), "by", "1h", "wait", "0s")
	l.holds(sheet(plan), "49 keys by 60 min", "up to 66 min older", "Leaves out 1")
	l.tap.before(extending, func() {
		l.do("DEL product:2")
		l.do("SET product:3 newer")
		l.do("SET product:4 newer EX 86400")
		l.do("SET product:5 newer EX 300")
	})
	l.apply(plan, applied, "Extended 46 keys", "2 needed no extension", "1 absent")
	l.lives(key(1), -1, -1)
	l.absent(key(2))
	l.lives(key(3), -1, -1)
	l.lives(key(4), 23*time.Hour, 24*time.Hour)
	same(t, "the newer value", l.value(key(5)), "newer")
	seconds := map[time.Duration]bool{}
	for _, k := range keysOf(5, 50) {
		l.lives(k, 65*time.Minute, 76*time.Minute)
		seconds[l.redis.TTL(l.ctx, k).Val()] = true
	}
	same(t, "the held keys end apart", len(seconds) > 35, true)

	again := l.plan(triage.Hold, "keys", key(6), "by", "1h")
	l.blocked(again, "held already")
	same(t, "holding twice is no failure", again.Needless, true)
	l.blocked(l.plan(triage.Hold, "keys", key(6), "by", "25h"), "to 24h")
	l.blocked(l.plan(triage.Undo), "a hold cannot be undone", "could delete the key at once")
}

func TestTwoOperatorsHoldOnce(t *testing.T) {
	l := newLab(t)
	l.cache(1, 1, 10*time.Minute)
	other := l.colleague()
	ours, theirs := l.plan(triage.Hold, "keys", key(1), "by", "1h"), other.plan(triage.Hold, "keys", key(1), "by", "1h")
	l.apply(ours, applied)
	other.apply(theirs, "")
	l.lives(key(1), 65*time.Minute, 77*time.Minute)
}

func TestHoldWaitsForAnAbsentKey(t *testing.T) {
	l := newLab(t)
	l.apply(l.plan(triage.Hold, "keys", key(1), "wait", "0s"), triage.NoEffect, "did not come back")
	plan := l.plan(triage.Hold, "keys", key(1), "wait", "5m")
	l.start(plan)
	l.says(plan, "Waiting for the application")
	l.absent(key(1))
	l.cache(1, 1, 2*time.Minute)
	l.ends(plan, applied, "Extended 1 key")
	l.lives(key(1), 8*time.Minute, 11*time.Minute)
}

func TestHoldOutlastsTheLateRebuildsOfAStampede(t *testing.T) {
	l := newLab(t)
	l.cache(1, 3, time.Minute)
	stampede := &triage.Finding{Kind: triage.Breakdown, Keys: keysOf(1, 3), Rebuild: 2 * time.Minute}
	plan := l.planFor(stampede, triage.Hold, "keys", JoinKeys(stampede.Keys), "wait", "5m")
	l.holds(sheet(plan), "For 4 min more", "late rebuild")
	l.start(plan)
	l.says(plan, "waiting for the last rebuilds")
	l.do("DEL product:2")
	l.do("SET product:3 newer")
	l.do("SET product:1 late EX 60")
	bedtest.Eventually(t, "the deadline to come back", func() bool { return l.redis.TTL(l.ctx, key(1)).Val() > time.Minute })
	l.lives(key(1), 9*time.Minute, 12*time.Minute)
	same(t, "the late value", l.value(key(1)), "late")
	l.absent(key(2))
	l.lives(key(3), -1, -1)
}

func TestHoldTopPicksOnlyFromAFamily(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"allkeys-lfu", "allkeys-lru"} {
		t.Run(policy, func(t *testing.T) {
			l := newLab(t, "--maxmemory-policy", policy, "--lfu-log-factor", "0")
			l.cache(1, 30, 10*time.Minute)
			hot := []string{key(7), key(9), "ratelimit:7", "product:7:lock", "token:abc"}
			for _, k := range hot[2:] {
				l.redis.Set(l.ctx, k, "x", 10*time.Minute)
			}
			l.meanwhile(func() { l.redis.MGet(l.ctx, hot...) })
			bedtest.Eventually(t, "the hot keys to stand out", func() bool {
				return l.redis.ObjectFreq(l.ctx, key(7)).Val() > 20 || l.redis.ObjectIdleTime(l.ctx, key(30)).Val() >= 2*time.Second
			})
			l.apply(l.plan(triage.Hold, "top", "2", "by", "1h"), applied, "Extended 2 keys")
			for i, k := range hot {
				same(t, k+" is held", l.redis.TTL(l.ctx, k).Val() > time.Hour, i < 2)
			}
			l.Config.Caches = nil
			l.blocked(l.plan(triage.Hold, "top", "2"), "only from a [[cache]] family")
			l.blocked(l.plan(triage.Hold, "keys", "token:abc"), "security bug")
		})
	}
}

func TestHoldRefreshesWithoutOverwriting(t *testing.T) {
	l := newLab(t)
	l.cache(1, 4, 10*time.Minute)
	plan := l.plan(triage.Hold, "keys", JoinKeys(keysOf(1, 4)), "by", "1h", "refresh", "100ms")
	l.start(plan)
	l.says(plan, "refreshed 0 values")
	l.exec("UPDATE products SET price = 1 WHERE id = 1")
	l.says(plan, "refreshed 1 value")
	same(t, "the refreshed value", l.value(key(1)), row(1, 1))
	l.lives(key(1), 65*time.Minute, 76*time.Minute)

	for id, command := range map[int]string{2: "DEL product:2", 3: "SET product:3 newer EX 900"} {
		raced := make(chan struct{})
		l.tap.before(replacing, func() {
			l.do(command)
			close(raced)
		})
		l.exec("UPDATE products SET price = 1 WHERE id = ?", id)
		bedtest.Receive(t, "the refresh to write", raced)
	}
	l.exec("UPDATE products SET price = 1 WHERE id = 4")
	l.says(plan, "refreshed 2 values")
	l.exec("UPDATE products SET price = 2 WHERE id = 4") // so that a whole round has met the newer value
	l.says(plan, "refreshed 3 values")

	other := l.colleague()
	other.apply(other.plan(triage.Undo), triage.Worked, "refreshing stops")
	l.ends(plan, triage.Stopped)
	l.absent(key(2))
	same(t, "the newer value", l.value(key(3)), "newer")
	l.lives(key(3), time.Minute, 15*time.Minute)
}

func TestJitterTouchesOneShapeInOneWindow(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	l.cache(1, 2000, 20*time.Minute)
	l.cache(3001, 3020, 2*time.Minute)
	l.cache(3021, 3040, 40*time.Minute)
	l.cache(3041, 3060, 0)
	for _, k := range []string{"product:7:lock", "product:7:stock", "product:lock", "user:7"} {
		l.redis.Set(l.ctx, k, "x", 20*time.Minute)
	}
	l.blocked(l.plan(triage.Jitter, "pattern", "*"), "set shape", "product:*:lock")
	l.blocked(l.plan(triage.Jitter, "pattern", "*lock"), "set shape")

	other := l.colleague()
	plan, theirs := l.plan(triage.Jitter, "pattern", "product:*", "spread", "10m"), other.plan(triage.Jitter, "pattern", "product:*", "spread", "10m")
	l.holds(sheet(plan), "Matched product:*:lock", "about 2,000 keys of product:*", "older than before")
	l.tap.before(extending, func() {
		l.do("DEL product:1")
		l.do("SET product:2 refilled EX 3600")
		l.do("SET product:3 refilled")
	})
	stop := l.editing(50, 100)
	l.apply(plan, applied, "Spread 1,9")
	other.apply(theirs, "")
	stop()

	l.absent(key(1))
	l.lives(key(2), 55*time.Minute, time.Hour)
	l.lives(key(3), -1, -1)
	l.lives(key(3001), 0, 2*time.Minute)
	l.lives(key(3021), 35*time.Minute, 40*time.Minute)
	l.lives(key(3041), -1, -1)
	for _, k := range []string{"product:7:lock", "product:7:stock", "product:lock", "user:7"} {
		l.lives(k, 15*time.Minute, 20*time.Minute)
	}
	perMinute, old := map[time.Duration]int{}, l.redis.TTL(l.ctx, "user:7").Val()
	for _, k := range keysOf(101, 600) {
		ttl := l.redis.TTL(l.ctx, k).Val()
		if perMinute[ttl/time.Minute]++; ttl < old-time.Minute || ttl > old+11*time.Minute || perMinute[ttl/time.Minute] > 100 {
			t.Fatalf("%s has a TTL of %v, and had %v; by minute: %v", k, ttl, old, fmt.Sprint(perMinute))
		}
	}
	again := l.plan(triage.Jitter, "pattern", "product:*", "spread", "10m")
	l.blocked(again, "no wave")
	same(t, "jittering twice is no failure", again.Needless, true)
	l.blocked(l.plan(triage.Undo), "a jitter cannot be undone", "would restore the wave")
}

func TestExpiryCuresWorkOnAFullRedis(t *testing.T) {
	l := newLab(t)
	l.cache(1, 50, 10*time.Minute)
	l.do("CONFIG SET maxmemory 1")
	l.apply(l.plan(triage.Jitter, "pattern", "product:*", "spread", "10m"), applied, "Spread 50 keys")
	l.apply(l.plan(triage.Hold, "keys", key(1)), applied, "Extended 1 key")
	l.apply(l.plan(triage.Warm, "keys", key(60)), triage.Failed, "maxmemory", "Filled 0 keys")
	l.apply(l.plan(triage.Shed), triage.Failed, "maxmemory", "Nothing was changed")
	l.blocked(l.plan(triage.Bloom, "pattern", "product:*"), "maxmemory")
	same(t, "keys", l.redis.DBSize(l.ctx).Val(), 50)
}

// stampedeWrites shows the curer a breakdown of the first key, in which each of the keys was written 40 times.
func (l *lab) stampedeWrites(keys ...string) *triage.Finding {
	l.Config.Caches = nil
	pattern, _ := keyname.Guess(keys[0])
	f := triage.Finding{ID: "f", Kind: triage.Breakdown, Keys: keys[:1]}
	writes, now := &triage.Writes{}, time.Now()
	for _, key := range keys {
		l.redis.SetArgs(l.ctx, key, "v", redis.SetArgs{ExpireAt: now.Add(10 * time.Minute)})
		writes.Top = append(writes.Top, triage.KeyWrites{Key: key, Events: 40, Last: now})
	}
	l.Observe(triage.Frame{
		Sample:  triage.Sample{Detail: &triage.Detail{Writes: writes}},
		Verdict: triage.Verdict{Findings: []triage.Finding{f}, Caches: []string{pattern}},
	})
	return &f
}

func TestHoldTakesASecondKeyOnlyIfItVanishesWithTheFirstAndIsReadWithIt(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} {
		t.Run(policy, func(t *testing.T) {
			l := newLab(t, "--maxmemory-policy", policy, "--lfu-log-factor", "0")
			f := l.stampedeWrites("page:front", "header:front", "lock:front", "stock:7", "checkout:cooldown")
			l.do("EXPIRE stock:7 300")
			stop := l.meanwhile(func() { l.redis.MGet(l.ctx, "page:front", "header:front", "lock:front", "stock:7") })
			plan := l.planFor(f, triage.Hold, "wait", "0s")
			stop()
			same(t, "the keys", field(plan, "keys"), "page:front header:front")
			l.start(plan)
			l.says(plan, "to be judged at")
			l.lives("header:front", 15*time.Minute, 22*time.Minute)
			l.lives("stock:7", 0, 5*time.Minute)
			l.lives("checkout:cooldown", 0, 10*time.Minute)
		})
	}
}

// pageKeys are the two keys of a page in Django's cache_page.
func pageKeys(id int) (page, headers string) {
	url := sha256.Sum256([]byte(strconv.Itoa(id)))
	return fmt.Sprintf(":1:views.decorators.cache.cache_page..GET.%x.d41d8cd98f00b204e9800998ecf8427e.en-us.UTC", url[:16]),
		fmt.Sprintf(":1:views.decorators.cache.cache_header..%x.en-us.UTC", url[:16])
}

func TestHoldTakesBothKeysOfAPageEvenWhileTheyAreAbsent(t *testing.T) {
	l := newLab(t)
	page, headers := pageKeys(1)
	f := l.stampedeWrites(page, headers, "stock:7")
	l.do("FLUSHALL")
	same(t, "the keys", field(l.planFor(f, triage.Hold), "keys"), page+" "+headers)
}

func TestHoldExtendsAShortTTLByTenTimesAtMost(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	written := time.Now()
	seen := triage.Lookup{Key: "rates", Exists: true, LastEvent: written, Expires: written.Add(2 * time.Second)}
	l.Observe(triage.Frame{Sample: triage.Sample{Detail: &triage.Detail{Lookups: []triage.Lookup{seen}}}})
	l.holds(sheet(l.plan(triage.Hold, "keys", "rates")), "Hold rates for 18 s more")

	l.do("SET offers v EX 40")
	l.do("SET menu v EX 3600")
	plan := l.plan(triage.Hold, "keys", "offers menu late", "wait", "5m")
	l.holds(sheet(plan), "ten times", "offers: ", "menu: 60 min left now, 7")
	l.start(plan)
	l.says(plan, "Waiting for the application")
	l.do("SET late v EX 40")
	l.says(plan, "Extended 3 keys")
	l.lives("offers", time.Minute, 440*time.Second)
	l.lives("late", time.Minute, 440*time.Second)
	l.lives("menu", 65*time.Minute, 71*time.Minute)
	l.blocked(l.plan(triage.Hold, "keys", "offers"), "held already")
	l.holds(sheet(l.plan(triage.Hold, "keys", "offers", "by", "1h")), "1 key by 60 min")
}

func TestNoTTLIsLengthenedUnlessItIsKnownToBeACachesOrIsSpeltOut(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	for _, family := range []string{"promo:code:", "voucher:"} {
		l.do("FLUSHALL")
		for id := range 30 {
			l.redis.Set(l.ctx, fmt.Sprint(family, id), "x", 10*time.Minute)
		}
		own := family + "*"
		wave := &triage.Finding{Kind: triage.ExpiryWave, Families: []string{own}, Wave: &triage.Cohort{Family: own, From: time.Now(), To: time.Now().Add(time.Hour)}}
		stampede := &triage.Finding{Kind: triage.Breakdown, Keys: []string{family + "7"}}
		plans := func() []triage.Plan {
			return []triage.Plan{
				l.plan(triage.Jitter, "pattern", "*"), l.plan(triage.Jitter, "pattern", family[:2]+"*"),
				l.planFor(wave, triage.Jitter), l.planFor(stampede, triage.Hold),
			}
		}
		for _, plan := range plans() {
			l.blocked(plan, "not known to be a cache")
		}
		l.blocked(l.planFor(stampede, triage.Hold, "top", "1"), "only from")

		allowed := []triage.Plan{
			l.plan(triage.Jitter, "pattern", own), l.plan(triage.Jitter, "pattern", "*", "shape", own), l.plan(triage.Hold, "keys", family+"7"),
		}
		learned := &triage.Detail{Patterns: keyname.Set{{Glob: own, Stars: "a"}}}
		l.Observe(triage.Frame{Sample: triage.Sample{Detail: learned}, Verdict: triage.Verdict{Caches: []string{own}}})
		for _, plan := range append(allowed, plans()...) {
			same(t, "what blocks "+own, english.Msg(plan.Blocked), "")
		}
	}
}

func TestAGuardedNameIsRefusedThoughSpeltOut(t *testing.T) {
	l := newLab(t)
	for id := range 30 {
		l.redis.Set(l.ctx, fmt.Sprint("apiLimit:", id), "x", 10*time.Minute)
	}
	l.blocked(l.plan(triage.Jitter, "pattern", "apiLimit:*"), "allow-guarded")
	l.do("SET password_reset:7 x EX 600")
	l.blocked(l.plan(triage.Jitter, "pattern", "password_reset:*"), "allow-guarded")
	l.blocked(l.plan(triage.Hold, "keys", "product:1 apiLimit:7"), "apiLimit:7", "allow-guarded")
	l.apply(l.plan(triage.Jitter, "pattern", "apiLimit:*", "allow-guarded", Yes), applied, "Spread 30 keys")
	l.apply(l.plan(triage.Hold, "keys", "apiLimit:7", "wait", "0s", "allow-guarded", Yes), applied, "Extended 1 key")
}

func TestANumberIsTakenForACounterUnlessItIsKnownToBeACaches(t *testing.T) {
	l := newLab(t)
	l.do("ACL SETUSER cachetriage -get") // The least grant is enough to see it.
	for id := range 30 {
		l.redis.Set(l.ctx, fmt.Sprint("hits:", id), id, 10*time.Minute)
		l.redis.Set(l.ctx, key(id), id, 10*time.Minute)
	}
	l.blocked(l.plan(triage.Jitter, "pattern", "hits:*"), "only a number", "allow-guarded")
	l.blocked(l.plan(triage.Hold, "keys", "product:1 hits:7"), "hits:7", "only a number")
	for _, plan := range []triage.Plan{
		l.plan(triage.Jitter, "pattern", "hits:*", "allow-guarded", Yes), l.plan(triage.Hold, "keys", "hits:7", "allow-guarded", Yes),
		l.plan(triage.Jitter, "pattern", "product:*"), l.plan(triage.Hold, "keys", key(1)),
	} {
		same(t, "what blocks it", english.Msg(plan.Blocked), "")
	}
}

func TestNoTTLIsLengthenedWhereMarkersCannotBeSeen(t *testing.T) {
	l := newLab(t)
	l.cache(1, 30, 10*time.Minute)
	l.do("ACL SETUSER cachetriage -get -getrange")
	l.blocked(l.plan(triage.Jitter, "pattern", "product:*"), "ACL SETUSER cachetriage +getrange")
	l.blocked(l.plan(triage.Hold, "keys", key(1)), "no-markers")
	l.apply(l.plan(triage.Jitter, "pattern", "product:*", "no-markers", Yes), applied, "Spread 30 keys")
}

func TestTheMarkersOfThePrintedFixesAreNotLengthened(t *testing.T) {
	l := newLab(t)
	for _, marker := range []string{"\x80\x05N.", "b:0;", "__absent__"} {
		l.redis.Set(l.ctx, key(1), marker, time.Minute)
		l.blocked(l.plan(triage.Hold, "keys", key(1)), "null marker")
	}
	l.do("SET product:2:absent shop.Product EX 60")
	l.blocked(l.plan(triage.Hold, "keys", "product:2:absent"), "null marker")
	l.blocked(l.plan(triage.Jitter, "pattern", "product:*:absent"), "null marker")
}

func TestAValueWithItsOwnDeadlineIsNeitherHeldNorJittered(t *testing.T) {
	l := newLab(t)
	l.do("ACL SETUSER cachetriage -get") // The least grant is enough to see it.
	now := time.Now()
	rails := func(expires float64) string {
		return string(binary.LittleEndian.AppendUint64([]byte("\x00\x11\x02"), math.Float64bits(expires))) + "\xff\xff\xff\xffpage"
	}
	for value, carries := range map[string]bool{
		fmt.Sprintf(`{"query":"SELECT 1","time":%d,"duration":600000,"result":"[]"}`, now.UnixMilli()): true,
		fmt.Sprintf(`a:2:{i:0;s:1:"v";i:1;i:%d;}`, now.Unix()+600):                                     true,
		fmt.Sprintf(`{"id":1,"updated":%d,"price":600}`, now.Unix()):                                   false,
		rails(float64(now.Unix() + 300)):                                                               true,
		rails(-1):                                                                                      false,
	} {
		for _, k := range keysOf(1, 30) {
			l.redis.SetArgs(l.ctx, k, value, redis.SetArgs{ExpireAt: now.Add(10 * time.Minute)})
		}
		for _, plan := range []triage.Plan{l.plan(triage.Hold, "keys", key(1)), l.plan(triage.Jitter, "pattern", "product:*")} {
			same(t, fmt.Sprintf("%s of %q", plan.Action, value), strings.Contains(english.Msg(plan.Blocked), "would have no effect"), carries)
		}
	}
}

func TestJitterMovesCompanionsTogetherAndNothingElse(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	const stamps = "app:illuminate:cache:flexible:created:item:"
	due := time.Now().Add(10 * time.Minute).Truncate(time.Second)
	set := func(key string, value any) { l.redis.SetArgs(l.ctx, key, value, redis.SetArgs{ExpireAt: due}) }
	bystanders := []string{"app:stock:", "app:stock:item:"}
	for id := 1; id <= 40; id++ {
		page, headers := pageKeys(id)
		set(page, "<html>")
		set(headers, "[..]")
		set(fmt.Sprint("app:item:", id), "row")
		set(fmt.Sprint(stamps, id), time.Now().Unix())
		for _, family := range bystanders {
			set(fmt.Sprint(family, id), 12)
		}
	}
	for _, pattern := range []string{"app:item:*", ":1:views.decorators.cache.cache_page..GET.*.d41d8cd98f00b204e9800998ecf8427e.en-us.UTC"} {
		plan := l.plan(triage.Jitter, "pattern", pattern, "spread", "10h")
		l.holds(sheet(plan), "companion")
		l.apply(plan, applied, "Spread 40 keys")
	}
	expiry := func(key string) time.Time { return time.Now().Add(l.redis.PTTL(l.ctx, key).Val()) }
	for id := 1; id <= 40; id++ {
		page, headers := pageKeys(id)
		for key, companion := range map[string]string{page: headers, fmt.Sprint("app:item:", id): fmt.Sprint(stamps, id)} {
			if apart := expiry(key).Sub(expiry(companion)).Abs(); apart > 10*time.Second {
				t.Errorf("%s expires %v from its key", companion, apart)
			}
		}
		for _, family := range bystanders {
			l.lives(fmt.Sprint(family, id), 0, 10*time.Minute)
		}
	}
}

func TestAHoldAfterWhichTheStampedeComesAgainHadNoEffect(t *testing.T) {
	l := newLab(t)
	f := triage.Finding{ID: "f", Kind: triage.Breakdown, Keys: []string{key(1)}}
	l.see(calm, f)
	l.cache(1, 1, 5*time.Minute)
	plan := l.planFor(&f, triage.Hold, "wait", "0s")
	l.start(plan)
	l.says(plan, "to be judged at")
	f.ID, f.Until = "again", time.Now().Add(6*time.Minute)
	l.Observe(triage.Frame{Sample: triage.Sample{At: f.Until}, Verdict: triage.Verdict{Findings: []triage.Finding{f}}})
	l.ends(plan, triage.NoEffect, "came again though product:1 was held")
}
