package redis

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// calmDiscovery is how many polls pass between discoveries while every node is as it should be.
	calmDiscovery = 5
	// blindDiscovery spaces the attempts on an address that has never told what it is.
	blindDiscovery   = 30
	discoveryTimeout = 8 * time.Second
)

// cache is one --redis address, and the nodes that it leads to.
type cache struct {
	*Fleet
	target  *conn.Redis
	members []*node
	mode    conn.Mode
	polls   int  // since the last discovery began
	unsure  bool // a node is in trouble, or not in the role that it is listed in
	started time.Time

	mu          sync.Mutex
	discovering bool
	fresh       *conn.Topology // not yet applied
	err         error
	admitted    bool
	crashed     error // of a discovery, that no sample has told of yet
}

// discover asks for the topology in the background, and closes the channel when it has an outcome.
func (c *cache) discover() <-chan struct{} {
	done := make(chan struct{})
	c.polls = 0
	c.mu.Lock()
	c.discovering = true
	c.mu.Unlock()
	c.Running.Go(func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(c.Ctx, discoveryTimeout)
		defer cancel()
		var t conn.Topology
		var err error
		crashed := crash.Catch(func() { t, err = c.target.Discover(ctx) })
		c.mu.Lock()
		defer c.mu.Unlock()
		c.discovering = false
		if crashed != nil {
			c.crashed = crashed
			return
		}
		c.fresh, c.err = &t, err
		c.admitted = c.admitted || err == nil && t.Mode != conn.Sentinel // Sentinel's password is not the nodes'
	})
	return done
}

// update applies the latest discovery, and starts another if one is due.
func (c *cache) update() {
	c.mu.Lock()
	fresh, discovering, err := c.fresh, c.discovering, c.err
	c.fresh = nil
	c.mu.Unlock()
	if fresh != nil {
		c.apply(*fresh)
	}
	c.polls++
	every := calmDiscovery
	switch kind := conn.Classify(err); {
	case c.mode == conn.Standalone || discovering:
		return
	case kind == conn.Forbidden || kind == conn.Unsupported:
		every = int(source.RetryForbidden / c.Interval)
	case kind.Fatal():
		every = blindDiscovery
	case c.mode == "" && len(c.members) > 0:
		every = blindDiscovery
		if c.unsure {
			every = 1
		}
	case c.unsure || err != nil:
		every = 1
	}
	if c.polls >= every {
		c.discover()
	}
}

func (c *cache) apply(t conn.Topology) {
	c.mode = t.Mode
	gone := c.members
	c.members = make([]*node, 0, len(t.Nodes))
	for _, listed := range byAddress(t.Nodes) {
		var n *node
		if i := slices.IndexFunc(gone, func(n *node) bool { return n.addr == listed.Addr }); i >= 0 {
			n = gone[i]
			gone = slices.Delete(gone, i, i+1)
		} else {
			n = newNode(c.Fleet, c.target, listed.Addr)
		}
		n.place = placeOf(t.Mode, listed, n.place)
		if i := slices.IndexFunc(t.Nodes, func(p conn.Node) bool { return p.Shard == listed.Shard && len(p.Slots) > 0 }); i >= 0 && n.place.replica {
			n.place.slots = t.Nodes[i].Slots
		}
		c.members = append(c.members, n)
	}
	for _, n := range gone {
		n.Stop()
	}
}

// byAddress lists each address once. A cloud's proxy gives its own address for every node of a cluster.
func byAddress(nodes []conn.Node) []conn.Node {
	return lists.MergeBy(slices.Clone(nodes), func(n *conn.Node) string { return n.Addr }, func(into, n *conn.Node) {
		slots := slices.Concat(into.Slots, n.Slots)
		if into.Role == conn.Replica || into.Failed {
			*into = *n
		}
		into.Slots = slots
	})
}

func placeOf(mode conn.Mode, listed conn.Node, was place) place {
	// A lone server's own INFO gives its role, which is never asked for again.
	p := place{twin: was.twin, shard: listed.Shard, replica: listed.Role == conn.Replica && mode != conn.Standalone}
	if mode != conn.Cluster {
		return p
	}
	p.slots = append([]conn.SlotRange{}, listed.Slots...)
	// A primary that has been replaced is listed without slots until it returns as a replica.
	if listed.Shard == "" && (listed.Failed || was.replica && was.shard != "" && !p.replica) {
		p.shard, p.replica = was.shard, true
	}
	return p
}

func (c *cache) lastError() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

func (c *cache) takeCrash() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	crashed := c.crashed
	c.crashed = nil
	return crashed
}

// collect adds its nodes' reports to those of the caches before it.
func (c *cache) collect(r *source.Round, reports []source.Report) []source.Report {
	crashed := c.takeCrash()
	if len(c.members) == 0 {
		node := c.standIn(r, c.lastError())
		if crashed != nil {
			node = source.Crashed(node, crashed)
		}
		return append(reports, source.Report{Node: node, Blind: true})
	}
	if crashed != nil {
		c.members[0].Crashed(crashed)
	}
	c.unsure = false
	for _, n := range c.members {
		rep := n.Worker.Collect(r)
		node := &rep.Node
		if c.mode == "" {
			c.unsure = node.Status.Answers() // now it can be asked what it is
		} else {
			c.unsure = c.unsure || !node.Status.Answers() || node.Replica != n.place.replica
		}
		// After a failover the old primary goes on calling itself one for seconds.
		node.Shard, node.Replica = n.place.shard, node.Replica || n.place.replica
		if !node.Status.Answers() && node.Shard != "" {
			node.Replica = n.place.replica
		}
		// In a cluster no other node answers for this one's keys.
		unheard := node.Status != triage.Up && node.Status != triage.NoStats && !node.Replica
		rep.Blind = (rep.Blind || unheard) && c.mode != conn.Cluster
		n.place.twin = rep.RunID != "" && slices.ContainsFunc(reports, func(seen source.Report) bool { return seen.RunID == rep.RunID })
		if n.place.twin { // only its lookups count, since it may be asked about other slots
			rep = source.Report{Twin: true, Blind: rep.Blind, Detail: triage.Detail{Lookups: rep.Detail.Lookups}}
		}
		reports = append(reports, rep)
	}
	return reports
}

func (c *cache) gaps(gaps []triage.Gap) []triage.Gap {
	if err := c.lastError(); err != nil && len(c.members) > 0 && c.mode != "" && c.mode != conn.Standalone {
		return append(gaps, triage.Gap{Evidence: triage.EvidenceRedis, Partial: true, Why: triage.M("gap.topology", source.Reason(err))})
	}
	return gaps
}

// standIn is the cache as one node, while no other is known.
func (c *cache) standIn(r *source.Round, err error) triage.Node {
	if c.started.IsZero() {
		c.started = r.At
	}
	node := triage.Node{Source: triage.Redis, Addr: c.target.Addr(), Status: triage.Connecting}
	switch waited := time.Since(c.started); {
	case err != nil:
		return source.Failed(node, err)
	case waited > source.ConnectPatience:
		node.Status, node.Problem = triage.Silent, triage.M("node.late", triage.Duration(source.ConnectPatience))
	}
	return node
}

func (c *cache) refusal() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var refusal error
	for _, n := range c.members {
		admitted, err := n.Admission()
		c.admitted = c.admitted || admitted && conn.Classify(c.err) != conn.WrongServer
		if err != nil {
			refusal = err
		}
	}
	if conn.Classify(c.err).Fatal() {
		refusal = c.err
	}
	if c.admitted {
		return nil
	}
	return refusal
}

// place is where a node stands in its cache's topology.
type place struct {
	shard   string
	replica bool
	slots   []conn.SlotRange // of its shard; nil if it may hold any key
	twin    bool             // the same process answers at an earlier address, and is counted there
}

func (p place) holds(key string) bool {
	if p.slots == nil {
		return true
	}
	slot := conn.Slot(key)
	return slices.ContainsFunc(p.slots, func(s conn.SlotRange) bool { return s.From <= slot && slot <= s.To })
}

// absentKey returns a key that nobody writes, and that the node answers for.
func (p place) absentKey() (key string) {
	const enough = 200_000 // to meet a single slot
	for i := range enough {
		key = "cachetriage:absent:" + strconv.Itoa(i)
		if len(p.slots) == 0 || p.holds(key) {
			break
		}
	}
	return key
}
