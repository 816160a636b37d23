package collectors

import (
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func nodeAt(s triage.Sample, addr string) triage.Node {
	if i := slices.IndexFunc(s.Nodes, func(n triage.Node) bool { return n.Addr == addr }); i >= 0 {
		return s.Nodes[i]
	}
	return triage.Node{}
}

func TestClusterThroughAFailover(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Replicas: 1})
	c := cluster.NewClient()
	defer c.Close()
	fill(t, c, "product:", 900, lasts(time.Hour))
	r := watch(t, cluster.URL())
	r.want.Keys = []string{"product:1", "product:2", "product:3", "absent:1"}
	r.until("a survey of every shard", func(s triage.Sample) bool { return s.Detail.Survey != nil && s.Detail.Survey.Keys == 900 })
	s := r.until("six nodes and four lookups", func(s triage.Sample) bool {
		return len(s.Nodes) == 6 && s.Totals()[triage.Hits].OK && len(s.Detail.Lookups) == 4
	})
	if totals, l := s.Totals(), s.Detail.Lookups; totals[triage.Keys].V != 900 || totals[triage.Hits].V != 0 || !l[0].Exists || !l[1].Exists || !l[2].Exists || l[3].Exists {
		t.Errorf("%v keys, %v hits, %s", totals[triage.Keys], totals[triage.Hits], describe(s))
	}

	lost, heir := cluster.Primaries[0], cluster.Replicas[0]
	shard := nodeAt(s, lost.Addr).Shard
	if shard == "" || nodeAt(s, heir.Addr).Shard != shard || !nodeAt(s, heir.Addr).Replica {
		t.Fatal(describe(s))
	}
	lost.Kill()
	s = r.until("the replica to take over", func(s triage.Sample) bool {
		if dead, totals := nodeAt(s, lost.Addr), s.Totals(); dead.Shard != shard || totals[triage.Hits].V+totals[triage.Misses].V+totals[triage.Fills].V != 0 {
			t.Fatalf("the dead primary lost its shard, or the change made a spike: %v\n%s", totals, describe(s))
		}
		n := nodeAt(s, heir.Addr)
		return !n.Replica && n.Status == triage.Up && nodeAt(s, lost.Addr).Replica
	})
	if nodeAt(s, heir.Addr).Shard != shard || nodeAt(s, lost.Addr).Status != triage.Down || s.Lacks(triage.EvidenceRedis) {
		t.Error(describe(s))
	}
}

func TestSentinelThroughAFailover(t *testing.T) {
	t.Parallel()
	set := bedtest.Sentinel(t, testbed.SentinelOptions{})
	r := watch(t, set.URL())
	r.until("both nodes", func(s triage.Sample) bool { return len(s.Nodes) == 2 && s.Totals()[triage.Hits].OK })
	if err := set.Failover(t.Context()); err != nil {
		t.Fatal(err)
	}
	// The old primary lives, and calls itself one for ten more seconds.
	s := r.until("the roles to swap", func(s triage.Sample) bool {
		old, heir := nodeAt(s, set.Primary.Addr), nodeAt(s, set.Replicas[0].Addr)
		if old.Restarted || heir.Restarted {
			t.Error("a failover was taken for a restart")
		}
		return old.Replica && !heir.Replica && heir.Status == triage.Up
	})
	if s.Nodes[0].Shard != testbed.SentinelName || s.Nodes[1].Shard != testbed.SentinelName {
		t.Error(describe(s))
	}
	heir := bedtest.Client(t, set.Replicas[0])
	r.until("writes on the new primary", func(s triage.Sample) bool {
		heir.Set(t.Context(), "product:1", "v", 0)
		return s.Detail.Writes != nil && len(s.Detail.Writes.Families) > 0
	})

	mistaken := watch(t, set.Addrs()[0])
	mistaken.until("a refusal", func(triage.Sample) bool { return mistaken.Refusal() != nil })
	if conn.Classify(mistaken.Refusal()) != conn.WrongServer {
		t.Errorf("a Sentinel as the cache: %v", mistaken.Refusal())
	}
}
