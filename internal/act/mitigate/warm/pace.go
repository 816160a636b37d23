package warm

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A family is warmed at these rates unless the operator gives another.
	keysPerSecond  = 1000
	pagesPerSecond = 100
	// maxBackOff is how long a family's warming waits for a busy MySQL before it gives up.
	maxBackOff = 2 * time.Minute
)

func (w *warming) planIDs(ctx context.Context, p *cure.Planner) error {
	ids, err := backfill.PlanIDs(ctx, p, w.family)
	if err == nil {
		w.ids = ids
	}
	return err
}

// planPace lists the limits of warming a whole family, in the step with this id. No item is done in less than each.
func (w *warming) planPace(p *cure.Planner, step triage.Phrase, count, perSecond int, each time.Duration) {
	w.rate, w.busy = p.Number(cure.OptRate, perSecond, 1, 20_000), p.Number(optBusy, 32, 1, 10_000)
	p.Step(step, triage.Count(count), triage.Rate(float64(w.rate)),
		triage.Duration(time.Duration(count)*max(each, time.Second/time.Duration(w.rate))), triage.Count(w.busy), triage.Percent(keyspace.MemoryShare))
	p.RequireMemoryLimit()
	if w.ids != nil {
		p.Command("cure.cmd.ids", triage.SQLText(w.ids.Query), triage.Count(backfill.IDPage))
	}
}

// paced returns a function that hands what it is given to visit: in batches, at the plan's rate, and not while MySQL is busy.
func (w *warming) paced(ctx context.Context, r *cure.Run, visit func(batch []string) error) func([]string) error {
	size := min(max(w.rate/5, 1), keyspace.BatchSize)
	pace := rate.NewLimiter(rate.Limit(w.rate), size)
	return func(items []string) error {
		for batch := range slices.Chunk(items, size) {
			if err := pace.WaitN(ctx, len(batch)); err != nil {
				return err
			}
			if err := w.backOff(ctx, r); err != nil {
				return err
			}
			if err := visit(batch); err != nil {
				return err
			}
		}
		return nil
	}
}

// keysOf leaves out an id such as "7:lock", which would spell another family's key.
func (w *warming) keysOf(ids []string) (keys []string) {
	for _, id := range ids {
		if key := w.family.KeyFor(id); len(key) < keyname.MaxKey && w.family.Has(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (w *warming) backOff(ctx context.Context, r *cure.Run) error {
	for began := time.Now(); r.DB != nil && w.keys == nil; {
		threads, err := r.DB.Status(ctx, stats.Running)
		if err != nil || !threads.OK {
			return err
		}
		running := int(threads.N)
		if running <= w.busy {
			return nil
		}
		if time.Since(began) > maxBackOff {
			return triage.Refuse("cure.no.busy", triage.Count(running), triage.Duration(maxBackOff))
		}
		r.ShowStatus("cure.wait.busy", triage.Count(running), triage.Sub(r.Did))
		if err := cure.Pause(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
