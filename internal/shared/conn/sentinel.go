package conn

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/stats"
)

var plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// masterName returns the first primary named in a Sentinel's INFO.
func masterName(info stats.Info) string {
	if name := info.Field("master0").Item("name"); plainName.Match(name) {
		return name.String()
	}
	return "NAME"
}

func (r *Redis) askSentinel(ctx context.Context, c *redis.Client) (Topology, error) {
	// During a failover the address is the first answer to change; the other two
	// describe the old primary until every replica has been moved.
	current := redis.NewStringSliceCmd(ctx, "sentinel", "get-master-addr-by-name", r.master)
	master := redis.NewMapStringStringCmd(ctx, "sentinel", "master", r.master)
	replicas := redis.NewMapStringStringSliceCmd(ctx, "sentinel", "replicas", r.master)
	_, err := c.Pipelined(ctx, func(p redis.Pipeliner) error {
		return p.BatchProcess(ctx, master, replicas, current)
	})
	if err != nil {
		return Topology{Mode: Sentinel}, r.explainSentinel(ctx, c, err)
	}
	var primary string
	if addr := current.Val(); len(addr) == 2 {
		primary = joinAnnounced(addr[0], addr[1])
	}
	if primary == "" {
		return Topology{Mode: Sentinel}, newError(Other, "sentinel", c.Options().Addr, "it gave no valid address for the primary")
	}
	nodes := []Node{{Addr: primary, Role: Primary, Shard: r.master}}
	for _, fields := range append(replicas.Val(), master.Val()) {
		addr := joinAnnounced(fields["ip"], fields["port"])
		failed := strings.Contains(fields["flags"], "_down")
		if addr == primary {
			nodes[0].Failed = failed
		} else if addr != "" {
			nodes = append(nodes, Node{Addr: addr, Role: Replica, Shard: r.master, Failed: failed})
		}
	}
	return arrange(Sentinel, nodes), nil
}

func (r *Redis) explainSentinel(ctx context.Context, c *redis.Client, err error) error {
	addr := c.Options().Addr
	switch kind := Classify(err); {
	case kind == Denied:
		cause := "Sentinel refused its password, which is not the data nodes'"
		if r.sentinel.password == "" {
			cause = "Sentinel asks for a password of its own"
		}
		return newError(kind, "sentinel", addr, cause+"; set CACHETRIAGE_SENTINEL_PASSWORD or --sentinel-password-file")
	case kind == Unsupported:
		return newError(WrongServer, "sentinel", addr, "this is not a Sentinel; give a Sentinel's port (often 26379), or write redis://"+addr)
	case strings.Contains(err.Error(), "No such master"):
		cause := fmt.Sprintf("it watches no primary named %q; check the name with SENTINEL MASTERS", r.master)
		if name := masterName(stats.Info(c.Info(ctx, "sentinel").Val())); name != "NAME" {
			cause = fmt.Sprintf("it watches no primary named %q; did you mean /%s?", r.master, name)
		}
		return newError(WrongServer, "sentinel", addr, cause)
	}
	return r.explain("sentinel", addr, err)
}
