package testbed

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// SentinelName is the name under which the sentinels know their primary.
const SentinelName = "cache"

// SentinelOptions says how to start a primary, its replicas and their sentinels. The zero value gives one of each.
type SentinelOptions struct {
	// Replicas and Sentinels are how many of each; 0 means 1. Several sentinels take 2 s to find each other.
	Replicas, Sentinels int
	// Node applies to the primary and the replicas. Its Program and TLS apply to the sentinels too.
	Node RedisOptions
	// Password, if set, is required by the sentinels themselves.
	Password string
}

// Sentinel is a throwaway primary with replicas, which sentinels fail over after 1 s of silence.
type Sentinel struct {
	// Primary and Replicas are the roles at the start; Leader gives the primary now.
	Primary   *Redis
	Replicas  []*Redis
	Sentinels []*Redis
}

// StartSentinel starts the servers and returns when a failover would succeed.
func StartSentinel(ctx context.Context, opts SentinelOptions) (*Sentinel, error) {
	s := &Sentinel{}
	if err := s.start(ctx, opts); err != nil {
		s.Stop()
		return nil, fmt.Errorf("start sentinels: %w", err)
	}
	return s, nil
}

func (s *Sentinel) start(ctx context.Context, opts SentinelOptions) (err error) {
	node := opts.Node.replicated()
	s.Primary, err = StartRedis(ctx, node)
	if err != nil {
		return err
	}
	s.Replicas, err = startAll(ctx, max(opts.Replicas, 1), node.following(s.Primary))
	if err != nil {
		return err
	}
	// A sentinel asks the primary for its replicas at once, and then only every 10 s.
	replicas, closeReplicas := clientsOf(s.Replicas)
	defer closeReplicas()
	if err := waitFor(ctx, "the replicas to copy the primary", func() (bool, error) {
		return !slices.ContainsFunc(replicas, func(c *redis.Client) bool { return !inSync(ctx, c) }), nil
	}); err != nil {
		return err
	}

	n := max(opts.Sentinels, 1)
	conf := fmt.Sprintf("sentinel monitor %[1]s 127.0.0.1 %[2]d %[3]d\nsentinel down-after-milliseconds %[1]s 1000\nsentinel failover-timeout %[1]s 5000\n",
		SentinelName, s.Primary.Port, n/2+1)
	if node.Password != "" {
		conf += fmt.Sprintf("sentinel auth-pass %s %q\n", SentinelName, node.Password)
	}
	if node.TLS != nil {
		conf += "tls-replication yes\n"
	}
	s.Sentinels, err = startAll(ctx, n, RedisOptions{Program: node.Program, TLS: node.TLS, Password: opts.Password, sentinel: conf})
	if err != nil {
		return err
	}
	return waitFor(ctx, "the sentinels to know every server", func() (bool, error) {
		return !slices.ContainsFunc(s.Sentinels, func(r *Redis) bool { return !s.knownTo(ctx, r) }), nil
	})
}

func (s *Sentinel) knownTo(ctx context.Context, sentinel *Redis) bool {
	c := redis.NewSentinelClient(sentinel.Options())
	defer c.Close()
	fit := 0
	for _, replica := range c.Replicas(ctx, SentinelName).Val() {
		if replica["flags"] == "slave" && replica["master-link-status"] == "ok" {
			fit++
		}
	}
	return fit == len(s.Replicas) && len(c.Sentinels(ctx, SentinelName).Val()) == len(s.Sentinels)-1
}

// Leader returns the node that the first sentinel now calls the primary.
func (s *Sentinel) Leader(ctx context.Context) (*Redis, error) {
	c := redis.NewSentinelClient(s.Sentinels[0].Options())
	defer c.Close()
	addr, err := c.GetMasterAddrByName(ctx, SentinelName).Result()
	if err != nil {
		return nil, err
	}
	for _, node := range s.Nodes() {
		if len(addr) == 2 && node.Addr == net.JoinHostPort(addr[0], addr[1]) {
			return node, nil
		}
	}
	return nil, fmt.Errorf("the sentinel names an unknown primary, %v", addr)
}

// Failover asks for a failover while the primary lives, and returns before it is done.
func (s *Sentinel) Failover(ctx context.Context) error {
	c := redis.NewSentinelClient(s.Sentinels[0].Options())
	defer c.Close()
	return c.Failover(ctx, SentinelName).Err()
}

// Nodes returns the servers that hold data: the first primary, then the replicas.
func (s *Sentinel) Nodes() []*Redis { return append([]*Redis{s.Primary}, s.Replicas...) }

// Addrs returns the sentinels' addresses.
func (s *Sentinel) Addrs() []string { return addrs(s.Sentinels) }

// URL returns the sentinels' address as --redis takes it, without passwords or TLS.
func (s *Sentinel) URL() string {
	return "redis+sentinel://" + strings.Join(s.Addrs(), ",") + "/" + SentinelName
}

// NewClient returns a client that follows the primary, which the caller closes.
func (s *Sentinel) NewClient() *redis.Client {
	node := s.Primary.Options()
	return redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: SentinelName, SentinelAddrs: s.Addrs(), SentinelPassword: s.Sentinels[0].opts.Password,
		Password: node.Password, TLSConfig: node.TLSConfig, Protocol: 2, DisableIdentity: true,
	})
}

// Stop ends every server and removes its files.
func (s *Sentinel) Stop() { stopAll(slices.Concat(s.Sentinels, s.Nodes())) }
