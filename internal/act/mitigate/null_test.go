package mitigate

import (
	"context"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestNullMarksOnlyIDsThatAreAbsent(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.cache(1, 3, time.Hour)
		l.do("SET product:7002 theirs EX 600")
		plan := l.plan(triage.Null, "keys", "product:7000 product:7001 product:7002 product:-1 product:20 product:020 product:101 product:200")
		l.holds(sheet(plan), "row exists: product:20, product:020", "the next rows: product:101, product:200")
		l.tap.before(placing, func() {
			l.insert(7001, 7001)
			l.do("DEL product:7001")
		})
		l.apply(plan, applied, "Wrote 2 markers", "1 already cached", "1 left out as the row exists now")
		same(t, "the marker", l.value(key(7000)), marker)
		same(t, "the application's value", l.value(key(7002)), "theirs")
		l.lives(key(-1), time.Second, time.Minute)
		for _, k := range []string{key(7001), key(20), "product:020", key(101)} {
			l.absent(k)
		}
		l.blocked(l.plan(triage.Null, "keys", key(20)), "row exists")
	})
}

func TestNullHidesNoRowThatIsBeingInserted(t *testing.T) {
	l := newLab(t)
	plan := l.plan(triage.Null, "keys", JoinKeys(keysOf(5000, 5299)))
	id := 5000
	stop := l.meanwhile(func() {
		l.insert(id, id)
		l.redis.Del(context.Background(), key(id))
		id += 3
	})
	l.apply(plan, applied)
	stop()
	same(t, "rows with a key", l.noneStale(), 0)
	same(t, "a marker", l.value(key(5299)), marker)
}

func TestNullRefusals(t *testing.T) {
	l := newLab(t)
	const wrongColumn = "SELECT id FROM products WHERE price = ?"
	l.blocked(l.plan(triage.Null, "keys", key(7), "query", wrongColumn), "0 of 0 live keys", "set unverified")
	l.holds(sheet(l.plan(triage.Null, "keys", key(7), "query", wrongColumn, "unverified", Yes)), "Writes 1 marker")
	l.cache(1, 1, time.Hour)
	l.blocked(l.plan(triage.Null, "keys", key(7), "query", wrongColumn), "set unverified")
	l.cache(1, 5, time.Hour)
	l.cache(100, 100, time.Hour) // Its id is a price too.
	l.blocked(l.plan(triage.Null, "keys", JoinKeys(keysOf(5000, 5000+cure.MaxKeys))), "the cap is 1,000")
	l.blocked(l.plan(triage.Null, "keys", key(7000), "ttl", "1h"), "to 10m")
	l.blocked(l.plan(triage.Null, "keys", "user:7000"), "no marker is configured")
	l.blocked(l.plan(triage.Null, "keys", key(7000), "query", "SELECT id FROM products WHERE price = ?"), "wrong table or column")
	l.blocked(l.planFor(&triage.Finding{Variant: triage.RandomIDs}, triage.Null, "keys", key(7000)), "never repeat")

	// A check that fails is not an absent row.
	plan := l.plan(triage.Null, "keys", key(7000))
	l.exec("RENAME TABLE products TO gone")
	l.apply(plan, triage.Failed, "Wrote 0 markers")
	l.absent(key(7000))

	l.do("HSET product:6 id 6")
	l.blocked(l.plan(triage.Null, "keys", key(7000)), "WRONGTYPE")
	l.Config.Caches[0].Null = nil
	l.blocked(l.plan(triage.Null, "keys", key(7000)), "no marker is configured")
}
