package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestAFaultOnAClusterIsNamedAndCured(t *testing.T) {
	t.Parallel()
	// A long timeout, so that a busy test machine fails no node over.
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Node: testbed.RedisOptions{Args: []string{"--cluster-node-timeout", "60000"}}})
	s := newSite(t, demo.Options{Redis: &redis.UniversalOptions{Addrs: []string{cluster.Primaries[0].Addr}, IsClusterMode: true}})
	u := newUser(t)
	u.configure(s.ConfigTOML())
	login := s.grant("watch", cluster.Nodes()...)
	s.grant("cure", cluster.Nodes()...)
	w := u.watch(login...)
	line := w.waitState("healthy")
	for _, node := range cluster.Nodes() {
		if !strings.Contains(line.raw, node.Addr) {
			t.Errorf("%s was not found from the first node: %s", node.Addr, line.raw)
		}
	}

	s.begin(demo.Breakdown)
	w.waitLine("a breakdown of "+demo.HotKey, func(l watchLine) bool {
		f, _ := l.finding("breakdown", "")
		return slices.Contains(f.Keys, demo.HotKey) && slices.Contains(f.Actions, "warm")
	})
	u.run(append([]string{"fix", "warm", demo.HotKey, "--yes"}, login...)...).expect(0)
	w.waitState("healthy")
	s.end(demo.Breakdown)

	lost := cluster.Primaries[1]
	lost.Kill()
	w.waitLine("an avalanche that names the shard", func(l watchLine) bool {
		f, _ := l.finding("avalanche", "redis-down")
		return strings.Contains(f.Summary, lost.Addr) || strings.Contains(f.Summary, "5461-")
	})
}

func TestASentinelFailoverIsNamed(t *testing.T) {
	t.Parallel()
	set := bedtest.Sentinel(t, testbed.SentinelOptions{Password: "sentinel-pw", Node: testbed.RedisOptions{Password: "data-pw"}})
	s := newSite(t, demo.Options{Redis: &redis.UniversalOptions{
		Addrs: set.Addrs(), MasterName: testbed.SentinelName, Password: "data-pw", SentinelPassword: "sentinel-pw",
	}})
	u := newUser(t)
	u.setenv("CACHETRIAGE_REDIS_PASSWORD=data-pw", "CACHETRIAGE_SENTINEL_PASSWORD=sentinel-pw")
	w := u.watch("--redis", set.URL(), "--mysql", s.db.URLAs(s.account))
	w.waitState("healthy")

	leader, err := set.Leader(t.Context())
	must(t, err)
	leader.Kill()
	w.waitFinding("avalanche", "failover")
	w.waitLine("the end of the avalanche", func(l watchLine) bool { return len(l.Findings) == 0 && l.measured("hit_rate") })
	w.stop().expect(0).hides("data-pw", "sentinel-pw")
}
