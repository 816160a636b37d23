package warm

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// tryRecipe plans to write the keys from their rows, or says why only the application can fill them.
// The faults of a query that the operator wrote block the plan. Those of the tool's own draft only rule the draft out.
func (w *warming) tryRecipe(ctx context.Context, p *cure.Planner) (whyNot triage.Msg, err error) {
	name := triage.Pattern(w.family.Name())
	typed := p.AnyGiven(cure.OptQuery, cure.OptEncoding)
	unverified, _ := p.Given(cure.OptUnverified)
	drafted := !typed && w.family.Query == "" && unverified != cure.Yes
	var foreign triage.Msg
	if format := w.live.ForeignFormat(); !format.Empty() && !typed {
		foreign = triage.M("cure.why.foreign", name, triage.Sub(format))
	}
	switch {
	case drafted && !foreign.Empty():
		return foreign, nil
	case w.hashed || !w.family.HasID():
		return triage.M("cure.why.no-id", name), nil
	case !typed && len(p.Targets.MySQL) == 0, drafted && p.DraftQuery() == "":
		p.ShowField(cure.OptQuery, "")
		return triage.M("cure.why.no-query", name), nil
	}

	before := sheetOf(p)
	recipe, err := w.checkRecipe(ctx, p)
	switch {
	case err == nil || !drafted && foreign.Empty():
		p.ShowField(optURL, "")
		if err != nil {
			return triage.Msg{}, err
		}
		return triage.Msg{}, w.byRecipe(ctx, p, recipe)
	case !foreign.Empty():
		p.Sheet = before
		return foreign, nil
	}
	p.Sheet = before
	p.ShowField(cure.OptQuery, "")
	return w.whyDraftFailed(p, err), nil
}

func (w *warming) checkRecipe(ctx context.Context, p *cure.Planner) (*backfill.Recipe, error) {
	if err := p.UseDB(ctx); err != nil {
		return nil, err
	}
	if w.keys == nil {
		if err := w.planIDs(ctx, p); err != nil {
			return nil, err
		}
	}
	return backfill.PlanRecipe(ctx, p, w.family, w.live)
}

func (w *warming) whyDraftFailed(p *cure.Planner, err error) triage.Msg {
	name := triage.Pattern(w.family.Name())
	switch {
	case p.DB == nil || errors.Is(err, sqlpool.ErrNoGrant):
		return triage.M("cure.why.no-rows", triage.Sub(p.Explain(err)))
	case errors.Is(err, backfill.ErrNothingCompared):
		p.Switch(cure.OptUnverified)
		return triage.M("cure.why.nothing-live", name)
	}
	return triage.M("cure.why.not-rows", name)
}

func (w *warming) byRecipe(ctx context.Context, p *cure.Planner, recipe *backfill.Recipe) error {
	if err := p.ChooseCache(w.live.Locations); err != nil {
		return err
	}
	seen := w.live.LongestTTL.Round(time.Second)
	if seen > 2*time.Minute {
		seen = seen.Round(time.Minute)
	}
	ttl := p.Duration(cure.OptTTL, cmp.Or(w.family.TTL, seen, 5*time.Minute), time.Second, 30*24*time.Hour)
	example := w.family.KeyFor(cure.IDMark)
	checks := p.Sheet.Steps // A plan says what it does before how that was checked.
	p.Sheet.Steps = nil
	p.Step("cure.warm.step", triage.Duration(backfill.BriefTTL), triage.Duration(ttl), triage.Duration(ttl/10))
	if w.keys != nil {
		if err := checkNamed(ctx, p, w, recipe); err != nil {
			return err
		}
		example = w.keys[0]
	} else {
		w.planPace(p, "cure.warm.all-step", w.ids.Count, keysPerSecond, 2*recipe.ReadTime)
		p.Risk("cure.risk.warm-reads", triage.Rate(float64(2*w.rate)))
	}
	p.Sheet.Steps = append(p.Sheet.Steps, checks...)
	p.Command("cure.plain", triage.SQLText(recipe.Query))
	key, brief := triage.Key(example), triage.Name(strconv.FormatInt(backfill.BriefTTL.Milliseconds(), 10))
	switch recipe.Encoding {
	case config.EncodingString:
		p.Command("cure.cmd.place-string", key, brief)
	case config.EncodingHash:
		p.Command("cure.cmd.place-hash", key, brief)
	default:
		p.Command("cure.cmd.place-json", key, brief)
	}
	p.Command("cure.cmd.keep", key)
	p.Risk("cure.risk.delete-before-commit")
	p.WayBack("cure.warm.back", triage.Count(journal.MaxChanges))

	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		f := &backfill.Filler{
			Run: r, Family: w.family, Bulk: w.keys == nil,
			Read:     func(ctx context.Context, id string) (keyspace.Value, bool, error) { return recipe.Read(ctx, p.DB, id) },
			Deadline: func(key string) time.Time { return time.Now().Add(ttl + cure.Scatter(key, ttl/10)) },
		}
		did := func() triage.Msg {
			return cure.WithCounts(triage.M("cure.did.warm", triage.Count(f.Filled)),
				cure.Counted("cure.part.present", f.Present), cure.Counted("cure.part.no-row", f.Unfit-recipe.LeftOut), cure.Counted("cure.part.unchecked", recipe.LeftOut),
				cure.Counted("cure.part.raced", f.Raced))
		}
		var err error
		if w.keys != nil {
			err = f.FillNamed(ctx, w.keys, did)
		} else {
			err = w.ids.Each(ctx, r.DB, w.paced(ctx, r, func(ids []string) error {
				_, err := f.Fill(ctx, w.keysOf(ids))
				r.Progress(f.Total(), max(w.ids.Count, f.Total()), did())
				return err
			}))
		}
		if err == nil && w.keys != nil && f.Filled+f.Present+recipe.LeftOut == 0 {
			err = triage.Refuse("cure.no.nothing-filled")
		}
		return w.proof(ctx, r, f.Kept), err
	}
	return nil
}

// checkNamed refuses misspelt ids, and says how many keys need filling.
func checkNamed(ctx context.Context, p *cure.Planner, w *warming, r *backfill.Recipe) error {
	for _, key := range w.keys {
		if _, exact := backfill.Bind(w.family.IDOf(key), r.Integer); !exact {
			return triage.Refuse("cure.no.spelling", triage.Key(key), triage.Name(r.Column))
		}
	}
	present, _, err := p.Fleet.Existing(ctx, w.keys...)
	p.Step("cure.warm.missing", triage.Count(len(w.keys)-len(present)), triage.Count(len(w.keys)))
	return err
}
