package mitigate

import (
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func sharedDB(t *testing.T) *bedtest.Database { return bedtest.Shared(t, testbed.AnyFlavor) }

func TestAWriteThatTimedOutDoesNothingWhenItArrives(t *testing.T) {
	l := newLab(t)
	l.cache(1, 1, 10*time.Minute)
	l.Patience = 100 * time.Millisecond
	plan := l.plan(triage.Hold, "keys", key(1), "by", "1h")
	l.do("CONFIG RESETSTAT")
	l.tap.before(extending, l.server.Freeze)
	l.apply(plan, triage.Failed, "unknown", "safe to run this again")
	l.server.Thaw()
	bedtest.Eventually(t, "the late script to run, once", func() bool {
		return strings.Contains(l.redis.Info(l.ctx, "commandstats").Val(), "cmdstat_eval:calls=1,")
	})
	l.lives(key(1), 0, 10*time.Minute)
}

func TestCuresOnACluster(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Node: testbed.RedisOptions{Args: []string{"--cluster-node-timeout", "60000"}}})
	client := cluster.NewClient()
	defer client.Close()
	for _, node := range cluster.Primaries {
		grant(t, bedtest.Client(t, node), "+cluster|nodes")
	}
	l := labWith(t, sharedDB(t), client, "redis://cachetriage:PASSWORD@"+cluster.Primaries[1].Addr)
	l.cache(1, 30, 10*time.Minute)
	l.apply(l.plan(triage.Jitter, "pattern", "product:*", "spread", "10m"), applied, "Spread 30 keys")
	l.apply(l.plan(triage.Hold, "keys", JoinKeys(keysOf(1, 30))), applied, "Extended 30 keys")
	l.apply(l.plan(triage.Warm, "all", "product:*", "busy", "1000"), applied, "Filled 70 keys")
	same(t, "cached", l.noneStale(), products)
	l.apply(l.plan(triage.Undo), triage.Worked, "Took back 70 keys")
	l.apply(l.plan(triage.Null, "keys", JoinKeys(keysOf(9000, 9009))), applied, "Wrote 10 markers")
	l.apply(l.plan(triage.Shed), applied)
	l.apply(l.planBloom(), applied)
	l.allPass(1, products)

	// The key's slot moves between the plan and its confirmation.
	plan := l.plan(triage.Warm, "keys", key(50))
	slot := conn.Slot(key(50))
	heir := get(bedtest.Client(t, cluster.Primaries[(slot/5462+1)%3]).Do(l.ctx, "cluster", "myid").Text())(t)
	for _, node := range cluster.Primaries {
		get(bedtest.Client(t, node).Do(l.ctx, "cluster", "setslot", slot, "node", heir).Result())(t)
	}
	l.apply(plan, triage.Failed, "no longer the primary")
}

func TestCuresStopAtASentinelFailover(t *testing.T) {
	t.Parallel()
	set := bedtest.Sentinel(t, testbed.SentinelOptions{})
	old := bedtest.Client(t, set.Primary)
	l := labWith(t, sharedDB(t), old, set.URL())
	l.insert(products+1, 5000)
	l.cache(1, 3, time.Hour)
	aged, running := l.plan(triage.Shed), l.plan(triage.Warm, "all", "product:*", "rate", "20", "busy", "1000")
	l.holds(english.Msg(aged.Server), set.Primary.Addr)
	l.start(running)
	l.says(running, "Filled")

	get(0, set.Failover(l.ctx))(t)
	bedtest.Eventually(t, "a new primary", func() bool {
		leader, err := set.Leader(l.ctx)
		return err == nil && leader != set.Primary
	})
	// The old primary still calls itself one, and would take the write.
	l.apply(aged, triage.Failed, "no longer the primary")
	l.ends(running, triage.Failed, "Filled")
	l.absent(flagKey)

	l.redis = bedtest.Client(t, get(set.Leader(l.ctx))(t))
	l.apply(l.plan(triage.Shed), applied)
	same(t, "the flag on the new primary", l.value(flagKey), "1")
}

func TestCuresOnIndependentServers(t *testing.T) {
	t.Parallel()
	a, b := bedtest.Redis(t), bedtest.Redis(t)
	l := labWith(t, sharedDB(t), bedtest.Client(t, b), a.URL(), b.URL())
	onA := l.colleague()
	onA.redis = bedtest.Client(t, a)

	l.cache(1, 10, 10*time.Minute)
	l.apply(l.plan(triage.Warm, "keys", key(50)), applied)
	same(t, "on the family's server", l.value(key(50)), row(50, 100))
	onA.absent(key(50))

	onA.cache(11, 20, 10*time.Minute)
	l.blocked(l.plan(triage.Warm, "keys", key(51)), "set server", a.Addr, b.Addr)
	l.blocked(l.plan(triage.Shed), "set server")
	l.apply(l.plan(triage.Warm, "keys", key(51), "server", a.Addr), applied)
	l.absent(key(51))
	l.apply(l.plan(triage.Undo), triage.Worked)
	onA.absent(key(51))
	l.apply(l.plan(triage.Jitter, "pattern", "product:*", "spread", "10m"), applied, "Spread 20 keys")
	l.apply(l.plan(triage.Hold, "keys", "product:1 product:11"), applied, "Extended 2 keys")

	a.Kill()
	plan := l.plan(triage.Hold, "keys", key(2))
	l.holds(sheet(plan), "A node is left out")
	l.apply(plan, applied)
}

func TestCuresRefuseARedisReplica(t *testing.T) {
	l := newLab(t)
	plan := l.plan(triage.Shed)
	l.do("CONFIG SET replica-read-only no")
	l.do("REPLICAOF " + strings.Replace(bedtest.Redis(t).Addr, ":", " ", 1))
	l.apply(plan, triage.Failed, "no longer the primary")
	l.blocked(l.plan(triage.Shed), "is a replica")
}
