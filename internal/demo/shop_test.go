package demo_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/demotest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

type fixture struct {
	*demo.Shop
	t     *testing.T
	redis *redis.Client
	db    *bedtest.Database
}

func openOn(t *testing.T, db *bedtest.Database, opts demo.Options) fixture {
	t.Helper()
	server := bedtest.Redis(t)
	opts.Products = 500
	return fixture{demotest.Open(t, server, db, opts), t, bedtest.Client(t, server), db}
}

func open(t *testing.T, opts demo.Options) fixture {
	t.Helper()
	t.Parallel()
	return openOn(t, bedtest.SharedMariaDB(t), opts)
}

func (f fixture) get(id string) (int, string) {
	req, _ := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.ProductURL(id), nil)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		f.t.Error(err)
		return 0, ""
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body)
}

// readsFor returns how often MySQL was asked while the pages were fetched in turn.
func (f fixture) readsFor(ids ...string) int64 {
	before := f.Stats().DBReads
	for _, id := range ids {
		f.get(id)
	}
	return f.Stats().DBReads - before
}

func (f fixture) cached(key string) bool { return f.redis.Exists(f.t.Context(), key).Val() == 1 }

// sleepers returns the connections that run one of the shop's slow statements, the oldest first.
func (f fixture) sleepers() []int64 {
	rows, err := f.db.DB.QueryContext(f.t.Context(),
		"SELECT ID FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE = 'User sleep' AND TIME >= 1 ORDER BY TIME DESC")
	if err != nil {
		f.t.Fatal(err)
	}
	defer rows.Close()
	var ids []int64
	for rows.Next() {
		var id int64
		if err := rows.Scan(&id); err != nil {
			f.t.Fatal(err)
		}
		ids = append(ids, id)
	}
	if err := rows.Err(); err != nil {
		f.t.Fatal(err)
	}
	return ids
}

func TestAMissIsFilledAndAnAbsentRowIsNot(t *testing.T) {
	t.Parallel()
	bedtest.EachFlavor(t, func(t *testing.T, db *bedtest.Database) {
		f := openOn(t, db, demo.Options{Prepared: true})
		const want = `{"id":7,"name":"Kettle 7","price":458}`
		if got := f.redis.GetDel(t.Context(), "product:7").Val(); got != want {
			t.Errorf("stocked %s, want %s", got, want)
		}
		if status, body := f.get("7"); status != http.StatusOK || body != want {
			t.Errorf("got %d %s, want %s", status, body, want)
		}
		if n := f.readsFor("7", demo.HotID); n != 0 {
			t.Errorf("cached products cost %d reads", n)
		}
		if status, _ := f.get("99999"); status != http.StatusNotFound || f.cached("product:99999") {
			t.Errorf("an absent product gave %d, or was cached", status)
		}
	})
}

func TestWhatStopsAbsentIDs(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		opts   demo.Options
		marker bool
		want   int64
	}{
		"nothing":             {want: 3},
		"validation":          {opts: demo.Options{Protect: demo.Protections{Validate: true}}},
		"its own filter":      {opts: demo.Options{Protect: demo.Protections{Filter: true}}},
		"its own markers":     {opts: demo.Options{Protect: demo.Protections{Null: true}}, want: 1},
		"a marker, honoured":  {opts: demo.Options{Honour: demo.HonourAll()}, marker: true},
		"a marker, ignored":   {marker: true, want: 3},
		"a filter never made": {opts: demo.Options{Honour: demo.HonourAll()}, want: 3},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, c.opts)
			if c.marker {
				f.redis.Set(t.Context(), "product:5000000", demo.NullMarker, time.Hour)
			}
			if got := f.readsFor("5000000", "5000000", "5000000"); got != c.want {
				t.Errorf("three requests cost %d reads, want %d", got, c.want)
			}
			if status, _ := f.get("5000000"); status != http.StatusNotFound {
				t.Errorf("status %d, want 404", status)
			}
		})
	}
}

func TestWhatStopsAStampede(t *testing.T) {
	t.Parallel()
	for name, on := range map[string]demo.Protections{"nothing": {}, "lock": {Lock: true}, "singleflight": {Singleflight: true}} {
		t.Run(name, func(t *testing.T) {
			f := open(t, demo.Options{Rebuild: time.Second, Protect: on})
			f.redis.Del(t.Context(), demo.HotKey)
			var crowd sync.WaitGroup
			for range 8 {
				crowd.Go(func() { f.get(demo.HotID) })
			}
			bedtest.Await(t, "every request", crowd.Wait)
			if reads := f.Stats().DBReads; (reads == 1) != (name != "nothing") || !f.cached(demo.HotKey) {
				t.Errorf("%d reads; cached: %v", reads, f.cached(demo.HotKey))
			}
		})
	}
}

func TestTheDegradeFlagShedsMisses(t *testing.T) {
	f := open(t, demo.Options{Honour: demo.HonourAll()})
	f.redis.Set(t.Context(), demo.ShedKey, demo.ShedValue, time.Hour)
	bedtest.Eventually(t, "a fallback page", func() bool {
		f.readsFor("99999", "99999", "99999", "99999", "99999", "99999")
		return f.Stats().Fallbacks > 0
	})
	if _, body := f.get("7"); !strings.Contains(body, "Kettle") {
		t.Errorf("a cached product was shed: %s", body)
	}
}

func TestTheStarvedBreakdownEnds(t *testing.T) {
	t.Parallel()
	for name, cure := range map[string]func(f fixture){
		"when the key is warmed": func(f fixture) { f.redis.Set(f.t.Context(), demo.HotKey, "{}", time.Hour) },
		"when it is stopped":     func(f fixture) { demotest.Stop(f.t, f.Shop, demo.Breakdown) },
		"when the pile-up is killed": func(f fixture) {
			for _, id := range f.sleepers()[2:] {
				_, _ = f.db.DB.ExecContext(f.t.Context(), "KILL QUERY ?", id)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bedtest.EachFlavor(t, func(t *testing.T, db *bedtest.Database) {
				f := openOn(t, db, demo.Options{Rate: 30, HotShare: 0.9, Pool: 15, Protect: demo.Protections{Null: true}})
				demotest.Start(t, f.Shop, demo.Breakdown)
				bedtest.Eventually(t, "a pile-up", func() bool { return len(f.sleepers()) >= 12 })
				if f.cached(demo.HotKey) {
					t.Fatal("a starved rebuild filled the key")
				}
				cure(f)
				bedtest.Eventually(t, "recovery", func() bool { return f.cached(demo.HotKey) && len(f.sleepers()) == 0 })
				if n := f.Stats().NotFound; n != 0 {
					t.Errorf("%d killed reads were taken for an absent row", n)
				}
			})
		})
	}
}

func TestEachScenarioBreaksSomethingAndMendsIt(t *testing.T) {
	t.Parallel()
	keys := func(f fixture) int64 { return f.redis.DBSize(f.t.Context()).Val() }
	hotTTL := func(f fixture) time.Duration { return f.redis.PTTL(f.t.Context(), demo.HotKey).Val() }
	attacked := func(f fixture) bool { return f.Stats().NotFound > 20 }
	piled := func(f fixture) bool { return len(f.sleepers()) >= 8 }
	emptied := func(f fixture) bool { return keys(f) < 300 }
	signs := map[demo.Scenario]func(fixture) bool{
		demo.Penetration: attacked, demo.PenetrationFew: attacked,
		demo.Breakdown: piled, demo.SlowQuery: piled,
		demo.MassExpiry: emptied, demo.Flush: emptied,
		demo.BreakdownRecurring: func(f fixture) bool { return hotTTL(f) > time.Second && hotTTL(f) < 5*time.Second },
		demo.RedisDown:          func(f fixture) bool { return f.redis.Ping(f.t.Context()).Err() != nil },
		demo.OrdinaryDay:        func(f fixture) bool { return len(f.redis.Keys(f.t.Context(), "menu:v1:*").Val()) > 0 },
		demo.Textbook:           func(f fixture) bool { return attacked(f) && piled(f) },
	}
	for _, name := range demo.Scenarios() {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			f := openOn(t, bedtest.Shared(t, testbed.FlavorMariaDB), demo.Options{Rate: 30, HotShare: 0.7, Pool: 15, Notice: time.Second})
			demotest.Start(t, f.Shop, name)
			bedtest.Eventually(t, "the fault", func() bool { return signs[name](f) })
			demotest.Stop(t, f.Shop, name)
			bedtest.Eventually(t, "recovery", func() bool { return keys(f) > 400 && hotTTL(f) > time.Minute && len(f.sleepers()) == 0 })
		})
	}
}

func TestTheShopRunsOnAClusterAndBehindSentinels(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(t *testing.T) *redis.UniversalOptions{
		"cluster": func(t *testing.T) *redis.UniversalOptions {
			cluster := bedtest.Cluster(t, testbed.ClusterOptions{})
			return &redis.UniversalOptions{Addrs: []string{cluster.Primaries[0].Addr}, IsClusterMode: true}
		},
		"sentinels": func(t *testing.T) *redis.UniversalOptions {
			return &redis.UniversalOptions{Addrs: bedtest.Sentinel(t, testbed.SentinelOptions{}).Addrs(), MasterName: testbed.SentinelName}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := fixture{t: t, Shop: demotest.Open(t, nil, bedtest.SharedMariaDB(t), demo.Options{Redis: start(t), Products: 50})}
			ids := []string{"1", "2", "3", "4", "5", "6", "7", "8"}
			stocked := f.readsFor(ids...)
			demotest.Start(t, f.Shop, demo.Flush)
			if flushed, refilled := f.readsFor(ids...), f.readsFor(ids...); stocked != 0 || flushed != 8 || refilled != 0 {
				t.Errorf("reads: %d stocked, %d flushed, %d refilled; want 0, 8, 0", stocked, flushed, refilled)
			}
		})
	}
}
