// Package redis polls Redis. Each source of evidence is a file source_*.go, and sources.go runs them.
package redis

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/commandlog"
	"github.com/cachetriage/cachetriage/collectors/internal/keylog"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxLookups bounds the keys that one poll asks about by name.
const maxLookups = 64

// Fleet is every Redis node that is watched. Capture, Suspend and Resume may be called from any goroutine; the rest from the poller's.
type Fleet struct {
	*source.Env
	maxCommands int
	keys        *keylog.Log
	streams     stream.Set
	caches      []*cache
	load        databaseLoad
	events      keylog.Interval // of this poll
	asked       []triage.Lookup // in this poll
	surveyor    surveyor

	sampling      atomic.Bool
	commandLog    commandlog.Log
	replicaReadAt time.Time // when a replica last served reads

	mu      sync.Mutex
	members []*node // of every cache, as of the latest poll
}

// NewFleet sends each node maxCommands a second at most, unless that is 0.
func NewFleet(s *source.Env, targets []*conn.Redis, maxCommands int) *Fleet {
	f := &Fleet{Env: s, maxCommands: maxCommands, keys: keylog.New()}
	for _, target := range targets {
		f.caches = append(f.caches, &cache{Fleet: f, target: target})
	}
	return f
}

// Ask ends the interval of the key events, and hands the round to every node.
func (f *Fleet) Ask(ctx context.Context, r *source.Round) {
	f.events = f.keys.Take(r.At, f.load.reads)
	keys := lists.First(slices.Concat(r.Want.Keys, f.load.absent), maxLookups)
	f.asked = f.keys.Recall(keys, cmp.Or(r.Want.VanishedAt, f.load.pileBegan))
	next := job{Round: r, patterns: f.events.Patterns, lookups: f.asked, pileUp: !f.load.pileBegan.IsZero()}
	var members []*node
	for _, c := range f.caches {
		// So that the first sample has the whole cluster, and the second has rates.
		if r.Seq == 1 {
			source.Await(ctx, c.discover(), r.At.Add(r.Deadline.Sub(r.At)/2))
		}
		c.update()
		members = append(members, c.members...)
	}
	for _, n := range members {
		if !n.place.replica && !n.place.twin {
			next.primaries++
		}
	}
	for _, n := range members {
		next.place = n.place
		n.latestJob.Store(new(next))
		n.Worker.Ask(r)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members = slices.DeleteFunc(members, func(n *node) bool { return n.place.twin })
}

// Collect adds a report for each node, and the evidence and gaps that are no one node's.
func (f *Fleet) Collect(r *source.Round, into *source.Result) {
	from := len(into.Reports)
	for _, c := range f.caches {
		into.Reports = c.collect(r, into.Reports)
		into.Gaps = c.gaps(into.Gaps)
	}
	d := into.Detail
	d.Lookups = takeLookups(f.asked, into.Reports[from:])
	weighHotKeys(into.Reports[from:])
	into.Reports = slices.DeleteFunc(into.Reports, func(rep source.Report) bool { return rep.Twin })
	d.Survey = f.surveyor.renew(f.nodes(), f.events.Patterns, r.At)
	d.Patterns = f.events.Patterns
	d.Misses = f.events.Misses
	f.takeCommands(into.Reports[from:], into)
	if into.Supplies(triage.EvidenceKeyWrites.Row()) {
		d.Writes = f.events.Writes
	}
}

// Refusal returns the error of a cache that has never let us in, and has refused the settings.
func (f *Fleet) Refusal() error {
	for _, c := range f.caches {
		if err := c.refusal(); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) nodes() []*node {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.members
}

// SampleCommands starts or stops the sampling of commands, after the next poll.
func (f *Fleet) SampleCommands(on bool) { f.sampling.Store(on) }

// Suspend closes every stream, and opens none until Resume.
func (f *Fleet) Suspend() { f.streams.Suspend() }

// Resume lets the streams open again.
func (f *Fleet) Resume() { f.streams.Resume() }

// Close ends the connections that read the topology. Call it once the workers have ended.
func (f *Fleet) Close() {
	for _, c := range f.caches {
		_ = c.target.Close()
	}
}

// leastPileUp is how many identical statements at once may be a stampede.
const leastPileUp = 4

// databaseLoad is what MySQL was last seen to do, which says where Redis is worth listening to.
type databaseLoad struct {
	reads     triage.Value // a second, as a slowly falling peak
	pileBegan time.Time    // zero without a pile-up
	absent    []string     // the keys that have been found absent during it
}

// Follow takes a finished sample. At the first sign of a pile-up every key and command is listened to, and
// for as long as it lasts the keys that changed as it began are looked up.
func (f *Fleet) Follow(s *triage.Sample) {
	load := &f.load
	if reads := s.Totals()[triage.DBReads]; reads.OK {
		load.reads = triage.Of(max(reads.V, 0.8*load.reads.V))
	}
	if s.Detail == nil || s.Detail.Processes == nil {
		return
	}
	piles, fresh := s.Detail.Processes.Running, load.pileBegan.IsZero()
	if len(piles) == 0 || piles[0].Count < leastPileUp {
		load.pileBegan, load.absent = time.Time{}, nil
		return
	}
	load.pileBegan, load.absent = cmp.Or(piles[0].Began, s.At.Add(-piles[0].Oldest)), nil
	for _, l := range s.Detail.Lookups {
		if !l.Exists && len(load.absent) < maxLookups/4 {
			load.absent = append(load.absent, l.Key)
		}
	}
	if fresh {
		for _, n := range f.nodes() {
			f.Running.Go(func() { n.Do(n.life, n.listenHarder) })
		}
	}
}

func (n *node) listenHarder() {
	j := *n.latestJob.Load()
	n.trackInFull(j)
	n.sampler.hearInFull(j, triage.FillWait)
}
