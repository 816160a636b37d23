package audit

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func targetsOf(t *testing.T, redisURL, mysqlURL string) (targets config.Targets) {
	t.Helper()
	if redisURL != "" {
		r, err := conn.ParseRedis(redisURL)
		must(t, err)
		targets.Redis = append(targets.Redis, r)
	}
	if mysqlURL != "" {
		m, err := conn.ParseMySQL(mysqlURL)
		must(t, err)
		targets.MySQL = append(targets.MySQL, m)
	}
	t.Cleanup(targets.Close)
	return targets
}

// run audits real servers through a real monitor.
func run(t *testing.T, cfg *config.Config, targets config.Targets) Report {
	t.Helper()
	m := monitor.New(monitor.Options{Redis: targets.Redis, MySQL: targets.MySQL, HotKeys: true})
	env := Env{Config: cfg, Targets: targets, Frames: m.Subscribe(16).Frames(), Watch: time.Millisecond}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(ctx) })
	defer bedtest.Await(t, "the monitor to end", running.Wait)
	defer stop()
	report, err := Run(ctx, env)
	must(t, err)
	for _, l := range report.Lines {
		if l.Fix.Empty() != (l.Status == Pass) || strings.Contains(say(l), "audit.") {
			t.Errorf("a line lacks its fix or its words: %s", say(l))
		}
	}
	return report
}

// direct is an auditor of real servers that takes them to be up, for the checks that read them by themselves.
func direct(t *testing.T, redisURL, mysqlURL string, families ...config.Cache) *auditor {
	t.Helper()
	a := seeing(triage.Node{Source: triage.Redis, Status: triage.Up}, triage.Node{Source: triage.MySQL, Status: triage.Up})
	a.cfg.Caches, a.servers = families, newServers(targetsOf(t, redisURL, mysqlURL))
	t.Cleanup(a.servers.close)
	return a
}

func seeing(nodes ...triage.Node) *auditor {
	return &auditor{cfg: &config.Config{}, seen: &seen{frame: triage.Frame{Sample: triage.Sample{At: time.Now(), Nodes: nodes}}}}
}

func say(l Line) string {
	return fmt.Sprintf("%s %s: %s %s", l.Check, l.Status, text.Printer{}.Msg(l.Text), text.Printer{}.Msg(l.Fix))
}

// want checks that one of the lines has this status and holds the text.
func want(t *testing.T, lines []Line, status Status, text string) {
	t.Helper()
	var all []string
	for _, l := range lines {
		if all = append(all, say(l)); l.Status == status && strings.Contains(say(l), text) {
			return
		}
	}
	t.Errorf("no line is %s with %q:\n%s", status, text, strings.Join(all, "\n"))
}

func fill(t *testing.T, client redis.UniversalClient, prefix string, n int, value string, ttl func(i int) time.Duration) {
	t.Helper()
	_, err := client.Pipelined(t.Context(), func(pipe redis.Pipeliner) error {
		for i := range n {
			pipe.Set(t.Context(), prefix+strconv.Itoa(i+1), value, ttl(i))
		}
		return nil
	})
	must(t, err)
}

func fixed(ttl time.Duration) func(int) time.Duration { return func(int) time.Duration { return ttl } }
func spread(i int) time.Duration                      { return time.Hour + time.Duration(i)*3*time.Second }

func TestARealSiteWithMistakes(t *testing.T) {
	t.Parallel()
	cache, db := bedtest.Redis(t), bedtest.SharedMariaDB(t)
	client := bedtest.Client(t, cache)
	fill(t, client, "product:", 300, "secret-row", fixed(30*time.Minute))
	fill(t, client, "user:", 300, "secret-row", spread)
	fill(t, client, "page:", 300, "secret-row", fixed(0))
	cfg := &config.Config{Caches: []config.Cache{{Key: "product:{id}", Null: new("secret-gap"), Bloom: "bloom:product"}}}
	changes := func() string {
		return client.InfoMap(t.Context(), "persistence").Item("Persistence", "rdb_changes_since_last_save")
	}
	before := changes()

	r := run(t, cfg, targetsOf(t, cache.URL(), db.URLAs(db.User(t))))
	want(t, r.Lines, Fail, "ttl-spread fail: product:*")
	want(t, r.Lines, Pass, "user:* expires gradually")
	want(t, r.Lines, Warn, "page:*: 100% of about")
	want(t, r.Lines, Pass, "no marker among 300")
	want(t, r.Lines, Fail, "bloom:product is missing")
	want(t, r.Lines, Warn, "noeviction")
	want(t, r.Lines, Warn, "has no limit")
	want(t, r.Lines, Fail, "has no replica")
	want(t, r.Lines, Warn, "GRANT PROCESS ON *.* TO")
	want(t, r.Lines, NotCheckable, "connections not-checkable")
	want(t, r.Lines, NotCheckable, "timeouts")
	if r.Status() != Fail || before == "" || changes() != before {
		t.Errorf("the status is %s, and Redis went from %s changes to %s", r.Status(), before, changes())
	}
	if i := slices.IndexFunc(r.Lines, func(l Line) bool { return strings.Contains(say(l), "secret") }); i >= 0 {
		t.Errorf("a value is shown: %s", say(r.Lines[i]))
	}
}

func TestAServerThatIsNotThere(t *testing.T) {
	t.Parallel()
	cache, db := bedtest.Redis(t), bedtest.SharedMariaDB(t)
	r := run(t, &config.Config{}, targetsOf(t, "", db.URL()))
	want(t, r.Lines, NotCheckable, "Give --redis")
	want(t, r.Lines, Pass, "connections in use")
	if !r.Unseen.Empty() {
		t.Error("a server that was not named counts as unseen")
	}
	cache.Kill()
	if r = run(t, &config.Config{}, targetsOf(t, cache.URL(), "")); r.Status() != NotCheckable {
		t.Errorf("a dead Redis gave %s", r.Status())
	}
}

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Node: testbed.RedisOptions{
		Args: []string{"--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lfu", "--cluster-node-timeout", "60000"}}})
	client := cluster.NewClient()
	defer client.Close()
	fill(t, client, "product:", 300, "row", spread)
	fill(t, client, "product:900", 30, "", fixed(0))
	must(t, client.Set(t.Context(), "bloom:product", bitmap(t, 300, 300), 0).Err())
	cfg := &config.Config{Caches: []config.Cache{{Key: "product:{id}", Null: new(""), Bloom: "bloom:product"}}}
	r := run(t, cfg, targetsOf(t, cluster.URL(), ""))
	want(t, r.Lines, Fail, "30 of 30 markers")
	want(t, r.Lines, Pass, "bloom:product holds about")
	want(t, r.Lines, Warn, "can be evicted under allkeys-lfu")
	want(t, r.Lines, Pass, "eviction-policy pass: All 3 primaries")
	for _, n := range cluster.Primaries {
		want(t, r.Lines, Fail, n.Addr+" has no replica")
	}
}

func TestNullMarkers(t *testing.T) {
	t.Parallel()
	cache := bedtest.Redis(t)
	client := bedtest.Client(t, cache)
	family := config.Cache{Key: "product:{id}", Null: new("__NULL__")}
	check := func(families ...config.Cache) []Line {
		return direct(t, cache.URL(), "", families...).nullMarkers(t.Context())
	}

	want(t, check(), NotCheckable, "[[cache]]")
	want(t, check(config.Cache{Key: family.Key}), Warn, "neither a null marker nor a filter")
	want(t, check(config.Cache{Key: family.Key, Bloom: "b"}), Pass, "relies on its filter")
	want(t, check(family), NotCheckable, "No key of product:*")
	fill(t, client, "product:", 100, "8 bytes.", spread)
	must(t, client.HSet(t.Context(), "product:555", "a", 1).Err())
	must(t, client.Set(t.Context(), "product:1:lock", "__NULL__", 0).Err())
	want(t, check(family), Pass, "no marker among 101")
	fill(t, client, "product:900", 10, "__NULL__", fixed(5*time.Minute))
	want(t, check(family), Pass, "about 10 markers")
	fill(t, client, "product:900", 10, "__NULL__", fixed(time.Hour))
	want(t, check(family), Warn, "markers live up to")
	fill(t, client, "product:900", 300, "__NULL__", fixed(5*time.Minute))
	want(t, check(family), Warn, "about 300 keys, 75% of the family")
	fill(t, client, "product:900", 1, "__NULL__", fixed(0))
	want(t, check(family), Fail, "1 of 300 markers looked at has no TTL")
	want(t, []Line{judgeMarkers("p:*", markerCount{sampled: 2000, markers: 400}, 10e6)}, Fail, "about 2,000,000 keys")

	must(t, client.Do(t.Context(), "ACL", "SETUSER", "mon", "on", ">pw", "~*", "+info", "+scan").Err())
	limited := func() []Line { return direct(t, "redis://mon:pw@"+cache.Addr, "", family).nullMarkers(t.Context()) }
	lines := limited()
	want(t, lines, NotCheckable, "ACL SETUSER mon")
	applyACL(t, client, lines[0])
	want(t, limited(), Fail, "no TTL")
}

// applyACL runs a line's fix as it is printed.
func applyACL(t *testing.T, admin *redis.Client, l Line) {
	t.Helper()
	var args []any
	for word := range strings.FieldsSeq(l.Fix.Args[0].S) {
		args = append(args, word)
	}
	must(t, admin.Do(t.Context(), args...).Err())
}

// bitmap is a filter sized for so many ids at 1%, that holds the ids from 1 to held.
func bitmap(t *testing.T, sized uint64, held int) []byte {
	t.Helper()
	bloom, err := recipes.SizeBloom(sized, 0.01)
	must(t, err)
	bloom.Ready = true
	stored := bloom.Empty()
	for id := range held {
		bloom.Add(stored, []byte(strconv.Itoa(id+1)))
	}
	return stored
}

func products(t *testing.T, n int) *bedtest.Database {
	t.Helper()
	db := bedtest.SharedMariaDB(t)
	db.Exec(t, "CREATE TABLE products (id INT PRIMARY KEY)", fmt.Sprint("INSERT INTO products SELECT seq FROM seq_1_to_", n))
	return db
}

var filtered = config.Cache{Key: "product:{id}", Bloom: "bloom:product", IDs: "SELECT id FROM products -- all"}

func TestDeletableFilter(t *testing.T) {
	t.Parallel()
	cache, db, ctx := bedtest.Redis(t), products(t, 1000), t.Context()
	client, a := bedtest.Client(t, cache), direct(t, cache.URL(), db.URLAs(db.Watcher(t)), filtered)
	bloom, err := recipes.SizeDeletableBloom(1000, 0.01)
	must(t, err)
	bloom.Ready = true
	must(t, client.Set(ctx, filtered.Bloom, bloom.Empty(), 0).Err())
	add := func(from, to int) {
		for id := from; id <= to; id++ {
			must(t, client.Eval(ctx, recipes.BloomAddLua, []string{filtered.Bloom}, id).Err())
		}
	}
	add(1, 600) // as bits
	want(t, a.filters(ctx), Warn, "ignores removes")
	must(t, client.SetRange(ctx, filtered.Bloom, recipes.DeletableStateOffset, "2").Err())
	add(601, 1000) // as counters
	lines := a.filters(ctx)
	want(t, lines, Pass, "holds about 1,000 ids")
	want(t, lines, Pass, "holds the table's 500 highest")
	must(t, client.Eval(ctx, recipes.BloomRemoveLua, []string{filtered.Bloom}, 1000).Err())
	want(t, a.filters(ctx), Fail, "such as 1000")
}

func TestBitmapFilter(t *testing.T) {
	t.Parallel()
	cache, db, ctx := bedtest.Redis(t), products(t, 1000), t.Context()
	client, a := bedtest.Client(t, cache), direct(t, cache.URL(), db.URLAs(db.Watcher(t)), filtered)
	with := func(stored []byte, ttl time.Duration) []Line {
		must(t, client.Set(ctx, filtered.Bloom, stored, ttl).Err())
		return a.filters(ctx)
	}
	want(t, direct(t, cache.URL(), "").filters(ctx), NotCheckable, "names no filter")
	want(t, a.filters(ctx), Fail, "is missing")
	good := with(bitmap(t, 1000, 1000), 0)
	for _, text := range []string{"holds about", "neither expire nor be evicted", "holds the table's 500 highest"} {
		want(t, good, Pass, text)
	}
	want(t, with(bitmap(t, 2_000_000, 1000), 0), Pass, "lets 0% of absent")
	want(t, with(bitmap(t, 700, 1000), 0), Warn, "overfull")
	want(t, with(bitmap(t, 100, 1000), 0), Fail, "overfull")
	want(t, with(bitmap(t, 1000, 1000), time.Hour), Fail, "PERSIST bloom:product")
	want(t, with(bitmap(t, 10_000, 990), 0), Fail, "lacks 10 of the 500 highest ids, such as 1000")
	off := bitmap(t, 1000, 1000)
	off[recipes.BloomReadyOffset] = '0'
	want(t, with(off, 0), Fail, "switched off")
	want(t, with([]byte("another library's bits"), 0), NotCheckable, "not a filter that cachetriage built")

	a.cfg.Caches[0].IDs = ""
	want(t, with(bitmap(t, 1000, 1000), 0), NotCheckable, "cannot be compared")
	a.cfg.Caches[0].IDs = "SELECT id FROM nowhere"
	want(t, a.filters(ctx), NotCheckable, "nowhere")

	must(t, client.Do(ctx, "ACL", "SETUSER", "mon", "on", ">pw", "~*", "+info", "+pttl", "+type").Err())
	limited := func() []Line { return direct(t, "redis://mon:pw@"+cache.Addr, db.URL(), filtered).filters(ctx) }
	applyACL(t, client, limited()[0])
	want(t, limited(), Pass, "500 highest")

	must(t, client.Del(ctx, filtered.Bloom).Err())
	must(t, client.SAdd(ctx, filtered.Bloom, 1).Err())
	want(t, a.filters(ctx), Fail, "is a set")
}

func TestModuleFilterOnKvrocks(t *testing.T) {
	t.Parallel()
	cache, db, ctx := bedtest.Kvrocks(t), products(t, 100), t.Context()
	client, a := bedtest.Client(t, cache), direct(t, cache.URL(), db.URL(), filtered)
	with := func(held int, reserve ...any) []Line {
		must(t, client.Del(ctx, filtered.Bloom).Err())
		must(t, client.Do(ctx, append([]any{"BF.RESERVE", filtered.Bloom, 0.0001}, reserve...)...).Err())
		for id := range held {
			_ = client.Do(ctx, "BF.ADD", filtered.Bloom, id+1).Err() // A full one refuses.
		}
		return a.filters(ctx)
	}
	good := with(100, 1000)
	want(t, good, Pass, "holds 100 ids and has room for 1,000")
	want(t, good, Pass, "100 highest")
	want(t, with(100, 105), Warn, "all but overfull")
	want(t, with(100, 20), Warn, "layers")
	full := with(100, 50, "NONSCALING")
	want(t, full, Fail, "overfull")
	want(t, full, Fail, "behind its table")
}

func TestThePrintedRedisGrantIsEnough(t *testing.T) {
	t.Parallel()
	cache, ctx := bedtest.Redis(t), t.Context()
	admin := bedtest.Client(t, cache)
	want(t, []Line{direct(t, cache.URL(), "").redisGrants(ctx)}, Pass, "user default")
	must(t, admin.Do(ctx, "ACL", "SETUSER", "mon", "on", ">pw", "~*", "+info").Err())
	a := direct(t, "redis://mon:pw@"+cache.Addr, "")
	line := a.redisGrants(ctx)
	want(t, []Line{line}, Warn, "+eval")
	applyACL(t, admin, line)
	want(t, []Line{a.redisGrants(ctx)}, Pass, "user mon")
	must(t, admin.Do(ctx, "ACL", "SETUSER", "mon", "-unlink").Err())
	want(t, []Line{a.redisGrants(ctx)}, Warn, "ACL SETUSER mon ~* +unlink")
	a.cfg.ReadOnly = true
	want(t, a.cureGrants(ctx), Pass, "--read-only")
}

func TestThePrintedMySQLGrantsAreEnough(t *testing.T) {
	t.Parallel()
	bedtest.EachFlavor(t, func(t *testing.T, db *bedtest.Database) {
		db.Exec(t, "CREATE TABLE products (id INT PRIMARY KEY)")
		url := db.URLAs(db.User(t, "PROCESS ON *.*"))
		family := config.Cache{Key: "product:{id}", Query: "SELECT id FROM products WHERE id = ?"}
		lines := direct(t, "", url, family).mysqlGrants(t.Context())
		want(t, lines, Warn, "GRANT CONNECTION")
		want(t, lines, Warn, "GRANT SELECT ON")
		for _, l := range lines {
			db.Exec(t, l.Fix.Args[0].S)
		}
		want(t, direct(t, "", url, family).mysqlGrants(t.Context()), Pass, "may kill")
		want(t, direct(t, "", db.URL(), family).mysqlGrants(t.Context()), Pass, "may kill")
	})
}
