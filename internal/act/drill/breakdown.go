package drill

import (
	"context"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxDeletions is how often the hot key is deleted in one step.
const maxDeletions = 5

// showHotKey runs before the rebuild counters start, since it finds the key's home afresh and reads MySQL.
func (r *run) showHotKey(ctx context.Context) (err error) {
	if err := r.vetHotKey(ctx); err != nil { // Plans age.
		return err
	}
	if !r.opts.allows(AllowUnverified) {
		r.cold, err = r.equalToRows(ctx, r.cold)
		if err == nil && !r.hot.Exists {
			err = r.fillHotKey(ctx)
		}
		if err != nil {
			return err
		}
	}
	if len(r.cold) == 0 {
		r.cold = []key{r.hot}
	}
	// A page that counts its visits in the key changes it here, and so saves it from removal.
	return r.tryPage(ctx, r.cold[0].id)
}

func (r *run) beginBreakdown(ctx context.Context) error {
	if err := r.proveRefill(ctx); err != nil {
		return err
	}
	if status, err := r.get(ctx, r.hot.id); !r.accept(status, false) {
		return triage.Refuse("drill.stop.cold", triage.Key(r.hot.Key), triage.Sub(answer(status, err)))
	}
	return r.awaitKey(ctx, r.hot, r.opts.MaxP99, triage.M("drill.stop.no-refill", triage.Key(r.hot.Key)))
}

// deletions is what one step has measured. It counts only from each deletion to the end of its rebuilds, so that other
// traffic drowns as little as it can. That traffic is measured in between, with the load on: a page may read MySQL even on a hit.
type deletions struct {
	serverCached    background
	serverMissing   window
	cached, missing []interval
	hits            int64 // the load's requests during the cached intervals
	piles           count
}

func (r *run) breakdownStep(ctx context.Context, s *Step) error {
	var d deletions
	_, err := r.underLoad(ctx, s, []string{r.hot.id}, func(l *load) error {
		end := time.Now().Add(r.opts.Step)
		if err := l.turn(ctx); err != nil {
			return err
		}
		for try := 0; try < maxDeletions && (try == 0 || time.Now().Before(end)); try++ {
			err := r.deleteHotKey(ctx, l, &d)
			s.Units = len(d.missing)
			if err != nil {
				return err
			}
		}
		return r.measureQuiet(ctx, max(time.Until(end), slice/2), &d.serverCached)
	})
	// A step this short may have missed traffic that comes in bursts, which the longer calm has seen.
	if d.serverCached.rate(reads) <= r.quiet.rate(reads) {
		d.serverCached = append(d.serverCached, r.quiet...)
	}
	var cachedSeconds float64
	for _, in := range d.cached {
		cachedSeconds += in.writes().seconds
	}
	s.counts = rebuildCounts{
		server:     count{by: ByServerReads, rebuilds: d.serverCached.excess(d.serverMissing, reads).times(1 / r.rebuildCost)},
		writes:     r.counters.countWrites(d.cached, d.missing),
		statements: r.counters.countStatements(d.cached, d.missing, triage.Of(float64(d.hits)/cachedSeconds).V),
		piles:      d.piles,
	}
	return err
}

// deleteHotKey watches the cached key for a moment, deletes it, and adds its rebuilds to d, as far as they got.
func (r *run) deleteHotKey(ctx context.Context, l *load, d *deletions) error {
	c := r.counters
	began, sent := c.snapshot(ctx), l.sent.Load()
	if err := r.measureQuiet(ctx, r.opts.Step/(2*maxDeletions), &d.serverCached); err != nil {
		return err
	}
	before := c.snapshot(ctx)
	d.cached = append(d.cached, interval{began, before})
	d.hits += l.sent.Load() - sent
	from, err := r.read(ctx)
	if err != nil {
		return err
	}
	c.piles.enter(keyMissing)
	removal, err := r.remove(ctx, r.hot)
	if err != nil {
		return err
	}
	limit := r.opts.requestTimeout()
	err = r.awaitKey(ctx, r.hot, limit, triage.M("drill.stop.still-missing", triage.Key(r.hot.Key), triage.Duration(limit)))
	if err == nil {
		c.piles.enter(keyBack)
		r.hotRefills = r.hotRefills || removal == keyspace.Done
		missing := time.Since(before.at)
		err = l.turn(ctx) // Requests that missed may still be queueing for a connection.
		if err == nil {
			err = c.piles.drain(ctx, missing)
		}
	}
	piled := c.piles.take()
	whole, unread := r.since(ctx, from)
	if unread != nil {
		return unread
	}
	if removal == keyspace.Done {
		piled.atLeast = piled.atLeast || err != nil
		d.serverMissing = d.serverMissing.plus(whole)
		d.missing = append(d.missing, interval{before, c.snapshot(ctx)})
		d.piles = d.piles.plus(piled)
	}
	return err
}
