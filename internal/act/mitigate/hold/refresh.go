package hold

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func planRefresh(ctx context.Context, p *cure.Planner, h *holding) (err error) {
	h.every, p.Renews = max(h.every, 100*time.Millisecond), true
	h.family, err = p.FamilyOfKeys(h.keys)
	if err != nil {
		return err
	}
	if err := p.CheckGrants(ctx, h.keys[0], "get hgetall set hset unlink"); err != nil {
		return err
	}
	k, err := backfill.SampleLiveKeys(ctx, p, h.family)
	if err != nil {
		return err
	}
	if err := p.UseDB(ctx); err != nil {
		return err
	}
	h.recipe, err = backfill.PlanRecipe(ctx, p, h.family, k)
	if err != nil {
		return err
	}
	p.Step("cure.hold.refresh-step", triage.Duration(h.every), triage.Duration(h.by))
	p.Command("cure.plain", triage.SQLText(h.recipe.Query))
	p.Command("cure.cmd.replace", triage.Key(h.keys[0]))
	p.Risk("cure.risk.refresh", triage.Duration(h.every))
	p.WayBack("cure.hold.refresh-back")
	return nil
}

// refresh keeps the held keys true to their rows for as long as they are held, or until an undo in any process.
func (h holding) refresh(ctx context.Context, r *cure.Run, held []keyspace.Location, deadlines map[string]time.Time) (proof.Judge, error) {
	f := &backfill.Filler{
		Run: r, Family: h.family,
		Read: func(ctx context.Context, id string) (keyspace.Value, bool, error) {
			return h.recipe.Read(ctx, r.DB, id)
		},
		Deadline: func(key string) time.Time { return deadlines[key] },
	}
	extended, all := r.Did, len(held)
	for began := time.Now(); time.Since(began)+h.every < h.by; {
		if err := cure.Pause(ctx, h.every); err != nil {
			return nil, err
		}
		if r.Entry.UndoneSince() {
			r.Stop()
			return nil, context.Canceled
		}
		for batch := range slices.Chunk(slices.Clone(held), keyspace.BatchSize) {
			ended, err := refreshKeys(ctx, f, batch, h.markers)
			if err != nil {
				return nil, err
			}
			// Whatever the application caches there next is its own.
			held = slices.DeleteFunc(held, func(s keyspace.Location) bool { return slices.Contains(ended, s) })
		}
		r.Progress(int(time.Since(began).Seconds()), int(h.by.Seconds()),
			cure.WithCounts(triage.M("cure.and", triage.Sub(extended), triage.Sub(triage.M("cure.part.refreshed", triage.Count(f.Filled)))),
				cure.Counted("cure.part.ended", all-len(held))))
	}
	return proof.Settled(triage.CannotTell, "cure.proof.hold-over"), nil
}

// refreshKeys replaces each value that differs from its row, unless the application has replaced or deleted it since it was read.
// It returns the keys that it cannot keep true, as when the row is gone, having let them go.
func refreshKeys(ctx context.Context, f *backfill.Filler, locations []keyspace.Location, m keyspace.Markers) (ended []keyspace.Location, err error) {
	live, err := f.Run.Fleet.Values(ctx, locations)
	if err != nil {
		return nil, err
	}
	for _, old := range live {
		if old.Kind != "hash" && (old.Kind != "string" || slices.Contains(m.Values, old.Value.Parts[0])) {
			continue
		}
		id, began := f.Family.IDOf(old.Key), time.Now()
		v, found, err := f.Read(ctx, id)
		if err != nil {
			return ended, err
		}
		fields, form := []string(nil), false
		if found {
			fields, form = backfill.Differ(v, old)
		}
		switch {
		case !found || form:
			done, err := letGo(ctx, f, old, found)
			if err != nil {
				return ended, err
			}
			if done {
				ended = append(ended, old.Location)
			}
		case len(fields) > 0:
			ttl := backfill.BriefFor(time.Since(began))
			answers, err := f.Run.Fleet.Write(ctx, keyspace.Replace(old.Location, old.Value, v, ttl))
			if _, err := f.Confirm(ctx, []backfill.Pending{{Location: old.Location, ID: id, Value: v}}, answers, ttl, err); err != nil {
				return ended, err
			}
		}
	}
	return ended, nil
}

// letGo deletes a held key. It leaves the value of a row that the application has cached anew with a TTL of its
// own: that is as fresh as any, and to delete a hot key is to start a stampede.
func letGo(ctx context.Context, f *backfill.Filler, old keyspace.Entry, hasRow bool) (done bool, err error) {
	ttls, err := f.Run.Fleet.TTLs(ctx, []keyspace.Location{old.Location})
	if err != nil {
		return false, err
	}
	if hasRow && ttls[0].Expires.Sub(f.Deadline(old.Key)).Abs() > keyspace.ClockSlack {
		return true, nil
	}
	answer, err := f.Run.Fleet.WriteOne(ctx, keyspace.Remove(old.Location, old.Value.Digest(), 0))
	return answer == keyspace.Done, err
}
