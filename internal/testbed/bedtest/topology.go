package bedtest

import (
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
)

// Cluster starts a Redis Cluster.
func Cluster(t testing.TB, opts testbed.ClusterOptions) *testbed.Cluster {
	t.Helper()
	c, err := testbed.StartCluster(t.Context(), opts)
	return keep(t, c, err)
}

// Sentinel starts a primary, its replicas and their sentinels.
func Sentinel(t testing.TB, opts testbed.SentinelOptions) *testbed.Sentinel {
	t.Helper()
	s, err := testbed.StartSentinel(t.Context(), opts)
	return keep(t, s, err)
}

// Proxy starts a proxy in front of the server at host:port.
func Proxy(t testing.TB, target string) *testbed.Proxy {
	t.Helper()
	p, err := testbed.StartProxy(target)
	return keep(t, p, err)
}
