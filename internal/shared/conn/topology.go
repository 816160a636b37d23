package conn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/stats"
)

const (
	// askTimeout is how long one node may take before the next is asked.
	askTimeout = 2 * time.Second
	// maxNodes is twice what Redis advises for a cluster; the rest are left out.
	maxNodes = 2000
)

// Mode is how a cache is deployed.
type Mode string

// The modes. The zero value means that no node has answered yet.
const (
	Standalone Mode = "standalone"
	Cluster    Mode = "cluster"
	Sentinel   Mode = "sentinel"
)

// Role is a node's part in its shard.
type Role string

// The roles.
const (
	Primary Role = "primary"
	Replica Role = "replica"
)

// SlotRange is an inclusive range of cluster slots.
type SlotRange struct{ From, To int }

// Node is one data node.
type Node struct {
	Addr string // host:port, or a socket's path
	Role Role
	// Shard is shared by a primary and its replicas, and survives a failover:
	// the first slot range in a cluster ("0-5460"), the primary's name under
	// Sentinel. It is empty for a standalone server and a node without slots.
	Shard string
	// Failed is the cluster's or Sentinel's opinion that the node is down.
	Failed bool
	// Slots are what a cluster primary serves.
	Slots []SlotRange

	id string // in a cluster
}

// Topology is the data nodes of a cache, by shard, each primary first.
type Topology struct {
	Mode  Mode
	Nodes []Node
}

// Primaries returns the nodes that take writes, one for each shard.
func (t Topology) Primaries() []Node {
	return slices.DeleteFunc(slices.Clone(t.Nodes), func(n Node) bool {
		return n.Role != Primary || t.Mode == Cluster && len(n.Slots) == 0
	})
}

// PrimaryOf returns the primary that holds key. It may be Failed. There is none
// if the key's slot is unserved, or if a standalone server is a replica.
func (t Topology) PrimaryOf(key string) (Node, bool) {
	slot := Slot(key)
	holds := func(s SlotRange) bool { return s.From <= slot && slot <= s.To }
	for _, n := range t.Nodes {
		if n.Role == Primary && (t.Mode != Cluster || slices.ContainsFunc(n.Slots, holds)) {
			return n, true
		}
	}
	return Node{}, false
}

// Primary asks afresh which primary holds key. A demoted primary goes on taking
// writes for seconds, so ask before each batch.
func (r *Redis) Primary(ctx context.Context, key string) (Node, error) {
	t, err := r.Discover(ctx)
	if err != nil {
		return Node{}, err
	}
	n, ok := t.PrimaryOf(key)
	switch {
	case !ok && t.Mode == Standalone:
		return n, newError(ReadOnly, "redis", r.Addr(), "this server is a replica; give its primary's address")
	case !ok || n.Failed:
		return n, newError(ClusterDown, "redis", r.String(), "no live primary holds the key; wait for the failover")
	}
	return n, nil
}

// Discover asks which data nodes there are now. It asks the node that answered
// last, then the seeds, then any other known node. Along with an error, which is
// an *Error, it returns the last answer or else the seed alone (nothing, under
// Sentinel), so that polling can go on.
//
// A standalone server is sent one INFO on a connection that is then closed, and
// need not be asked again. For Cluster (CLUSTER NODES) and Sentinel one
// connection is kept, until Close. The result is shared: do not change it.
func (r *Redis) Discover(ctx context.Context) (Topology, error) {
	r.mu.Lock()
	last, kept := r.last, r.kept
	r.kept = nil // a concurrent call dials its own
	r.mu.Unlock()

	var failure error
	order := r.whomToAsk(last, kept)
	for i, addr := range order {
		c := kept
		kept = nil
		if c == nil {
			c = r.discoveryClient(addr)
		}
		t, err := r.ask(ctx, c, last.Mode, len(order)-i)
		if err == nil {
			r.remember(t, c)
			return t, nil
		}
		_ = c.Close()
		// A refusal says more than a node that is down.
		if failure == nil || Classify(err).Fatal() {
			failure = err
		}
		last.Mode = cmp.Or(last.Mode, t.Mode)
		if ctx.Err() != nil {
			break
		}
	}
	if last.Nodes == nil && r.master == "" {
		last.Nodes = []Node{{Addr: r.Addr(), Role: Primary}}
	}
	return last, failure
}

func (r *Redis) whomToAsk(last Topology, kept *redis.Client) []string {
	var order []string
	add := func(addr string) {
		if !slices.Contains(order, addr) {
			order = append(order, addr)
		}
	}
	if kept != nil {
		add(kept.Options().Addr)
	}
	for _, addr := range r.seeds {
		add(addr)
	}
	for _, n := range last.Nodes {
		if last.Mode == Cluster && !n.Failed {
			add(n.Addr)
		}
	}
	return order
}

func (r *Redis) discoveryClient(addr string) *redis.Client {
	if r.master != "" {
		return r.client(addr, r.sentinel, 0)
	}
	return r.Client(addr)
}

// ask leaves time for the nodes after this one, so that a frozen first node
// cannot use up every call's deadline.
func (r *Redis) ask(ctx context.Context, c *redis.Client, mode Mode, left int) (Topology, error) {
	limit := dialTimeout + askTimeout
	if left > 1 {
		limit = askTimeout
		if deadline, ok := ctx.Deadline(); ok {
			limit = min(limit, time.Until(deadline)/2)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	switch {
	case r.master != "":
		return r.askSentinel(ctx, c)
	case mode == Cluster:
		return r.askCluster(ctx, c)
	}
	return r.askServer(ctx, c)
}

func (r *Redis) askServer(ctx context.Context, c *redis.Client) (Topology, error) {
	addr := c.Options().Addr
	reply, err := c.Info(ctx).Bytes()
	if kind := Classify(err); err != nil && kind != Forbidden && kind != Unsupported {
		return Topology{}, r.Explain(addr, err)
	}
	info := stats.Info(reply)
	switch {
	case info.Mode() == "sentinel":
		return Topology{}, newError(WrongServer, "redis", addr, "this is a Sentinel, not a cache; write redis+sentinel://"+addr+"/"+masterName(info))
	case info.Mode() == "cluster" || info.Field("cluster_enabled").String() == "1":
		return r.askCluster(ctx, c)
	case len(r.seeds) > 1:
		return Topology{}, newError(WrongServer, "redis", addr, "this is not a cluster node; repeat --redis for independent servers, or use redis+sentinel://")
	}
	node := Node{Addr: addr, Role: Primary}
	if stats.IsReplica(info.Field("role")) {
		node.Role = Replica
	}
	return Topology{Mode: Standalone, Nodes: []Node{node}}, nil
}

func (r *Redis) remember(t Topology, c *redis.Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last = t
	if t.Mode == Standalone || r.kept != nil {
		_ = c.Close()
		return
	}
	r.kept = c
}

// Close closes the connection that Discover keeps. The target stays usable.
func (r *Redis) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kept == nil {
		return nil
	}
	err := r.kept.Close()
	r.kept = nil
	if !errors.Is(err, redis.ErrClosed) {
		return err
	}
	return nil
}

// arrange sorts and bounds the nodes, so that equal topologies look equal.
func arrange(mode Mode, nodes []Node) Topology {
	slices.SortFunc(nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(firstSlot(a.Shard), firstSlot(b.Shard)), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Addr, b.Addr))
	})
	return Topology{Mode: mode, Nodes: nodes[:min(len(nodes), maxNodes)]}
}
