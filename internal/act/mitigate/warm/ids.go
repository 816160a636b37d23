package warm

import (
	"context"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// idsWereNamed reports whether the operator or the config gave the query of all ids.
func (w *warming) idsWereNamed(p *cure.Planner) bool {
	return w.family.IDs != "" || p.AnyGiven(cure.OptIDs)
}

// findIDs plans the list of ids, and learns whether the family's keys hold them.
func (w *warming) findIDs(ctx context.Context, p *cure.Planner) error {
	if p.DB == nil {
		return triage.Refuse("cure.no.mysql")
	}
	if p.Query().Shape == "" && w.family.Query == "" && !w.idsWereNamed(p) && w.guessIDs(ctx, p) {
		return nil
	}
	if err := w.planIDs(ctx, p); err != nil || w.hashed {
		return err
	}
	var err error
	w.hashed, err = w.ids.SpellNone(ctx, p.DB, w.family, w.live.Locations)
	return err
}

// guessIDs tries the table that the family is named after, since quick statements may never be seen.
// The guess stands only if that table has the ids of cached keys. It picks pages to ask for, and no value comes from it.
func (w *warming) guessIDs(ctx context.Context, p *cure.Planner) bool {
	if w.hashed || len(w.live.Locations) == 0 {
		return false
	}
	tables, _ := p.DB.Query(ctx, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() LIMIT 10000") // With none, there is no guess.
	var best string
	for _, row := range tables.Rows {
		if name := row[0].String; keyname.NamesTable(w.family.Glob(), name) && (best == "" || len(name) < len(best)) {
			best = name
		}
	}
	if best == "" {
		return false
	}
	guess := w.family
	guess.IDs = "SELECT id FROM " + sqlpool.QuoteName(best)
	ids, err := backfill.PlanIDs(ctx, p, guess)
	if err != nil {
		return false
	}
	if none, err := ids.SpellNone(ctx, p.DB, w.family, w.live.Locations); none || err != nil {
		return false
	}
	w.ids = ids
	return true
}
