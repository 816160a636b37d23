package drill

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// rebuildCounters tell the rebuilds of one key from all else that the servers do. Each is used where the servers allow it.
type rebuildCounters struct {
	meter   *meter
	piles   *pileWatch
	writes  *keyWrites
	looking sync.WaitGroup
	stop    context.CancelFunc

	calm             digestCounts // when the plan was made
	candidates       []candidate
	writesPerRebuild float64
	// overlap is how many rebuilds the proof caused. On the hot key itself, the visitors join in.
	overlap float64
}

// snapshot is the counters' values at one instant.
type snapshot struct {
	digestCounts
	writes float64
}

// interval is the time between two snapshots.
type interval struct{ from, to snapshot }

func (s interval) writes() window {
	return window{seconds: s.to.at.Sub(s.from.at).Seconds(), reads: s.to.writes - s.from.writes}
}

func (r *run) startCounters(ctx context.Context) *rebuildCounters {
	c := &rebuildCounters{meter: r.meter, calm: r.calmDigests, writes: trackKey(ctx, r.hot), writesPerRebuild: 1, overlap: 1}
	c.piles = &pileWatch{key: r.hot.Key, id: r.hot.id, onHit: map[uint64]bool{}, piles: map[uint64]pile{}}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx)) // A step that is cut short is still counted.
	if databases, err := connectAll(ctx, r.env.Targets.MySQL); err == nil {
		c.looking.Go(func() {
			defer closeAll(databases)
			c.piles.watch(ctx, databases)
		})
	}
	return c
}

func (c *rebuildCounters) close() {
	c.stop()
	c.looking.Wait()
	c.writes.close()
}

// learn notes what one rebuild does, while refill removes k and has it refilled.
func (c *rebuildCounters) learn(ctx context.Context, k key, refill func() error) error {
	writes := trackKey(ctx, k)
	defer writes.close()
	before := c.meter.countDigests(ctx, nil)
	c.piles.enter(keyMissing)
	err := refill()
	c.piles.enter(keyBack)
	if err == nil {
		err = c.piles.drain(ctx, time.Since(before.at))
	}
	piled := c.piles.take()
	if err != nil {
		return err
	}
	c.candidates = c.meter.candidates(ctx, c.calm, before, c.meter.countDigests(ctx, nil))
	written := writes.count() - 1 // less its removal
	if k.Key == c.piles.key {
		const setAndExpire = 2
		c.overlap = max(1, piled.rebuilds.Value, written/setAndExpire)
	}
	c.writesPerRebuild = perRebuild(Estimate{Value: written}, c.overlap)
	return nil
}

func (c *rebuildCounters) snapshot(ctx context.Context) snapshot {
	m := snapshot{digestCounts{at: time.Now()}, c.writes.count()}
	if len(c.candidates) > 0 {
		m.digestCounts = c.meter.countDigests(ctx, lists.Map(c.candidates, func(s candidate) string { return s.digest }))
		if m.runs == nil {
			c.candidates = nil
		}
	}
	return m
}

// countWrites takes the intervals in which the key was cached, and those from a deletion to the end of its rebuilds.
// A key whose TTL is renewed by each hit is written all the time.
func (c *rebuildCounters) countWrites(cached, missing []interval) count {
	during := background(lists.Map(missing, interval.writes)).total()
	during.reads -= float64(len(missing)) // the deletions
	caused := background(lists.Map(cached, interval.writes)).excess(during, reads)
	return count{by: ByKeyWrites, rebuilds: caused.times(1 / c.writesPerRebuild), atLeast: true}
}

// countStatements leaves out a candidate that a rebuild can do without, or that the load runs on a hit too.
func (c *rebuildCounters) countStatements(cached, missing []interval, hitsPerSecond float64) map[string]count {
	counts := map[string]count{}
	for _, s := range c.candidates {
		runs := func(in interval) window { return in.from.until(in.to.digestCounts, s.digest) }
		others, during := background(lists.Map(cached, runs)), background(lists.Map(missing, runs))
		if others.rate(reads) > hitsPerSecond/2 || slices.ContainsFunc(during, func(w window) bool { return w.reads < 1 }) {
			continue
		}
		others = append(others, s.calm)
		each := perRebuild(others.excess(s.lone, reads), c.overlap)
		counts[s.digest] = count{by: ByStatement, rebuilds: others.excess(during.total(), reads).times(1 / each), statement: s.shape}
	}
	return counts
}
