package drill

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// rebuild is long enough that the callers of a step overlap in it.
const rebuild = 50 * time.Millisecond

func TestEachDrillWithItsProtectionOnAndOff(t *testing.T) {
	t.Parallel()
	for _, pool := range []int{10, 100} {
		t.Run(fmt.Sprint("pool of ", pool), func(t *testing.T) {
			t.Parallel()
			server := bedtest.MariaDB(t)
			for _, c := range []struct {
				name    string
				kind    triage.Kind
				protect demo.Protections
				verdict Verdict
				text    string
			}{
				{"none", triage.Penetration, demo.Protections{Validate: true}, NotProtected, "fix code null"},
				{"markers", triage.Penetration, demo.Protections{Null: true}, Protected, "as with null markers"},
				{"filter", triage.Penetration, demo.Protections{Filter: true}, Protected, "as by a filter"},
				{"none", triage.Breakdown, demo.Protections{}, NotProtected, "fix code lock"},
				{"lock", triage.Breakdown, demo.Protections{Lock: true}, Protected, "Rebuilds per deletion of the key: 1,"},
				{"none", triage.Avalanche, demo.Protections{}, NotProtected, "100% of the keys came back due"},
				{"jitter", triage.Avalanche, demo.Protections{Jitter: true}, Protected, "would still cost"},
			} {
				t.Run(string(c.kind)+" "+c.name, func(t *testing.T) {
					b := newBed(t, server, demo.Options{Pool: pool, Protect: c.protect, Rebuild: rebuild})
					r := b.run(b.quick(c.kind))
					want(t, r, c.verdict, c.text)
					if len(r.Steps) != 2 || r.Steps[1].Concurrency != 25 || r.Steps[1].P99 <= 0 || r.Steps[1].Connected < 2 {
						t.Errorf("steps: %+v", r.Steps)
					}
				})
			}
		})
	}
}

func TestOtherProtections(t *testing.T) {
	t.Parallel()
	server := bedtest.MariaDB(t)
	t.Run("singleflight", func(t *testing.T) {
		b := newBed(t, server, demo.Options{Protect: demo.Protections{Singleflight: true}, Rebuild: rebuild})
		want(t, b.run(b.quick(triage.Breakdown)), Protected)
	})
	t.Run("a breaker holds a wave back", func(t *testing.T) {
		b := newBed(t, server, demo.Options{Protect: demo.Protections{Breaker: true}})
		o := b.quick(triage.Avalanche)
		o.Step, o.Concurrency, o.Count = 3*time.Second, 10, 400
		want(t, b.run(o), Protected, "held the wave back", "not back in Redis yet")
	})
	t.Run("markers do not stop random ids", func(t *testing.T) {
		b := newBed(t, server, demo.Options{Protect: demo.Protections{Null: true}})
		o := b.quick(triage.Penetration)
		o.Random, o.Concurrency = true, 10
		want(t, b.run(o), NotProtected, "Only a filter")
	})
	t.Run("an id check keeps the load from the cache", func(t *testing.T) {
		b := newBed(t, server, demo.Options{Protect: demo.Protections{Validate: true}})
		o := b.quick(triage.Penetration)
		o.FirstID = 1 << 40
		r := b.run(o)
		if want(t, r, CannotTell, "never reached the cache"); len(r.Steps) != 1 {
			t.Errorf("it went on for %d steps", len(r.Steps))
		}
	})
}

// The figure is exact where nothing else reads, although the monitor sends SELECTs of its own to MySQL.
func TestCountsExactlyOnMySQL(t *testing.T) {
	t.Parallel()
	b := newBed(t, bedtest.MySQL(t), demo.Options{Prepared: true, Protect: demo.Protections{Lock: true}, Rebuild: 600 * time.Millisecond})
	r := b.run(b.quick(triage.Breakdown))
	want(t, r, Protected)
}

func TestOtherTraffic(t *testing.T) {
	t.Parallel()
	server := bedtest.MariaDB(t)
	// Visitors whose reads of orders alone outnumber what the limit allows.
	b := newBed(t, server, demo.Options{Rate: 200, Noise: true, Protect: demo.Protections{Filter: true}})
	o := b.quick(triage.Penetration)
	o.Step, o.Calm = time.Second, 2*time.Second
	r := b.run(o)
	if r.Verdict == NotProtected || r.Background == 0 || r.Figure == nil || r.Figure.Margin == 0 {
		t.Errorf("other traffic was put down to the drill: %+v", r)
	}
}

func TestAvalancheLeavesNoWaveAndSparesOtherKeys(t *testing.T) {
	t.Parallel()
	b := newBed(t, bedtest.MariaDB(t), demo.Options{Protect: demo.Protections{Null: true}})
	ctx := t.Context()
	for id := 90_000; id < 90_100; id++ {
		must(t, b.cache.Set(ctx, fmt.Sprint("product:", id), demo.NullMarker, 10*time.Minute).Err())
	}
	must(t, b.cache.Set(ctx, "product:7:lock", "x", time.Hour).Err())
	must(t, b.cache.Persist(ctx, "product:8").Err())
	deadlines := func() map[string]time.Time {
		all := map[string]time.Time{}
		for _, key := range b.cache.Keys(ctx, "*").Val() {
			all[key] = time.UnixMilli(int64(b.cache.PExpireTime(ctx, key).Val() / time.Millisecond))
		}
		return all
	}
	before := deadlines()
	o := b.quick(triage.Avalanche)
	o.Count, o.Step = 1000, 10*time.Second
	o.Concurrency, o.Calm = 10, 500*time.Millisecond
	d := b.prepare(o)
	if slices.Contains(d.Plan.Keys, "product:7:lock") || slices.Contains(d.Plan.Keys, "product:8") || len(d.Plan.Keys) != 400 {
		t.Errorf("the plan has %d keys, or ones that are not its own", len(d.Plan.Keys))
	}
	r, err := d.Run(ctx, nil)
	must(t, err)
	want(t, r, NotProtected)
	after := deadlines()
	for key, was := range before {
		// Reading the clock and writing a deadline take time, of which a loaded machine takes more.
		if now, ok := after[key]; !ok || now.Sub(was).Abs() > 30*time.Second {
			t.Fatalf("%s was due at %v, and is at %v", key, was, now)
		}
	}
}

func TestTopologies(t *testing.T) {
	t.Parallel()
	server := bedtest.MariaDB(t)
	t.Run("cluster", func(t *testing.T) {
		cluster := bedtest.Cluster(t, testbed.ClusterOptions{Node: testbed.RedisOptions{Args: []string{"--cluster-node-timeout", "60000"}}})
		b := newBed(t, server, demo.Options{Rebuild: rebuild, Redis: &redis.UniversalOptions{Addrs: []string{cluster.Primaries[0].Addr}, IsClusterMode: true}})
		b.redisURL = cluster.URL()
		want(t, b.run(b.quick(triage.Breakdown)), NotProtected)
		d := b.prepare(b.quick(triage.Avalanche))
		if !slices.ContainsFunc(d.cohort, func(k key) bool { return k.Node != d.cohort[0].Node }) {
			t.Error("the cohort is of one shard")
		}
		r, err := d.Run(t.Context(), nil)
		must(t, err)
		want(t, r, NotProtected)
	})
	t.Run("sentinel", func(t *testing.T) {
		sentinel := bedtest.Sentinel(t, testbed.SentinelOptions{})
		b := newBed(t, server, demo.Options{Rebuild: rebuild, Protect: demo.Protections{Lock: true},
			Redis: &redis.UniversalOptions{Addrs: sentinel.Addrs(), MasterName: testbed.SentinelName}})
		b.redisURL = sentinel.URL()
		want(t, b.run(b.quick(triage.Breakdown)), Protected)

		d := b.prepare(b.quick(triage.Breakdown))
		must(t, sentinel.Failover(t.Context()))
		bedtest.Eventually(t, "a new primary", func() bool {
			leader, err := sentinel.Leader(t.Context())
			return err == nil && leader != sentinel.Primary
		})
		_, err := d.remove(t.Context(), d.hot)
		wantError(t, err, "changed its role")
	})
}
