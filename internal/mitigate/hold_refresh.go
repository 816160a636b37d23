package mitigate

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

func (p *planner) planRefresh(ctx context.Context, h *holding) (err error) {
	h.every = max(h.every, 100*time.Millisecond)
	if h.family, err = p.familyOfKeys(h.keys); err != nil {
		return err
	}
	if err := p.fleet.live()[0].mayRun(ctx, h.keys[0], "get hgetall set hset unlink"); err != nil {
		return err
	}
	k, err := p.sampleKin(ctx, h.family)
	if err != nil {
		return err
	}
	db, err := p.primaryDB(ctx)
	if err != nil {
		return err
	}
	defer db.release()
	if h.recipe, err = p.planRecipe(ctx, db, h.family, k); err != nil {
		return err
	}
	p.step("cure.hold.refresh-step", triage.Duration(h.every), triage.Duration(h.by))
	p.command("cure.plain", triage.SQLText(h.recipe.query))
	p.command("cure.cmd.replace", triage.Key(h.keys[0]))
	p.risk("cure.risk.refresh", triage.Duration(h.every))
	p.wayBack("cure.hold.refresh-back")
	return nil
}

// refresh keeps the held keys true to their rows for as long as they are held, or until an undo in any process.
func (h holding) refresh(ctx context.Context, r *run, held []spot, deadlines map[string]time.Time) (proof, error) {
	db, err := r.primaryDB(ctx)
	if err != nil {
		return nil, err
	}
	defer db.release()
	f := &filler{
		run: r, db: db, family: h.family,
		read:     func(ctx context.Context, id string) (value, bool, error) { return h.recipe.read(ctx, db, id) },
		deadline: func(key string) time.Time { return deadlines[key] },
	}
	extended := r.did
	for began := time.Now(); time.Since(began)+h.every < h.by; {
		if err := pause(ctx, h.every); err != nil {
			return nil, err
		}
		if e, err := readEntry(r.entry.path); err == nil && e.undone {
			r.stop()
			return nil, context.Canceled
		}
		for batch := range slices.Chunk(held, batchSize) {
			if err := f.refresh(ctx, batch); err != nil {
				return nil, err
			}
		}
		r.progress(int(time.Since(began).Seconds()), int(h.by.Seconds()),
			triage.M("cure.and", triage.Sub(extended), triage.Sub(triage.M("cure.part.refreshed", triage.Count(f.filled)))))
	}
	return settled(triage.CannotTell, "cure.proof.hold-over"), nil
}

// refresh replaces each value that differs from its row, unless the application has replaced or deleted it since it was read.
func (f *filler) refresh(ctx context.Context, spots []spot) error {
	live, err := f.run.fleet.values(ctx, f.family, spots)
	if err != nil {
		return err
	}
	for _, old := range live {
		if old.kind != "string" && old.kind != "hash" {
			continue
		}
		began := time.Now()
		v, found, err := f.read(ctx, old.id)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		if where, form := differ(v, old); where == "" || form {
			continue
		}
		ttl := brief(time.Since(began))
		answers, err := f.run.fleet.write(ctx, replaceScript, call{spot: old.spot, args: v.args(old.value.digest(), ttl)})
		if _, err := f.confirm(ctx, []pending{{old.spot, old.id, v}}, answers, ttl, err); err != nil {
			return err
		}
	}
	return nil
}
