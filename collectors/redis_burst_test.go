package collectors

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// spoiledLinks are the ways in which a watcher stops keeping up.
var spoiledLinks = map[string]func(*testbed.Proxy){
	"slow":   func(p *testbed.Proxy) { p.Delay(32 * time.Millisecond) }, // 1 MB a second
	"frozen": (*testbed.Proxy).Silence,
}

func infoNumber(t testing.TB, c *redis.Client, section, field string) int {
	return must(strconv.Atoi(c.InfoMap(t.Context(), section).Item(section, field)))
}

func leaveFree(t testing.TB, c *redis.Client, bytes int) {
	must(c.ConfigSet(t.Context(), "maxmemory", strconv.Itoa(infoNumber(t, c, "Memory", "used_memory")+bytes)).Result())
}

// rewrite sets the keys prefix0 and up, which takes no more memory the second time. It returns how many writes were refused.
func rewrite(t testing.TB, c *redis.Client, prefix string, keys int) (refused int) {
	const batch = 200
	for from := 0; from < keys; from += batch {
		pipe := c.Pipeline()
		for i := from; i < min(keys, from+batch); i++ {
			pipe.Set(t.Context(), fmt.Sprint(prefix, i), "v", 0)
		}
		replies, _ := pipe.Exec(t.Context())
		for _, reply := range replies {
			if reply.Err() != nil {
				refused++
			}
		}
	}
	return refused
}

func TestABurstCostsNothingWhenTheWatcherCannotKeepUp(t *testing.T) {
	t.Parallel()
	const keys, passes = 400, 15 // 24 MB of events
	longName := strings.Repeat("page:", 800)
	for _, policy := range []string{"allkeys-lru", "noeviction"} {
		for link, spoil := range spoiledLinks {
			t.Run(policy+" "+link, func(t *testing.T) {
				t.Parallel()
				server := bedtest.Redis(t, "--maxmemory-policy", policy, "--notify-keyspace-events", "Emxe")
				c, tunnel := bedtest.Client(t, server), bedtest.Proxy(t, server.Addr)
				rewrite(t, c, longName, keys)
				leaveFree(t, c, 9<<20)
				r := watch(t, tunnel.Addr)
				r.until("leases that have had time to grow", func(triage.Sample) bool {
					return waits(t, c) >= 12
				})
				r.untilListening()
				spoil(tunnel)
				refused := 0
				for range passes {
					refused += rewrite(t, c, longName, keys)
				}
				if evicted := infoNumber(t, c, "Stats", "evicted_keys"); evicted > keys/100 || refused > 0 {
					t.Errorf("%d of %d keys were evicted, and %d writes refused", evicted, keys, refused)
				}
			})
		}
	}
}

func TestWhereMemoryIsShortOnlyKeyEventsRunAndThenNone(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--maxmemory-policy", "allkeys-lru", "--notify-keyspace-events", "Em")
	c := bedtest.Client(t, server)
	leaveFree(t, c, 40<<20)
	r := watch(t, server.URL())
	r.untilHeard(c, "k:1", "k:*")
	r.untilGap(triage.EvidenceKeyWrites, "gap.tracking-windowed-memory")
	r.untilOptional(triage.EvidenceMisses, "keep 64")
	contains(t, r.whyNoCapture(), "too little memory", "keep 128")
	if _, err := WatchKey(t.Context(), must(conn.ParseRedis(server.URL())), server.Addr, "k:1"); err == nil {
		t.Error("one key is watched")
	}

	leaveFree(t, c, 1<<20)
	if gap, _ := r.untilGap(triage.EvidenceKeyWrites, "gap.tracking-memory"); gap.Partial || gap.Remedy.Empty() {
		t.Error(describe(r.last))
	}
	must(c.ConfigSet(t.Context(), "maxmemory", "200mb").Result())
	r.untilMissed(c, "k:2")
	r.until("key events under the cut-off", func(triage.Sample) bool { return clientsShow(t, c, "sub=1") && !r.last.Lacks(triage.EvidenceKeyWrites) })
}

func TestAFullCacheIsHeardForAHundredthOfItsKeys(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--maxmemory-policy", "allkeys-lru")
	c := bedtest.Client(t, server)
	for i := range 200 {
		must(c.SetRange(t.Context(), fmt.Sprint("page:", i), 600<<10, "v").Result())
	}
	leaveFree(t, c, 0)
	r := watch(t, server.URL())
	hammer(t, func() { c.Set(t.Context(), "k:1", "v", 0) })
	r.untilHeard(c, "k:1", "k:*")
	r.untilGap(triage.EvidenceKeyWrites, "gap.tracking-windowed-memory")
}

func TestTheWatchOfOneKeyEndsByItself(t *testing.T) {
	t.Parallel()
	for cause, happen := range map[string]func(*testing.T, *redis.Client, *testbed.Proxy){
		"frozen":          func(_ *testing.T, _ *redis.Client, p *testbed.Proxy) { p.Silence() },
		"short of memory": func(t *testing.T, c *redis.Client, _ *testbed.Proxy) { leaveFree(t, c, 5<<20) },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			server := bedtest.Redis(t)
			c, tunnel := bedtest.Client(t, server), bedtest.Proxy(t, server.Addr)
			w := must(WatchKey(t.Context(), must(conn.ParseRedis(tunnel.Addr)), tunnel.Addr, "goods:1"))
			defer w.Close()
			bedtest.Eventually(t, "a change", func() bool { return c.Set(t.Context(), "goods:1", "v", 0).Err() == nil && w.Changes() > 0 })
			happen(t, c, tunnel)
			bedtest.Eventually(t, "tracking to end", func() bool { return clientsShow(t, c, "tracking_clients:0") })
		})
	}
}

// waits counts the leases that a primary has begun.
func waits(t testing.TB, c *redis.Client) (calls int) {
	_, _ = fmt.Sscanf(c.InfoMap(t.Context(), "commandstats").Item("Commandstats", "cmdstat_wait"), "calls=%d", &calls)
	return calls
}
