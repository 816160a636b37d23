package mitigate

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestHoldRefreshEndsAKeyThatItCannotKeepTrue(t *testing.T) {
	l := newLab(t)
	l.exec("ALTER TABLE products MODIFY price INT NULL")
	l.Config.Caches[0].Encoding = config.EncodingHash
	for id := 1; id <= 4; id++ {
		l.redis.HSet(l.ctx, key(id), "id", id, "name", fmt.Sprint("Lamp ", id), "price", 100)
		l.redis.Expire(l.ctx, key(id), 10*time.Minute)
	}
	plan := l.plan(triage.Hold, "keys", JoinKeys(keysOf(1, 4)), "by", "1h", "refresh", "100ms", "wait", "0s")
	l.start(plan)
	l.says(plan, "refreshed 0 values")
	l.do("SET product:3 " + marker + " EX 600")
	l.exec("DELETE FROM products WHERE id IN (1, 3)")
	l.exec("UPDATE products SET price = NULL WHERE id = 2") // The hash would lose a field.
	l.says(plan, "ended 2 keys")
	l.absent(key(1))
	l.absent(key(2))
	same(t, "the application's marker", l.value(key(3)), marker)
	l.lives(key(4), time.Hour, 2*time.Hour)
}

func TestNoCureLengthensANullMarker(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		configured *string
		marker     string
	}{"configured": {new("gone"), "gone"}, "empty": {new(""), ""}, "not configured": {nil, "null"}} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, "--maxmemory-policy", "allkeys-lfu", "--lfu-log-factor", "0")
			l.Config.Caches[0].Null = c.configured
			mark := func(keys ...string) {
				for _, k := range keys {
					l.redis.Set(l.ctx, k, c.marker, 5*time.Minute)
				}
			}
			l.cache(1, 30, 5*time.Minute)
			markers := keysOf(9000, 9039)
			mark(markers...)
			for range 30 {
				l.redis.MGet(l.ctx, key(7), key(9000), key(9001))
				l.value(key(9000))
			}
			l.apply(l.plan(triage.Hold, "top", "1", "by", "1h", "wait", "0s"), applied, "Extended 1 key")
			l.lives(key(7), time.Hour, 2*time.Hour)
			l.blocked(l.plan(triage.Hold, "keys", key(9002)), "null marker")

			// Rows that are deleted after the plan was made.
			l.tap.before(extending, func() { mark(key(8)) })
			l.apply(l.plan(triage.Hold, "keys", "product:8 product:9", "by", "1h", "wait", "0s"), applied, "Extended 1 key", "1 null marker")
			plan := l.plan(triage.Jitter, "pattern", "product:*", "spread", "1h", "to", "6m")
			l.holds(sheet(plan), "about 27 keys")
			l.tap.before(extending, func() { mark(key(10)) })
			l.apply(plan, applied, "Spread 26 keys")
			for _, k := range append(markers, key(8), key(10)) {
				l.lives(k, 0, 5*time.Minute)
			}

			l.do("ACL SETUSER cachetriage -get -getrange")
			l.holds(sheet(l.plan(triage.Hold, "keys", key(11))), "cannot be told from values", "+getrange")
		})
	}
}

func TestJitterMovesWhatItPlannedOrSaysWhyNot(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	// The shape page:* reads as harmless, and each of its keys as a login.
	for id := range 300 {
		l.redis.Set(l.ctx, fmt.Sprintf("page:%dauth", id), "x", 10*time.Minute)
	}
	l.blocked(l.plan(triage.Jitter, "pattern", "page:*", "spread", "10m"), "reads like a lock")

	l.cache(1, 300, 10*time.Minute)
	plan := l.plan(triage.Jitter, "pattern", "product:*", "spread", "10m")
	l.cache(1, 300, 0)
	l.apply(plan, triage.NoEffect, "300 now without a TTL")
}

func TestBulkWritesStopAtEvictionsWhereTheLimitIsHidden(t *testing.T) {
	l := newLab(t, "--maxmemory-policy", "allkeys-lru")
	l.insert(products+1, 6000)
	l.cache(1, 3, time.Hour)
	for id := range 3000 {
		l.redis.Set(l.ctx, fmt.Sprint("other:", id), strings.Repeat("x", 100), time.Hour)
	}
	l.tap.rewrite("\nmaxmemory:", "\nmax______:")
	l.blocked(l.planBloom(), "does not say how much memory", "may-evict")
	l.blocked(l.plan(triage.Warm, "all", "product:*"), "does not say how much memory", "may-evict")
	plan := l.plan(triage.Warm, "all", "product:*", "busy", "1000", "rate", "20000", "may-evict", Yes)
	l.do("CONFIG SET maxmemory " + bedtest.Client(t, l.server).InfoMap(l.ctx, "memory").Item("Memory", "used_memory"))
	l.apply(plan, triage.Failed, "has begun to evict")
	l.absent(key(1000))
}

func TestACheckOfGrantsThatAProxyRefusesIsSkipped(t *testing.T) {
	l := newLab(t)
	l.tap.rewrite("return lacking\r\n$1\r\n0", "return lacking\r\n$1\r\nx") // An EVAL without a key gets an error.
	plan := l.plan(triage.Shed)
	l.holds(sheet(plan), "could not be checked")
	l.apply(plan, applied)
	same(t, "the flag", l.value(flagKey), "1")
}

func TestARefusedUndoIsAFailureOnKvrocks(t *testing.T) {
	t.Parallel()
	l := kvrocksLab(t, sharedDB(t))
	l.apply(l.planBloom(), applied)
	l.tap.rewrite("BF.MEXISTS", "BF.REFUSED") // Kvrocks has no ACLs.
	l.apply(l.plan(triage.Undo), triage.Failed)
	l.tap.rewrite("", "")
	l.apply(l.plan(triage.Undo), triage.Worked)
	l.filterIsOff()
}

func TestWarmChecksEachFieldWhereItIsNotNull(t *testing.T) {
	l := newLab(t)
	l.exec("ALTER TABLE products ADD sold DATETIME NULL")
	l.Config.Caches[0].Query = "SELECT id, sold FROM products WHERE id = ?"
	sell := func(id int, spelt string, ttl time.Duration) {
		l.exec("UPDATE products SET sold = '2026-01-05 10:00:00' WHERE id = ?", id)
		l.redis.Set(l.ctx, key(id), fmt.Sprintf(`{"id":%d,"sold":%q}`, id, spelt), ttl)
	}
	for id := 1; id <= 12; id++ {
		l.redis.Set(l.ctx, key(id), fmt.Sprintf(`{"id":%d,"sold":null}`, id), time.Hour)
	}
	// No live key shows how the application writes the time, so a row that has one is left out.
	l.exec("UPDATE products SET sold = '2026-01-05 10:00:00' WHERE id = 51")
	plan := l.plan(triage.Warm, "keys", "product:50 product:51")
	l.holds(sheet(plan), "sold is NULL in every key tried")
	l.apply(plan, applied, "Filled 1 key", "1 with a value whose form")
	l.absent(key(51))

	// Whether or not such a key is among the first to be compared.
	for _, ttl := range []time.Duration{2 * time.Hour, time.Minute} {
		sell(1, "2026-01-05T10:00:00Z", ttl)
		l.blocked(l.plan(triage.Warm, "keys", key(51)), "differ in sold")
	}
	sell(1, "2026-01-05 10:00:00", time.Minute)
	l.apply(l.plan(triage.Warm, "keys", key(51)), applied, "Filled 1 key")
}

func TestBloomAsksHowBinaryIDsAreSpelt(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		const hex, uuid = "0123456789abcdef0123456789abcdef", "01234567-89ab-cdef-0123-456789abcdef"
		l.asRoot()
		l.db.Exec(t, "CREATE TABLE users (id BINARY(16) PRIMARY KEY)", "INSERT INTO users VALUES (UNHEX('"+hex+"'))")
		plan := func(fields ...string) triage.Plan {
			return l.plan(triage.Bloom, append(fields, "pattern", "user:*", "ids", "SELECT id FROM users", "every-writer-adds", Yes)...)
		}
		passes := func(id string) bool {
			return l.redis.Eval(l.ctx, recipes.BloomCheckLua, []string{"bloom:user"}, id).Val() == int64(1)
		}
		l.blocked(plan(), "set spelling")
		l.apply(plan("spelling", "hex"), applied)
		same(t, "the id passes in hex", passes(hex), true)

		l.do("SET user:" + uuid + " row EX 600")
		same(t, "the spelling of the live key", field(plan(), "spelling"), "uuid")
		l.apply(plan(), applied)
		same(t, "the id passes as a UUID", passes(uuid), true)
	})
}

func TestARedactedJournalHoldsNoIDAndStillUndoes(t *testing.T) {
	l := newLab(t)
	l.Config.Redact = true
	const phone = 13800138000
	l.insert(phone, phone+2)
	l.cache(1, 60, 30*time.Minute)
	l.apply(l.plan(triage.Warm, "keys", JoinKeys(keysOf(phone, phone+2)), "query", productQuery+" AND id <> 13800138999"), applied, "Filled 3 keys")
	l.redis.Set(l.ctx, key(phone+2), "newer", -1)
	l.apply(l.plan(triage.Undo), triage.Worked, "Took back 2 keys", "1 rewritten or gone")
	same(t, "keys left", l.redis.DBSize(l.ctx).Val(), 61)

	l.apply(l.plan(triage.Hold, "keys", key(phone+2), "by", "1h", "wait", "0s"), applied)
	l.blocked(l.plan(triage.Hold, "keys", key(phone+2), "by", "1h"), "held already")
	for _, path := range l.journal() {
		if data := string(get(os.ReadFile(path))(t)); strings.Contains(data, "13800138") || strings.Contains(data, `"key":`) {
			t.Errorf("the journal names a key or an id: %s", data)
		}
	}
}

func TestGuardedNamesAreLeftAloneUnlessTheyCacheRows(t *testing.T) {
	l := newLab(t)
	for _, name := range []string{"orderLock", "loginFail", "smsOtp", "apiLimit"} {
		for id := range 20 {
			l.redis.Set(l.ctx, fmt.Sprint(name, ":", id), "x", 10*time.Minute)
		}
		wave := &triage.Finding{Kind: triage.ExpiryWave, Wave: &triage.Cohort{Family: name + ":*"}}
		l.blocked(l.planFor(wave, triage.Jitter), "reads like a lock")
		l.holds(sheet(l.plan(triage.Jitter, "pattern", name+":*")), "security bug")
		l.holds(sheet(l.plan(triage.Hold, "keys", name+":7")), "security bug")
	}
	const statement = "SELECT * FROM products WHERE id = 7 LIMIT 1"
	l.redis.Set(l.ctx, statement, "x", 10*time.Minute)
	l.apply(l.plan(triage.Hold, "keys", JoinKeys([]string{statement}), "wait", "0s"), applied, "Extended 1 key")

	l.Config.Caches[0].Key = "apiLimit:{id}"
	l.apply(l.planFor(&triage.Finding{Keys: []string{"apiLimit:7"}}, triage.Hold, "wait", "0s"), applied, "Extended 1 key")
}
