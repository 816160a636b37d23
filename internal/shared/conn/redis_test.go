package conn

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

// awkward has every character that means something in a URL, a DSN or a shell.
const awkward = `hunter p@ss:#1/x?&%^'"\(密)`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func redisAt(t *testing.T, address string, o RedisOptions) *Redis {
	t.Helper()
	r, err := NewRedis(address, o)
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// reachRedis finds the nodes, and logs in to the first by the driver and by a bare connection.
func reachRedis(t *testing.T, address string, o RedisOptions) error {
	t.Helper()
	r := redisAt(t, address, o)
	topology, err := r.Discover(t.Context())
	if err != nil {
		return err
	}
	addr := topology.Nodes[0].Addr
	c := r.Client(addr)
	defer c.Close()
	if err := c.Ping(t.Context()).Err(); err != nil {
		return r.Explain(addr, err)
	}
	bare, err := r.Dial(t.Context(), addr)
	if err != nil {
		return err
	}
	defer bare.Close()
	return expectOK(bare, "PING")
}

func wantKind(t *testing.T, err error, kind Kind, texts ...string) {
	t.Helper()
	if wantError(t, err, texts...); Classify(err) != kind {
		t.Errorf("the kind is %q, want %q: %v", Classify(err), kind, err)
	}
}

func TestRedisLogins(t *testing.T) {
	t.Parallel()
	server := bedtest.RedisWith(t, testbed.RedisOptions{Password: "hunter-default"})
	admin := bedtest.Client(t, server)
	must(t, admin.Do(t.Context(), "ACL", "SETUSER", "mon", "on", ">"+awkward, "+info", "+ping", "+select").Err())
	must(t, admin.Do(t.Context(), "ACL", "SETUSER", "open", "on", "nopass", "+info", "+ping").Err())
	at := "@" + server.Addr

	must(t, reachRedis(t, server.Addr, RedisOptions{Password: "hunter-default"}))
	must(t, reachRedis(t, "redis://:hunter-default"+at, RedisOptions{Password: "the URL wins"}))
	must(t, reachRedis(t, "redis://"+url.UserPassword("mon", awkward).String()+at+"/2", RedisOptions{}))
	must(t, reachRedis(t, "redis://mon:"+awkward+at, RedisOptions{}))
	must(t, reachRedis(t, "redis://open"+at, RedisOptions{}))

	wantKind(t, reachRedis(t, server.Addr, RedisOptions{}), Denied, "a password is required", "--ask-password")
	wantKind(t, reachRedis(t, "redis://mon:hunter%41"+at, RedisOptions{}), Denied, `the password of user "mon" was refused`, "%25")
	wantKind(t, reachRedis(t, server.Addr, RedisOptions{Password: "hunter-default "}), Denied, "ends with a space")
	wantKind(t, reachRedis(t, "redis://:hunter-default"+at+"/99", RedisOptions{}), WrongServer, "there is no database 99")

	r := redisAt(t, "redis://open"+at, RedisOptions{})
	c := r.Client(server.Addr)
	defer c.Close()
	wantKind(t, r.Explain(server.Addr, c.Scan(t.Context(), 0, "", 1).Err()), Forbidden, "ACL SETUSER open +scan")
	wantKind(t, r.Explain(server.Addr, c.Do(t.Context(), "nonesuch", "hunter").Err()), Unsupported, "unknown command")
}

func TestRedisBySocketAndName(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "ct") // the test's own folder is too long for a socket on macOS
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "r.sock")
	server := bedtest.Redis(t, "--unixsocket", socket)
	for _, address := range []string{"unix://" + socket, socket, fmt.Sprint("localhost:", server.Port), "redis://:needless@" + server.Addr} {
		if err := reachRedis(t, address, RedisOptions{}); err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
	if got := redisAt(t, "unix://"+socket, RedisOptions{}).String(); got != socket {
		t.Errorf("the socket is shown as %s", got)
	}
	wantKind(t, reachRedis(t, socket+"x", RedisOptions{}), Refused, "there is no such socket")
	server.Kill()
	wantKind(t, reachRedis(t, server.Addr, RedisOptions{}), Refused, "connection refused")
}

func TestRedisTLS(t *testing.T) {
	t.Parallel()
	certs, strangers := bedtest.Certs(t), bedtest.Certs(t)
	server := bedtest.RedisWith(t, testbed.RedisOptions{TLS: certs, Args: []string{"--tls-auth-clients", "yes"}})
	address := "rediss://" + server.Addr
	files := func(ca, client *testbed.Certs) RedisOptions {
		return RedisOptions{TLS: TLSFiles{CA: ca.CA, Cert: client.ClientCert, Key: client.ClientKey}}
	}
	must(t, reachRedis(t, address, files(certs, certs)))
	must(t, reachRedis(t, server.Addr, files(certs, certs)))
	must(t, reachRedis(t, address+"?skip_verify=true", files(strangers, certs)))

	wantKind(t, reachRedis(t, address, RedisOptions{}), TLS, "--redis-ca")
	wantKind(t, reachRedis(t, address, files(strangers, certs)), TLS, "--redis-ca")
	wantKind(t, reachRedis(t, address+"?server_name=other", files(certs, certs)), TLS, "not other")
	wantError(t, reachRedis(t, address, RedisOptions{TLS: TLSFiles{CA: certs.CA}}), "--redis-cert")
	wantError(t, reachRedis(t, address, files(certs, strangers)), "--redis-cert")
	wantError(t, reachRedis(t, "redis://"+server.Addr, RedisOptions{}), "write rediss://")

	for want, tls := range map[string]TLSFiles{
		"holds no certificate":  {CA: certs.ClientKey},
		"no such file":          {CA: certs.CA + "x"},
		"larger than 4 MB":      {CA: "/dev/zero"},
		"needs its certificate": {Key: certs.ClientKey},
		"must be a matching":    {Cert: certs.ClientCert, Key: strangers.ClientKey},
	} {
		_, err := NewRedis(address, RedisOptions{TLS: tls})
		wantError(t, err, want)
	}
	_, err := NewRedis("redis://"+server.Addr, files(certs, certs))
	wantError(t, err, "write rediss://")
}

func TestTLSToAPlainPort(t *testing.T) {
	t.Parallel()
	r := redisAt(t, "rediss://"+bedtest.Redis(t).Addr, RedisOptions{})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err := r.Discover(ctx)
	wantError(t, err, "write redis://")
}

func TestSentinel(t *testing.T) {
	t.Parallel()
	set := bedtest.Sentinel(t, testbed.SentinelOptions{Password: "hunter-sentinel", Node: testbed.RedisOptions{Password: "hunter-data"}})
	both := RedisOptions{Password: "hunter-data", SentinelPassword: "hunter-sentinel"}
	must(t, reachRedis(t, set.URL(), both))
	must(t, reachRedis(t, set.URL()+"?sentinel_password=hunter-sentinel&password=hunter-data", RedisOptions{}))

	wantKind(t, reachRedis(t, set.URL(), RedisOptions{Password: "hunter-data"}), Denied, "sentinel "+set.Addrs()[0], "a password of its own")
	wantKind(t, reachRedis(t, set.URL(), RedisOptions{Password: "hunter-data", SentinelPassword: "hunter-data"}), Denied, "Sentinel refused")
	wantKind(t, reachRedis(t, set.URL(), RedisOptions{SentinelPassword: "hunter-sentinel"}), Denied, "redis "+set.Primary.Addr)
	wantKind(t, reachRedis(t, set.URL()+"x", both), WrongServer, "did you mean /"+testbed.SentinelName)
	wantKind(t, reachRedis(t, set.Addrs()[0], RedisOptions{Password: "hunter-sentinel"}), WrongServer, "this is a Sentinel", set.URL())
	wantKind(t, reachRedis(t, "redis+sentinel://"+set.Primary.Addr+"/m", RedisOptions{SentinelPassword: "hunter-data"}), WrongServer, "not a Sentinel")
	_, err := redisAt(t, set.Replicas[0].Addr, both).Primary(t.Context(), "k")
	wantKind(t, err, ReadOnly, "this server is a replica")

	// The first sentinel in the address is dead.
	dead := bedtest.Redis(t)
	dead.Kill()
	r := redisAt(t, strings.Replace(set.URL(), "://", "://"+dead.Addr+",", 1), both)
	if topology, err := r.Discover(t.Context()); err != nil || len(topology.Nodes) != 2 || topology.Nodes[0].Addr != set.Primary.Addr {
		t.Fatalf("found %+v (%v)", topology, err)
	}
	must(t, set.Failover(t.Context()))
	bedtest.Eventually(t, "the new primary is named", func() bool {
		n, err := r.Primary(t.Context(), "k")
		return err == nil && n.Addr == set.Replicas[0].Addr
	})
}

func TestClusterFromAnyNode(t *testing.T) {
	t.Parallel()
	cluster := bedtest.Cluster(t, testbed.ClusterOptions{})
	seed := cluster.Primaries[2]
	r := redisAt(t, seed.Addr, RedisOptions{})
	topology, err := r.Discover(t.Context())
	if err != nil || topology.Mode != Cluster || len(topology.Primaries()) != 3 {
		t.Fatalf("found %+v (%v)", topology, err)
	}
	admin := bedtest.Client(t, seed)
	for _, key := range []string{"", "product:7", "{a}b", "a{}b", "{{a}}", "a{b", "商品\xff"} {
		if want := admin.ClusterKeySlot(t.Context(), key).Val(); Slot(key) != int(want) {
			t.Errorf("the slot of %q is %d, want %d", key, Slot(key), want)
		}
		n, _ := topology.PrimaryOf(key)
		c := r.Client(n.Addr)
		must(t, c.Set(t.Context(), key, "v", 0).Err())
		_ = c.Close()
	}
	wantKind(t, reachRedis(t, seed.Addr+"/1", RedisOptions{}), WrongServer, "only database 0")

	seed.Kill()
	bedtest.Eventually(t, "another node reports that the seed has failed", func() bool {
		topology, err := r.Discover(t.Context())
		return err == nil && topology.Nodes[2].Failed
	})
}
