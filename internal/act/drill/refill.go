package drill

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// errNoRow means that a cold key's page says that its row is gone, so that another key should be tried.
var errNoRow = errors.New("no such row")

// proveRefill removes one cold key and asks for its page, before anything that matters is removed.
// It also learns the status of a good answer, and what one rebuild costs.
func (r *run) proveRefill(ctx context.Context) (err error) {
	for _, k := range r.cold {
		r.touched = true
		var cost Estimate
		trial := func() (err error) {
			cost, err = r.removeAndRefill(ctx, k)
			return err
		}
		rebuilds := 1.0
		if r.counters == nil {
			err = trial()
		} else {
			err = r.counters.learn(ctx, k, trial)
			rebuilds = r.counters.overlap
		}
		r.rebuildCost = perRebuild(cost, rebuilds)
		if err == nil {
			return r.sameAgain(ctx, k)
		}
		if !errors.Is(err, errNoRow) {
			break
		}
	}
	return err
}

// removeAndRefill returns the DB reads that the refill caused.
func (r *run) removeAndRefill(ctx context.Context, k key) (cost Estimate, err error) {
	if _, err := r.remove(ctx, k); err != nil {
		return cost, err
	}
	cost, err = r.refill(ctx, k)
	r.hotRefills = err == nil && k.Key == r.hot.Key
	return cost, err
}

func (r *run) refill(ctx context.Context, k key) (Estimate, error) {
	from, err := r.read(ctx)
	if err != nil {
		return Estimate{}, err
	}
	if status, err := r.get(ctx, k.id); !r.accept(status, succeeded(status)) {
		why := triage.Refuse("drill.stop.cold", triage.Key(k.Key), triage.Sub(answer(status, err)))
		if saysAbsent(status) {
			why = errors.Join(why, errNoRow)
		}
		return Estimate{}, why
	}
	if err := r.awaitKey(ctx, k, r.opts.MaxP99, triage.M("drill.stop.no-refill", triage.Key(k.Key))); err != nil {
		return Estimate{}, err
	}
	w, err := r.since(ctx, from)
	if err == nil && w.reads <= 0 {
		err = triage.Refuse("drill.other-database")
	}
	return r.quiet.excess(w, reads), err
}

// awaitKey waits until the key exists. In an avalanche it needs a TTL too, or the next step could not make it expire.
func (r *run) awaitKey(ctx context.Context, k key, limit time.Duration, never triage.Msg) error {
	for end := time.Now().Add(limit); ; {
		now, err := r.find(ctx, k.Key, k.id)
		switch {
		case err != nil:
			return err
		case now.Exists && r.opts.Kind == triage.Breakdown || !now.Expires.IsZero():
			if k.Key == r.hot.Key {
				r.hot.Location, r.hot.TTL = now.Location, now.TTL
			}
			return nil
		case time.Now().Before(end): // HSET and then EXPIRE leaves a moment without a TTL
		case now.Exists:
			return triage.Refuse("drill.refuse.no-ttl", triage.Key(k.Key))
		default:
			return triage.Refusal{Why: never}
		}
		if err := pause(ctx, 2*time.Millisecond); err != nil {
			return err
		}
	}
}

// putBack leaves the cache as near as it can to how it was found, however the drill ended.
func (r *run) putBack(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	keys := slices.DeleteFunc(slices.Clone(r.cohort), func(k key) bool { return !k.Exists }) // when the plan was made
	if r.opts.Kind == triage.Breakdown {
		keys = []key{r.hot}
		if now, err := r.look(ctx, keys); err == nil && !now[0].Exists {
			_, _ = r.get(ctx, r.hot.id) // The look below tells whether it helped.
		}
	} else if err := r.restoreExpiries(ctx); err != nil {
		r.note(triage.M("drill.note.not-restored", triage.Sub(reason(err))))
		return
	}
	now, err := r.look(ctx, keys)
	if err != nil {
		r.note(triage.M("drill.note.not-restored", triage.Sub(reason(err))))
		return
	}
	if missing := slices.DeleteFunc(now, func(k key) bool { return k.Exists }); len(missing) > 0 {
		r.note(triage.M("drill.note.missing", triage.Count(len(missing)), triage.Key(missing[0].Key)))
	}
}
