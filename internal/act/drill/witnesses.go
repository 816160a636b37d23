package drill

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// witnesses tell the rebuilds of one key from all else that the servers do. Each is used where the servers allow it.
type witnesses struct {
	meter   *meter
	piles   *pileWatch
	writes  *keyWrites
	looking sync.WaitGroup
	stop    context.CancelFunc

	calm             digestCounts // when the plan was made
	suspects         []suspect
	writesPerRebuild float64
	// overlap is how many rebuilds the proof caused. On the hot key itself, the visitors join in.
	overlap float64
}

// mark is the witnesses' counters at one instant.
type mark struct {
	digestCounts
	writes float64
}

// stretch is the time between two marks.
type stretch struct{ from, to mark }

func (s stretch) writes() window {
	return window{seconds: s.to.at.Sub(s.from.at).Seconds(), reads: s.to.writes - s.from.writes}
}

func (r *run) callWitnesses(ctx context.Context) *witnesses {
	w := &witnesses{meter: r.meter, calm: r.calmDigests, writes: trackKey(ctx, r.hot), writesPerRebuild: 1, overlap: 1}
	w.piles = &pileWatch{key: r.hot.Key, id: r.hot.id, onHit: map[uint64]bool{}, piles: map[uint64]pile{}}
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx)) // A step that is cut short is still counted.
	if databases, err := connectAll(ctx, r.env.Targets.MySQL); err == nil {
		w.looking.Go(func() {
			defer closeAll(databases)
			w.piles.watch(ctx, databases)
		})
	}
	return w
}

func (w *witnesses) dismiss() {
	w.stop()
	w.looking.Wait()
	w.writes.close()
}

// learn notes what one rebuild does, while refill removes k and has it refilled.
func (w *witnesses) learn(ctx context.Context, k key, refill func() error) error {
	writes := trackKey(ctx, k)
	defer writes.close()
	before := w.meter.countDigests(ctx, nil)
	w.piles.enter(keyMissing)
	err := refill()
	if w.piles.enter(keyBack); err == nil {
		err = w.piles.drain(ctx, time.Since(before.at))
	}
	piled := w.piles.take()
	if err != nil {
		return err
	}
	w.suspects = w.meter.suspects(ctx, w.calm, before, w.meter.countDigests(ctx, nil))
	written := writes.count() - 1 // less its removal
	if k.Key == w.piles.key {
		const setAndExpire = 2
		w.overlap = max(1, piled.rebuilds.Value, written/setAndExpire)
	}
	w.writesPerRebuild = perRebuild(Estimate{Value: written}, w.overlap)
	return nil
}

func (w *witnesses) mark(ctx context.Context) mark {
	m := mark{digestCounts{at: time.Now()}, w.writes.count()}
	if len(w.suspects) > 0 {
		if m.digestCounts = w.meter.countDigests(ctx, lists.Map(w.suspects, func(s suspect) string { return s.digest })); m.runs == nil {
			w.suspects = nil
		}
	}
	return m
}

// countWrites takes the stretches in which the key was cached, and those from a deletion to the end of its rebuilds.
// A key whose TTL is renewed by each hit is written all the time.
func (w *witnesses) countWrites(cached, missing []stretch) count {
	during := background(lists.Map(missing, stretch.writes)).total()
	during.reads -= float64(len(missing)) // the deletions
	caused := background(lists.Map(cached, stretch.writes)).excess(during, reads)
	return count{by: ByKeyWrites, rebuilds: caused.times(1 / w.writesPerRebuild), atLeast: true}
}

// countStatements leaves out a suspect that a rebuild can do without, or that the load runs on a hit too.
func (w *witnesses) countStatements(cached, missing []stretch, hitsPerSecond float64) map[string]count {
	counts := map[string]count{}
	for _, s := range w.suspects {
		runs := func(in stretch) window { return in.from.until(in.to.digestCounts, s.digest) }
		others, during := background(lists.Map(cached, runs)), background(lists.Map(missing, runs))
		if others.rate(reads) > hitsPerSecond/2 || slices.ContainsFunc(during, func(w window) bool { return w.reads < 1 }) {
			continue
		}
		others = append(others, s.calm)
		each := perRebuild(others.excess(s.lone, reads), w.overlap)
		counts[s.digest] = count{by: ByStatement, rebuilds: others.excess(during.total(), reads).times(1 / each), statement: s.shape}
	}
	return counts
}
