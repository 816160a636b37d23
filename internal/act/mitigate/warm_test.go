package mitigate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestWarmFillsOnlyWhatIsMissing(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.cache(1, 8, time.Hour)
		plan := l.plan(triage.Warm, "keys", "product:8 product:20 product:21 product:9999")
		l.holds(sheet(plan), "3 of 4 keys are missing", "cached value for 8 of 8", productQuery, "deletes keys before it commits")
		l.absent(key(20))

		l.tap.before(placing, func() { l.do("SET product:21 newer EX 600") })
		l.apply(plan, applied, "Filled 1 key", "2 already cached", "1 without exactly one row")
		same(t, "the value", l.value(key(20)), row(20, 100))
		same(t, "the application's value", l.value(key(21)), "newer")
		l.lives(key(20), 28*time.Minute, 33*time.Minute)
		l.lives(key(21), time.Minute, 10*time.Minute)
		l.lives(key(8), 50*time.Minute, time.Hour)
		l.absent(key(9999))
		same(t, "the events", fmt.Sprint(l.eventKinds()), "[cure proof]")
		same(t, "a plan is applied once", l.Apply(plan.ID) != nil, true)
	})
}

func TestWarmNeverKeepsARowThatChanged(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.cache(1, 3, time.Hour)
		for id, moment := range map[int]string{20: placing, 21: keeping} {
			l.tap.before(moment, func() {
				l.exec("UPDATE products SET price = 555 WHERE id = ?", id)
				l.do("DEL " + key(id))
			})
			l.apply(l.plan(triage.Warm, "keys", key(id)), applied, "Filled 1 key")
			same(t, "the value", l.value(key(id)), row(id, 555))
		}
		l.tap.before(placing, func() { l.exec("DELETE FROM products WHERE id = 22") })
		l.apply(l.plan(triage.Warm, "keys", key(22)), triage.Failed, "no key could be filled")
		l.absent(key(22))
	})
}

func TestTwoOperatorsWarmAFamilyThatIsBeingEdited(t *testing.T) {
	l := newLab(t)
	l.insert(products+1, 400)
	l.cache(1, 5, time.Hour)
	other := l.colleague()
	ours, theirs := l.plan(triage.Warm, "all", "product:*", "busy", "1000"), other.plan(triage.Warm, "all", "product:{id}", "busy", "1000")
	l.holds(sheet(ours), "400 ids")
	stop := l.editing(6, 100)
	l.start(ours)
	other.apply(theirs, "")
	l.ends(ours, "")
	stop()
	if cached := l.noneStale(); cached < 305 {
		t.Errorf("%d keys are cached, and 305 were never edited", cached)
	}
	seconds := map[time.Duration]bool{}
	for _, k := range keysOf(101, 400) {
		l.lives(k, 27*time.Minute, 33*time.Minute)
		seconds[l.redis.TTL(l.ctx, k).Val()] = true
	}
	if len(seconds) < 100 {
		t.Errorf("300 keys expire in only %d different seconds", len(seconds))
	}
}

func TestWarmCutOffLeavesOnlyAShortTTL(t *testing.T) {
	l := newLab(t)
	l.cache(1, 3, time.Hour)
	l.tap.before(keeping, func() { l.do("CLIENT KILL USER cachetriage") })
	l.apply(l.plan(triage.Warm, "keys", key(20)), triage.Failed, "unknown", "Filled 0 keys")
	l.lives(key(20), -2, 30*time.Second)
	same(t, "the key lacks a TTL", l.redis.PTTL(l.ctx, key(20)).Val() == -1, false)
}

func TestWarmTakesBackWhatItCouldNotReadAgain(t *testing.T) {
	l := newLab(t)
	l.cache(1, 3, time.Hour)
	l.tap.before(placing, func() { l.exec("RENAME TABLE products TO gone") })
	l.apply(l.plan(triage.Warm, "keys", key(20)), triage.Failed, "Filled 0 keys")
	l.absent(key(20))
}

func TestWarmNeedsTheIDSpeltAsTheRowSpellsIt(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.cache(1, 3, time.Hour)
		for _, id := range []string{"007", "7abc", "7.0", "+7", "7'OR'1"} {
			l.blocked(l.plan(triage.Warm, "keys", "product:"+id), "not spelt")
		}
		l.exec("INSERT INTO products VALUES (9007199254740992, 'even', 1), (9007199254740993, 'odd', 1)")
		l.apply(l.plan(triage.Warm, "keys", "product:9007199254740993"), applied)
		l.holds(l.value("product:9007199254740993"), `"id":9007199254740993,"name":"odd"`)

		l.asRoot()
		l.db.Exec(t, "CREATE TABLE tags (slug VARCHAR(20), title VARCHAR(20), KEY (slug)) CHARSET utf8mb4",
			"INSERT INTO tags VALUES ('cafe', 'Coffee'), ('7x', 'Seven'), ('twin', 'A'), ('twin', 'B')")
		for query, encoding := range map[string]string{"SELECT slug, title FROM tags WHERE slug = ?": "json", "SELECT title FROM tags WHERE slug = ?": "string"} {
			l.apply(l.plan(triage.Warm, "keys", "tag:cafe tag:CAFE tag:café tag:7 tag:twin", "query", query, "encoding", encoding, "unverified", Yes), applied, "Filled 1 key,")
			same(t, "the keys", fmt.Sprint(l.redis.Keys(l.ctx, "tag:*").Val()), "[tag:cafe]")
			l.do("DEL tag:cafe")
		}
	})
}

func TestWarmWritesOnlyTheFamilysEncoding(t *testing.T) {
	l := newLab(t)
	l.blocked(l.plan(triage.Warm, "keys", key(20)), "no live key", "unverified")
	l.holds(sheet(l.plan(triage.Warm, "keys", key(20), "unverified", Yes)), "Nothing was compared")
	for live, why := range map[string]string{
		"\xac\xed\x00\x05sr\x00\x07Product":                            "Java's serialisation",
		`{"@class":"shop.Product","id":1,"name":"Lamp 1","price":100}`: "@class",
		`{"id":1,"name":"Lamp 1","price":"100"}`:                       "differ in price",
		`{"id":1,"name":"Lamp 1","price":100,"stock":3}`:               "differ in stock",
		`{"id":1,"name":"Lamp 1"}`:                                     "differ in price",
		`{"id":1,"name":"Lamp 1","price":1}`:                           "differ in price",
		`1|Lamp 1|100`:                                                 "does not reproduce",
	} {
		l.redis.Set(l.ctx, key(1), live, time.Hour)
		l.blocked(l.plan(triage.Warm, "keys", key(20), "unverified", Yes), why)
	}
	// Order, spacing, markers and a stale value among many are no other encoding.
	l.cache(2, 5, time.Hour)
	l.redis.Set(l.ctx, key(1), `{ "price": 100.0, "name": "\u004camp 1", "id": 1 }`, time.Hour)
	l.redis.Set(l.ctx, key(6), row(6, 99), time.Hour)
	l.redis.Set(l.ctx, key(7), marker, time.Hour)
	l.holds(sheet(l.plan(triage.Warm, "keys", key(20))), "cached value for 5 of 6")
}

func TestWarmAHashAlwaysWithATTL(t *testing.T) {
	l := newLab(t)
	l.redis.HSet(l.ctx, key(1), "price", 100, "id", 1, "name", "Lamp 1")
	l.blocked(l.plan(triage.Warm, "keys", key(20)), "(hash)")
	l.Config.Caches[0].Encoding = config.EncodingHash
	l.apply(l.plan(triage.Warm, "keys", key(20)), applied)
	same(t, "the hash", fmt.Sprint(l.redis.HGetAll(l.ctx, key(20)).Val()), "map[id:20 name:Lamp 20 price:100]")
	l.lives(key(20), 28*time.Minute, 33*time.Minute)
	l.apply(l.plan(triage.Undo), triage.Worked)
	l.absent(key(20))

	plan := l.plan(triage.Warm, "keys", key(21))
	l.do("ACL SETUSER cachetriage -pexpireat")
	l.apply(plan, triage.Failed, "+pexpireat")
	l.absent(key(21))
}

func TestARecipeOnlyReads(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.asRoot()
		for _, query := range []string{
			"UPDATE products SET price = 0 WHERE id = ?", productQuery + " FOR UPDATE", productQuery + "; DELETE FROM products",
			productQuery + " INTO OUTFILE 'x'", "SELECT id FROM products", productQuery + " AND price = ?",
		} {
			l.blocked(l.plan(triage.Warm, "keys", key(20), "query", query, "unverified", Yes), "one SELECT")
		}
		l.db.Exec(t, "CREATE TABLE visits (n INT)", "CREATE FUNCTION visit(n INT) RETURNS INT DETERMINISTIC BEGIN INSERT INTO visits VALUES (n); RETURN n; END")
		if plan := l.plan(triage.Warm, "keys", key(20), "query", "SELECT id, visit(id) v FROM products WHERE id = ?", "unverified", Yes); plan.Blocked.Empty() {
			l.apply(plan, triage.Failed, "READ ONLY")
		}
		var visits int
		get(0, l.db.DB.QueryRow("SELECT COUNT(*) FROM visits").Scan(&visits))(t)
		same(t, "rows written", visits, 0)
	})
}

func TestWarmDraftsItsRecipeFromTheFinding(t *testing.T) {
	l := newLab(t)
	l.Config.Caches = nil
	l.cache(1, 5, 20*time.Minute)
	example := "/* trace 9 */ SELECT id, name, price, SLEEP(0) FROM products WHERE id = 20 AND price > 0"
	f := &triage.Finding{Kind: triage.Breakdown, Keys: []string{key(20)}, Queries: []triage.Query{
		{Shape: sqltext.Parse(example).Shape, Example: example, Table: "products", Column: "id"},
	}}
	plan := l.planFor(f, triage.Warm)
	same(t, "the query", field(plan, "query"), productQuery+" AND price > 0")
	same(t, "the family", field(plan, "family"), "product:{id}")
	l.apply(plan, applied)
	same(t, "the value", l.value(key(20)), row(20, 100))
	l.lives(key(20), 15*time.Minute, 22*time.Minute)

	l.blocked(l.plan(triage.Warm, "keys", key(21)), "give the url")
	l.blocked(l.plan(triage.Warm, "keys", "product:1 user:1"), "one family at a time")
}

func TestAQueryThatLacksAConditionOfTheApplicationsIsRefused(t *testing.T) {
	l := newLab(t)
	l.cache(1, 5, time.Hour)
	l.exec("UPDATE products SET price = 0 WHERE id = 21")
	f := findingOn(triage.Breakdown, readOfProduct20+" AND price > 0 ORDER BY name", key(20))
	// The query selects the price, which is not to test it.
	l.blocked(l.planFor(f, triage.Warm, "keys", key(21)), "tests price", "fewer-conditions")
	l.blocked(l.planFor(f, triage.Warm, "keys", key(21), "unverified", Yes), "tests price")
	l.blocked(l.planFor(f, triage.Hold, "keys", key(1), "refresh", "1s"), "tests price")
	l.apply(l.planFor(f, triage.Warm, "keys", key(20)+" "+key(21), "query", productQuery+" AND price > 0"), applied, "Filled 1 key")
	l.absent(key(21))
	l.apply(l.planFor(f, triage.Warm, "keys", key(21), "fewer-conditions", Yes), applied, "Filled 1 key")

	ofAnotherFamily := findingOn(triage.Avalanche, "SELECT name FROM users WHERE id = 7 AND banned = 0")
	l.apply(l.planFor(ofAnotherFamily, triage.Warm, "keys", key(22)), applied, "Filled 1 key")
}

func TestWithNoFindingTheApplicationsConditionsComeFromTheDigestsOnMySQL(t *testing.T) {
	t.Parallel()
	l := labOn(t, bedtest.Shared(t, testbed.FlavorMySQL))
	l.asRoot()
	l.cache(1, 5, time.Hour)
	for range 20 {
		l.exec(readOfProduct20 + " AND price > 0")
	}
	l.exec("SELECT id FROM products WHERE id = 3 AND name = 'typed once, by hand'")
	l.blocked(l.plan(triage.Warm, "keys", key(20)), "tests price")
	l.apply(l.plan(triage.Warm, "keys", key(20), "query", productQuery+" AND price > 0"), applied, "Filled 1 key")
}

func TestJavaAndBinaryKeys(t *testing.T) {
	l := newLab(t)
	java := func(id int) string { return keyname.Wrap(key(id)) }
	l.redis.Set(l.ctx, java(1), row(1, 100), time.Hour)
	l.apply(l.plan(triage.Warm, "keys", JoinKeys([]string{java(20)})), applied)
	pattern, _ := keyname.Guess(java(1))
	l.apply(l.plan(triage.Warm, "all", pattern, "busy", "1000"), applied, "Filled 98 keys")
	same(t, "the value", l.value(java(100)), row(100, 100))
	l.apply(l.plan(triage.Jitter, "pattern", pattern, "to", "40m"), applied, "Spread 99 keys")

	odd := []string{"a b\r\n\x00\xff", `"q`, "商品:7", "[*]"}
	for _, k := range odd {
		l.redis.Set(l.ctx, k, "v", 10*time.Minute)
	}
	l.apply(l.plan(triage.Hold, "keys", JoinKeys(odd)), applied, "Extended 4 keys")
}

func TestWarmAllWaitsForABusyMySQLAndCanBeStopped(t *testing.T) {
	l := newLab(t)
	l.cache(1, 3, time.Hour)
	l.pileUp(2, "SELECT SLEEP(600)")
	plan := l.plan(triage.Warm, "all", "product:*", "busy", "2")
	l.start(plan)
	l.says(plan, "Waiting, since MySQL runs")
	l.Stop()
	l.ends(plan, triage.Stopped, "Nothing was changed")
	same(t, "keys", l.redis.DBSize(l.ctx).Val(), 3)
}

// leave sets maxmemory so that about so many bytes are free below the share at which bulk writes stop.
func (l *lab) leave(bytes int) {
	used, _ := strconv.Atoi(l.server.NewClient().InfoMap(l.ctx, "memory").Item("Memory", "used_memory"))
	l.do(fmt.Sprintf("CONFIG SET maxmemory %.0f", float64(used+bytes)/keyspace.MemoryShare))
}

func TestWarmAllStopsBeforeMaxmemory(t *testing.T) {
	l := newLab(t, "--maxmemory-policy", "allkeys-lru")
	l.cache(1, 3, time.Hour)
	l.do("SETRANGE ballast 20000000 x")
	plan := l.plan(triage.Warm, "all", "product:*", "busy", "1000", "rate", "50", "unverified", Yes, "family", "product:{id}")
	l.holds(sheet(plan), "Adds up to 100/s to MySQL's reads")
	l.leave(100_000)
	l.tap.before(keeping, func() { l.do("SETRANGE more 400000 x") })
	l.apply(plan, triage.Failed, "evict live keys")
	l.holds(l.redis.Info(l.ctx, "stats").Val(), "evicted_keys:0\r")
	l.absent(key(100))
}

func TestCuresRefuseAReplica(t *testing.T) {
	t.Parallel()
	// A server of its own, since these settings are global.
	l := labOn(t, bedtest.NewDatabase(t, bedtest.SQLWith(t, testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, Args: []string{"--server-id=2"}})))
	l.cache(1, 3, time.Hour)
	l.tap.before(placing, func() { l.exec("SET GLOBAL read_only = 1") })
	l.apply(l.plan(triage.Warm, "keys", key(20)), triage.Failed, "read-only or replicating")
	l.absent(key(20))
	l.blocked(l.plan(triage.Bloom, "pattern", "product:*"), "read-only or replicating")

	l.asRoot()
	l.exec("SET GLOBAL read_only = 0")
	l.exec(fmt.Sprintf("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'none'", l.db.Server.Port))
	l.blocked(l.plan(triage.Null, "keys", key(9999)), "read-only or replicating")
}

func TestWarmByURL(t *testing.T) {
	l := newLab(t)
	var requests atomic.Int64
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch page, id, _ := strings.Cut(r.URL.Path[1:], "/"); {
		case r.Method != http.MethodGet || r.Header.Get("X-Key") != "open":
			w.WriteHeader(http.StatusForbidden)
		case page == "moved":
			http.Redirect(w, r, "/product/"+id, http.StatusFound)
		case page == "product" && l.redis.SetNX(l.ctx, "lock:product:"+id, "app", time.Minute).Val():
			l.redis.Set(l.ctx, "product:"+id, "\xac\xed\x00\x05sr", time.Hour)
		}
	}))
	defer app.Close()
	l.Config.Headers = http.Header{"X-Key": {"open"}}
	l.redis.Set(l.ctx, key(1), "\xac\xed\x00\x05sr", time.Hour)

	l.apply(l.plan(triage.Warm, "keys", key(2), "url", app.URL+"/moved/{id}"), triage.Failed, "HTTP 302")
	l.apply(l.plan(triage.Warm, "keys", key(2), "url", app.URL+"/static/{id}"), triage.Failed, "did not fill its key (HTTP 200)")
	same(t, "requests", requests.Load(), 2)
	for _, bad := range []string{"shop/product/2", "ftp://shop/{id}", "http://{id}/product"} {
		l.blocked(l.plan(triage.Warm, "keys", key(2), "url", bad), "{id} only in its path")
	}

	// SQL cannot write this format, so the probe's page is proposed.
	l.Config.Probe = app.URL + "/product/1"
	l.redis.Set(l.ctx, "cachetriage:warming:"+key(3), "another operator", time.Hour)
	plan := l.plan(triage.Warm, "all", "product:*", "rate", "5000", "busy", "1000", "added-reads", "1000000")
	same(t, "the url", field(plan, "url"), app.URL+"/product/{id}")
	l.apply(plan, applied, "Filled 98 keys", "1 already cached", "1 being warmed by another")
	seconds := map[time.Duration]bool{}
	for _, k := range keysOf(4, products) {
		l.lives(k, 55*time.Minute, 66*time.Minute)
		seconds[l.redis.TTL(l.ctx, k).Val()] = true
	}
	same(t, "the TTLs are spread", len(seconds) > 60, true)
	same(t, "locks left", fmt.Sprint(l.redis.Keys(l.ctx, "cachetriage:warming:*").Val()), "[cachetriage:warming:product:3]")

	l.Config.Caches[0].URL = strings.Replace(app.URL, "//", "//me:PASSWORD@", 1) + "/product/{id}"
	same(t, "the url's password is shown", strings.Contains(field(l.plan(triage.Warm, "keys", key(3)), "url"), "PASSWORD"), false)
}
