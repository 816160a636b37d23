package testbed_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestClusterSpreadsAndCopiesKeys(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{Replicas: 1, Node: testbed.RedisOptions{Password: "pw", TLS: bedtest.Certs(t)}})
	c := cluster.NewClient()
	defer c.Close()
	for i := range 60 {
		must(t, c.Set(t.Context(), "k"+strconv.Itoa(i), i, 0).Err())
	}
	for i, node := range cluster.Primaries {
		keys, replica := bedtest.Client(t, node).DBSize(t.Context()).Val(), bedtest.Client(t, cluster.Replicas[i])
		if keys == 0 {
			t.Errorf("primary %d has no key", i)
		}
		bedtest.Eventually(t, "the replica's copy", func() bool { return replica.DBSize(t.Context()).Val() == keys })
	}
}

func TestSentinelFailsOver(t *testing.T) {
	t.Parallel()
	s := bedtest.Sentinel(t, testbed.SentinelOptions{Password: "outer", Node: testbed.RedisOptions{Password: "inner", TLS: bedtest.Certs(t)}})
	s.Primary.Kill()
	bedtest.Eventually(t, "the replica's promotion", func() bool {
		leader, _ := s.Leader(t.Context())
		return leader == s.Replicas[0]
	})
	c := s.NewClient()
	defer c.Close()
	must(t, c.Set(t.Context(), "k", "v", 0).Err())
}

func TestProxySpoilsAndRestoresTheLink(t *testing.T) {
	t.Parallel()
	p := bedtest.Proxy(t, bedtest.Redis(t).Addr)
	ping := func(patience time.Duration) error {
		c := redis.NewClient(&redis.Options{Addr: p.Addr, ReadTimeout: patience, MaxRetries: -1})
		defer c.Close()
		return c.Ping(t.Context()).Err()
	}
	for name, spoil := range map[string]func(){"silent": p.Silence, "refusing": p.Refuse, "slow": func() { p.Delay(time.Second) }} {
		spoil()
		if ping(50*time.Millisecond) == nil {
			t.Errorf("a %s link carried a ping", name)
		}
		p.Restore()
		must(t, ping(bedtest.Patience))
	}

	c := redis.NewClient(&redis.Options{Addr: p.Addr, ReadTimeout: bedtest.Patience})
	defer c.Close()
	must(t, c.Ping(t.Context()).Err())
	before := p.Accepted()
	p.Cut()
	must(t, c.Ping(t.Context()).Err())
	if p.Accepted() == before {
		t.Error("the connection outlived Cut")
	}
}
