// Package keyspace scans Redis, reads what is known of its keys, and makes guarded writes. Every write is a script that checks
// its key first, sets absolute values and refuses itself when late, so it is safe when it is delayed, repeated or the last.
package keyspace

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ErrReplaced is the cause of a refusal to write to a node that has failed over or restarted. The message's one argument is its address.
var ErrReplaced = errors.New("the primary was replaced")

const (
	// ReadLimit bounds one round trip to Redis that only reads.
	ReadLimit = 10 * time.Second
	// ClockSlack is how far our clock and a server's may move apart between a plan and its writes.
	ClockSlack = 3 * time.Second
	// MemoryShare of maxmemory is where bulk writes stop, well before they would evict.
	MemoryShare = 0.9
)

// Fleet is the Redis primaries as Pin found them. Writes go only to these very
// processes. One goroutine uses it at a time.
type Fleet struct {
	FleetOptions
	Caches []*Cache
}

// FleetOptions say how a fleet writes.
type FleetOptions struct {
	Patience  time.Duration     // how long Redis may hold a write before the write refuses itself
	Footprint *footprint.Ledger // if set, it is told of every command
	NoEvalSHA bool              // the account may have only EVAL
}

// Cache is one --redis: a server, a cluster, or a primary behind Sentinel.
type Cache struct {
	Target    *conn.Redis
	topology  conn.Topology
	Primaries []*Primary
	Down      error
}

// Primary is one Redis process that takes writes.
type Primary struct {
	Cache *Cache
	Addr  string
	Down  error // why it could not be pinned
	RunID string
	// Its clock read clock when ours read pinned, give or take lag.
	clock, pinned time.Time
	lag           time.Duration
	// From the latest check.
	Used, Limit, keyCount float64
	Evicts, LFU           bool
	HidesLimit            bool
	// evicted is how many keys it has evicted since it was pinned, when its counter stood at evictedBefore.
	evicted, evictedBefore float64

	open *redis.Client
}

// Location is a key on one primary.
type Location struct {
	Node *Primary
	Key  string
}

// Pin finds each target's primaries, and notes which processes they are. A cache's Problem says what did not answer.
func Pin(ctx context.Context, targets []*conn.Redis, o FleetOptions) *Fleet {
	f := &Fleet{FleetOptions: o}
	var wg sync.WaitGroup
	for _, target := range targets {
		c := &Cache{Target: target}
		f.Caches = append(f.Caches, c)
		wg.Go(func() { c.pin(ctx) })
	}
	wg.Wait()
	return f
}

// Problem says why the cache, or one of its primaries, could not be pinned.
func (c *Cache) Problem() error {
	err := c.Down
	for _, n := range c.Primaries {
		err = cmp.Or(err, n.Down)
	}
	return err
}

func (c *Cache) pin(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, ReadLimit)
	defer cancel()
	c.topology, c.Down = c.Target.Discover(ctx)
	if c.Down == nil && len(c.topology.Primaries()) == 0 {
		c.Down = triage.Refuse("cure.no.replica", triage.Name(c.Target.String()))
	}
	if c.Down != nil {
		return
	}
	var wg sync.WaitGroup
	for _, node := range c.topology.Primaries() {
		n := &Primary{Cache: c, Addr: node.Addr}
		c.Primaries = append(c.Primaries, n)
		if node.Failed {
			n.Down = triage.RefuseFor(ErrReplaced, "cure.no.failover", triage.Name(n.Addr))
			continue
		}
		wg.Go(func() { _, n.Down = n.Check(ctx) })
	}
	wg.Wait()
}

// Label names the cache for people.
func (c *Cache) Label() string {
	switch {
	case c.topology.Mode == conn.Cluster:
		return "redis cluster " + c.Target.String()
	case c.topology.Mode == conn.Sentinel && len(c.Primaries) == 1:
		return "redis " + c.Primaries[0].Addr + " (" + c.Target.String() + ")"
	}
	return "redis " + c.Target.String()
}

// Locate returns where the key belongs in this cache.
func (c *Cache) Locate(key string) (Location, error) {
	if c.Down != nil {
		return Location{}, c.Down
	}
	node, _ := c.topology.PrimaryOf(key)
	for _, n := range c.Primaries {
		if n.Addr == node.Addr {
			return Location{n, key}, n.Down
		}
	}
	return Location{}, triage.Refuse("cure.no.slot", triage.Key(key))
}

// Reachable lists the primaries that answered.
func (f *Fleet) Reachable() []*Primary {
	var nodes []*Primary
	for _, c := range f.Caches {
		for _, n := range c.Primaries {
			if n.Down == nil {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

// Locate returns where each key may be: one place in each cache that is up, key by key.
func (f *Fleet) Locate(keys ...string) ([]Location, error) {
	var locations []Location
	for _, key := range keys {
		var failure error
		before := len(locations)
		for _, c := range f.Caches {
			if s, err := c.Locate(key); err != nil {
				failure = err
			} else {
				locations = append(locations, s)
			}
		}
		if len(locations) == before {
			return nil, failure
		}
	}
	return locations, nil
}

// Close drops the connections. The next call dials again.
func (f *Fleet) Close() {
	if f == nil {
		return
	}
	for _, c := range f.Caches {
		for _, n := range c.Primaries {
			if n.open != nil {
				_ = n.open.Close()
				n.open = nil
			}
		}
	}
}

// Client dials on first use.
func (n *Primary) Client() *redis.Client {
	if n.open == nil {
		n.open = n.Cache.Target.Client(n.Addr)
	}
	return n.open
}

// Explain puts an error of this primary into words.
func (n *Primary) Explain(err error) error {
	if kind := conn.Classify(err); kind == conn.Moved || kind == conn.ReadOnly {
		return triage.RefuseFor(ErrReplaced, "cure.no.failover", triage.Name(n.Addr))
	}
	return n.Cache.Target.Explain(n.Addr, err)
}

// Millis turns a time of ours into Unix milliseconds by the server's clock.
func (n *Primary) Millis(t time.Time) int64 { return n.clock.Add(t.Sub(n.pinned)).UnixMilli() }

// Check makes sure that this is still the process that the plan saw, and still a primary. It returns its clock.
func (n *Primary) Check(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, ReadLimit)
	defer cancel()
	pipe := n.Client().Pipeline()
	reply, clock := pipe.Info(ctx), pipe.Time(ctx)
	sent := time.Now()
	if _, err := pipe.Exec(ctx); err != nil {
		return time.Time{}, n.Explain(err)
	}
	info := stats.Info(reply.Val())
	n.noteMemory(info)
	runID := cmp.Or(info.Field("run_id").String(), info.Field("process_id").String()) // Kvrocks has only the second
	evicted := float64(info.Field("evicted_keys").Number().N)
	if n.pinned.IsZero() {
		n.RunID = runID
		n.clock, n.pinned = clock.Val(), time.Now()
		n.lag = time.Since(sent)
		n.evictedBefore = evicted
	}
	n.evicted = evicted - n.evictedBefore
	drift := time.Duration(clock.Val().UnixMilli()-n.Millis(time.Now())) * time.Millisecond
	switch {
	case runID != n.RunID:
		return time.Time{}, triage.RefuseFor(ErrReplaced, "cure.no.restarted", triage.Name(n.Addr))
	case stats.IsReplica(info.Field("role")):
		return time.Time{}, triage.RefuseFor(ErrReplaced, "cure.no.failover", triage.Name(n.Addr))
	case drift.Abs() > ClockSlack+n.lag+time.Since(sent):
		return time.Time{}, triage.Refuse("cure.no.clock", triage.Name(n.Addr))
	}
	return clock.Val(), nil
}

func (n *Primary) noteMemory(info stats.Info) {
	limit := info.Field("maxmemory")
	n.Limit = float64(limit.Number().N)
	n.HidesLimit = len(limit) == 0 && len(info.Field("kvrocks_version")) == 0 // Kvrocks keeps its keys on disk.
	n.Used = float64(info.Field("used_memory").Number().N)
	n.keyCount = float64(info.Field("db" + strconv.Itoa(n.Cache.Target.DB())).Item("keys").Number().N)
	policy := info.Field("maxmemory_policy").String()
	n.Evicts = policy != "noeviction"
	n.LFU = strings.HasSuffix(policy, "lfu")
}

// stillLeads asks the cluster or Sentinel, since a demoted primary takes writes for seconds.
func (n *Primary) stillLeads(ctx context.Context, locations []Location, batch []int) error {
	c := n.Cache
	if c.topology.Mode == conn.Standalone {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, ReadLimit)
	defer cancel()
	now, err := c.Target.Discover(ctx)
	if err != nil {
		return err
	}
	for _, i := range batch {
		if node, ok := now.PrimaryOf(locations[i].Key); !ok || node.Failed || node.Addr != n.Addr {
			return triage.RefuseFor(ErrReplaced, "cure.no.failover", triage.Name(n.Addr))
		}
	}
	return nil
}

// RoomFor refuses bytes that would bring the server near maxmemory. Where that is hidden or untrue, evictions are the only sign.
func (n *Primary) RoomFor(bytes float64) error {
	if n.Limit > 0 && n.Used+bytes > n.Limit*MemoryShare {
		return triage.Refuse("cure.no.room", triage.Name(n.Addr), triage.Bytes(n.Used), triage.Bytes(n.Limit), triage.Bytes(bytes), triage.Percent(MemoryShare))
	}
	if n.evicted > 0 {
		return triage.Refuse("cure.no.evicting", triage.Name(n.Addr), triage.Count(n.evicted))
	}
	return nil
}
