package testbed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

const clusterSlots = 16384

// ClusterOptions says how to start a Redis Cluster. The zero value gives three primaries and no replica.
type ClusterOptions struct {
	// Primaries is the number of shards; 0 means 3, the fewest that can vote for a failover.
	Primaries int
	// Replicas is the number of replicas of each primary.
	Replicas int
	// Node applies to every node. A node counts as failed after 2 s of silence, unless its Args say otherwise.
	Node RedisOptions
}

// Cluster is a throwaway Redis Cluster. The lists give the roles at the start, which a failover does not change.
type Cluster struct {
	// Primaries share the slots equally, in order.
	Primaries []*Redis
	// Replicas[i] follows Primaries[i%len(Primaries)].
	Replicas []*Redis
}

// StartCluster starts a cluster and returns when every node knows every role and every replica has its copy.
func StartCluster(ctx context.Context, opts ClusterOptions) (*Cluster, error) {
	if opts.Primaries == 0 {
		opts.Primaries = 3
	}
	opts.Node = opts.Node.replicated()
	opts.Node.cluster = true
	if opts.Node.TLS != nil {
		opts.Node.Args = append(opts.Node.Args, "--tls-cluster", "yes")
	}
	nodes, err := startAll(ctx, opts.Primaries*(1+opts.Replicas), opts.Node)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Primaries: nodes[:opts.Primaries:opts.Primaries], Replicas: nodes[opts.Primaries:]}
	if err := c.form(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("form a cluster: %w", err)
	}
	return c, nil
}

func (c *Cluster) form(ctx context.Context) error {
	nodes, shards := c.Nodes(), len(c.Primaries)
	clients, closeAll := clientsOf(nodes)
	defer closeAll()

	for i, client := range clients[:shards] {
		if err := errors.Join(
			client.Do(ctx, "cluster", "set-config-epoch", i+1).Err(),
			client.ClusterAddSlotsRange(ctx, i*clusterSlots/shards, (i+1)*clusterSlots/shards-1).Err(),
		); err != nil {
			return err
		}
	}
	// Introducing each pair saves the seconds that gossip would take.
	for i, client := range clients {
		for _, peer := range nodes[i+1:] {
			if err := client.Do(ctx, "cluster", "meet", "127.0.0.1", peer.Port, peer.busPort).Err(); err != nil {
				return err
			}
		}
	}
	for i, replica := range clients[shards:] {
		id, err := clients[i%shards].Do(ctx, "cluster", "myid").Text()
		if err != nil {
			return err
		}
		if err := waitFor(ctx, "a replica to meet its primary", func() (bool, error) {
			return replica.ClusterReplicate(ctx, id).Err() == nil, nil
		}); err != nil {
			return err
		}
	}
	return waitFor(ctx, "the nodes to agree", func() (bool, error) {
		for i, client := range clients {
			if !strings.Contains(client.ClusterInfo(ctx).Val(), "cluster_state:ok") ||
				strings.Count(client.ClusterNodes(ctx).Val(), "slave ") != len(c.Replicas) ||
				i >= shards && !inSync(ctx, client) {
				return false, nil
			}
		}
		return true, nil
	})
}

// Nodes returns the primaries and then the replicas.
func (c *Cluster) Nodes() []*Redis { return slices.Concat(c.Primaries, c.Replicas) }

// URL returns the first primary's address as --redis takes it.
func (c *Cluster) URL() string { return c.Primaries[0].URL() }

// NewClient returns a client of the whole cluster, which the caller closes.
func (c *Cluster) NewClient() *redis.ClusterClient {
	node := c.Primaries[0].Options()
	return redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: addrs(c.Nodes()), Password: node.Password, TLSConfig: node.TLSConfig, Protocol: 2, DisableIdentity: true,
	})
}

// Stop ends every node and removes its files.
func (c *Cluster) Stop() { stopAll(c.Nodes()) }

// replicated adds what a node needs to be copied, and to copy another that is set up the same way.
func (o RedisOptions) replicated() RedisOptions {
	// The ping moves the offset off 0; until then a cluster leaves the replica out of CLUSTER SLOTS.
	args := []string{"--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1"}
	if o.Password != "" {
		args = append(args, "--masterauth", o.Password)
	}
	if o.TLS != nil {
		args = append(args, "--tls-replication", "yes")
	}
	o.Args = append(args, o.Args...)
	return o
}

// following returns the options of a replica of the primary.
func (o RedisOptions) following(primary *Redis) RedisOptions {
	o.Args = append(slices.Clone(o.Args), "--replicaof", "127.0.0.1", strconv.Itoa(primary.Port))
	return o
}

func inSync(ctx context.Context, replica *redis.Client) bool {
	info := replica.Info(ctx, "replication").Val()
	return strings.Contains(info, "master_link_status:up") && !strings.Contains(info, "slave_repl_offset:0\r")
}

// startAll starts n servers, or none.
func startAll(ctx context.Context, n int, opts RedisOptions) ([]*Redis, error) {
	nodes := make([]*Redis, n)
	var group errgroup.Group
	for i := range nodes {
		group.Go(func() (err error) {
			nodes[i], err = StartRedis(ctx, opts)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		stopAll(nodes)
		return nil, err
	}
	return nodes, nil
}

func stopAll(nodes []*Redis) {
	for _, node := range nodes {
		if node != nil {
			node.Stop()
		}
	}
}

func clientsOf(nodes []*Redis) (clients []*redis.Client, closeAll func()) {
	for _, node := range nodes {
		clients = append(clients, node.NewClient())
	}
	return clients, func() {
		for _, c := range clients {
			_ = c.Close()
		}
	}
}

func addrs(nodes []*Redis) []string {
	var list []string
	for _, node := range nodes {
		list = append(list, node.Addr)
	}
	return list
}
