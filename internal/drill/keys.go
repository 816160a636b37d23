package drill

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/config"
	"github.com/cachetriage/cachetriage/internal/conn"
	"github.com/cachetriage/cachetriage/internal/triage"
)

const (
	// callTimeout bounds one call to a server.
	callTimeout = 5 * time.Second
	batchSize   = 250
	// maxScans bounds the search for a family's keys, at 1,000 keys a call, over all nodes.
	maxScans = 2000
)

// shortenLua brings the expiry of KEYS[1] forward to ARGV[1]; a time in the past deletes it. It never adds or
// lengthens a TTL, and does nothing after ARGV[2], since a call that timed out still runs when Redis thaws.
// It answers as PTTL did before it, or -3 if it came too late.
const shortenLua = `local t = redis.call('TIME')
local now = t[1] * 1000 + math.floor(t[2] / 1000)
if now > tonumber(ARGV[2]) then return -3 end
local left = redis.call('PTTL', KEYS[1])
if left >= 0 and tonumber(ARGV[1]) < now + left then redis.call('PEXPIREAT', KEYS[1], ARGV[1]) end
return left`

// node is one Redis data node.
type node struct {
	conn.Node
	target *conn.Redis
	client *redis.Client
}

func (n *node) explain(err error) error { return n.target.Explain(n.Addr, err) }

// key is a key, and what was last seen of it.
type key struct {
	name, id string
	node     *node
	exists   bool
	expires  time.Time // by our clock; zero without a TTL
}

// cache is every live node of every target, as they stood when the plan was made.
type cache struct {
	nodes  []*node
	layout map[*conn.Redis]conn.Topology
}

func openCache(ctx context.Context, targets []*conn.Redis) (*cache, error) {
	c := &cache{layout: map[*conn.Redis]conn.Topology{}}
	for _, target := range targets {
		layout, err := target.Discover(ctx)
		if err != nil {
			c.close()
			return nil, err
		}
		c.layout[target] = layout
		for _, n := range layout.Nodes {
			if !n.Failed {
				c.nodes = append(c.nodes, &node{n, target, target.Client(n.Addr)})
			}
		}
	}
	return c, nil
}

func (c *cache) close() {
	for _, n := range c.nodes {
		_ = n.client.Close()
	}
}

func (c *cache) primaries() []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n.Role != conn.Primary })
}

// find looks for a key on each primary that could hold it. With several targets only a key that exists has a known home.
func (c *cache) find(ctx context.Context, name, id string) (key, error) {
	var homes []key
	for _, n := range c.primaries() {
		if home, ok := c.layout[n.target].PrimaryOf(name); ok && home.Addr == n.Addr {
			homes = append(homes, key{name: name, id: id, node: n})
		}
	}
	if len(homes) == 0 {
		return key{}, Refusal{triage.M("drill.no-primary")}
	}
	homes, err := look(ctx, homes)
	if err != nil {
		return key{}, err
	}
	return homes[max(0, slices.IndexFunc(homes, func(k key) bool { return k.exists }))], nil
}

// sample returns up to n keys of the family that have a TTL, from every primary in turn, and how many had none.
func (c *cache) sample(ctx context.Context, family config.Cache, n int) (keys []key, noTTL int, err error) {
	open := c.primaries()
	if len(open) == 0 {
		return nil, 0, Refusal{triage.M("drill.no-primary")}
	}
	cursors, seen := map[*node]uint64{}, map[string]bool{}
	for scans := 0; len(open) > 0 && len(keys) < n && scans < maxScans && noTTL < maxCount; scans++ {
		at := open[0]
		call, cancel := context.WithTimeout(ctx, callTimeout)
		names, next, err := at.client.Scan(call, cursors[at], family.Glob(), 1000).Result()
		cancel()
		if err != nil {
			return nil, 0, at.explain(err)
		}
		if open, cursors[at] = open[1:], next; next != 0 {
			open = append(open, at)
		}
		var found []key
		for _, name := range names {
			if id, ok := family.ID(name); ok && !seen[name] && id != "." && id != ".." {
				seen[name] = true
				found = append(found, key{name: name, id: id, node: at})
			}
		}
		if found, err = look(ctx, found); err != nil {
			return nil, 0, err
		}
		for _, k := range found {
			if !k.expires.IsZero() {
				keys = append(keys, k)
			} else if k.exists {
				noTTL++
			}
		}
	}
	return keys[:min(len(keys), n)], noTTL, nil
}

// inBatches calls do with the positions of a few keys that share a node.
func inBatches(ctx context.Context, keys []key, do func(ctx context.Context, n *node, batch []int) error) error {
	byNode := map[*node][]int{}
	for i, k := range keys {
		byNode[k.node] = append(byNode[k.node], i)
	}
	for n, all := range byNode {
		for batch := range slices.Chunk(all, batchSize) {
			call, cancel := context.WithTimeout(ctx, callTimeout)
			err := do(call, n, batch)
			cancel()
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// look returns the keys as they are now.
func look(ctx context.Context, keys []key) ([]key, error) {
	now := slices.Clone(keys)
	return now, inBatches(ctx, keys, func(ctx context.Context, n *node, batch []int) error {
		replies, err := n.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for _, i := range batch {
				pipe.Do(ctx, "PTTL", keys[i].name)
			}
			return nil
		})
		if err != nil {
			return n.explain(err)
		}
		for j, i := range batch {
			left, _ := replies[j].(*redis.Cmd).Int64()
			now[i].exists, now[i].expires = left != -2, time.Time{}
			if left >= 0 {
				const century = 100 * 365 * 24 * 3600 * 1000 // a Duration holds three
				now[i].expires = time.Now().Add(time.Duration(min(left, century)) * time.Millisecond)
			}
		}
		return nil
	})
}

var errTooLate = errors.New("a write reached Redis too late to be safe, and was dropped")

// shorten makes each key expire at the time that when gives, unless it would sooner, and returns how many existed with a TTL.
func shorten(ctx context.Context, keys []key, when func(key) time.Time) (found int, err error) {
	err = inBatches(ctx, keys, func(ctx context.Context, n *node, batch []int) error {
		switch primary, err := n.target.Primary(ctx, keys[batch[0]].name); {
		case err != nil:
			return err
		case primary.Addr != n.Addr:
			return Refusal{triage.M("drill.stop.failover", triage.Name(n.Addr))}
		}
		theirs, err := n.client.Time(ctx).Result()
		if err != nil {
			return n.explain(err)
		}
		ours := time.Now()
		deadline, _ := ctx.Deadline()
		onServer := func(t time.Time) int64 { return theirs.Add(t.Sub(ours)).UnixMilli() }
		replies, err := n.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for _, i := range batch {
				pipe.Eval(ctx, shortenLua, []string{keys[i].name}, onServer(when(keys[i])), onServer(deadline))
			}
			return nil
		})
		if err != nil {
			return n.explain(err)
		}
		for _, reply := range replies {
			switch left, _ := reply.(*redis.Cmd).Int64(); {
			case left == -3:
				return errTooLate
			case left >= 0:
				found++
			}
		}
		return nil
	})
	return found, err
}

// remove deletes a key if it has a TTL, and reports whether it did.
func remove(ctx context.Context, k key) (bool, error) {
	found, err := shorten(ctx, []key{k}, func(key) time.Time { return time.Now().Add(-time.Hour) })
	return found == 1, err
}
