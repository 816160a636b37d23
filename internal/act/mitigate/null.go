package mitigate

import (
	"cmp"
	"context"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var nullOptions = []cure.Option{cure.OptKeys, cure.OptQuery, cure.OptTTL, cure.OptUnverified, cure.OptServer}

// maxNullTTL bounds how long a marker can hide a new row from an application that does not delete it.
const maxNullTTL = 10 * time.Minute

func nullUnfit(e *cure.Env, f triage.Finding) triage.Msg {
	switch {
	case !slices.ContainsFunc(e.Config.Caches, func(entry config.Cache) bool { return entry.Null != nil }):
		return triage.M("cure.no.null")
	case len(e.Targets.MySQL) == 0:
		return triage.M("cure.no.mysql")
	case f.Variant == triage.RandomIDs:
		return triage.M("cure.no.random-ids")
	}
	return triage.Msg{}
}

// planNull writes null markers for ids that have no row.
func planNull(ctx context.Context, p *cure.Planner) error {
	var draft []string
	if f, err := p.FamilyNamed(p.FamilyDraft(p.Finding)); err == nil {
		for _, id := range p.Finding.IDs {
			if f.Has(f.KeyFor(id)) {
				draft = append(draft, f.KeyFor(id))
			}
		}
	}
	keys, err := p.NamedKeys(draft)
	if err != nil {
		return err
	}
	p.Title("cure.null.title", cure.SomeKeys(keys))
	f := p.FamilyOf(keys[0])
	if f.Null == nil {
		return triage.Refuse("cure.no.null")
	}
	if err := f.HoldsAll(keys); err != nil {
		return err
	}
	query := cmp.Or(f.Query, p.DraftQuery())
	table, _ := sqltext.Source(f.IDs)
	if column := sqltext.OnlyColumn(f.IDs); query == "" && table != "" && column != "" {
		query = "SELECT " + column + " FROM " + table + " WHERE " + column + " = ?"
	}
	query = p.Text(cure.OptQuery, query)
	ttl := p.Duration(cure.OptTTL, time.Minute, time.Second, maxNullTTL)

	if err := p.Pin(ctx, keys[0]); err != nil {
		return err
	}
	k, err := backfill.SampleLiveKeys(ctx, p, f)
	if err != nil {
		return err
	}
	if f.Encoding == config.EncodingHash || slices.ContainsFunc(k.Entries, func(row keyspace.Entry) bool { return row.Kind != "string" }) {
		return triage.Refuse("cure.no.null-hash", triage.Pattern(f.Name()))
	}
	if err := p.ChooseCache(k.Locations); err != nil {
		return err
	}
	if err := p.UseDB(ctx); err != nil {
		return err
	}
	recipe, err := backfill.NewRecipe(ctx, p.DB, query, config.EncodingJSON)
	if err != nil {
		return err
	}
	if err := checkNullQuery(ctx, p, recipe, f, k, query == f.Query); err != nil {
		return err
	}
	keys, err = absentKeys(ctx, p, recipe, f, keys)
	if err != nil {
		return err
	}

	p.Step("cure.null.step", triage.Count(len(keys)), triage.Duration(backfill.BriefTTL), triage.Duration(ttl))
	p.Command("cure.plain", triage.SQLText(recipe.Query))
	p.Command("cure.cmd.marker", triage.Key(keys[0]), triage.Name(strconv.Quote(*f.Null)), triage.Name(strconv.FormatInt(backfill.BriefTTL.Milliseconds(), 10)))
	p.Command("cure.cmd.keep", triage.Key(keys[0]))
	p.Risk("cure.risk.null", triage.Duration(ttl))
	p.WayBack("cure.null.back")
	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		return writeMarkers(ctx, r, recipe, f, keys, ttl)
	}
	return nil
}

// checkNullQuery wants the query to find the rows of most live keys, since one on the wrong table or column finds
// ids absent that are not. With no live key, only the config's own query is trusted.
func checkNullQuery(ctx context.Context, p *cure.Planner, r *backfill.Recipe, f cure.Family, k backfill.LiveKeys, configured bool) error {
	const enoughToRefute = 3
	found := 0
	for _, live := range k.Entries {
		missing, err := isAbsent(ctx, r, p.DB, f.IDOf(live.Key))
		if err != nil {
			return err
		}
		if !missing {
			found++
		}
		if 2*found > len(k.Entries) {
			return nil
		}
	}
	switch {
	case len(k.Entries) == 0 && configured:
		return nil
	case len(k.Entries) >= enoughToRefute && found == 0:
		return triage.Refuse("cure.no.finds-nothing", triage.Pattern(f.Name()))
	case !p.Switch(cure.OptUnverified):
		return triage.Refuse("cure.no.null-unverified", triage.Pattern(f.Name()), triage.Count(found), triage.Count(len(k.Entries)))
	}
	p.Risk("cure.risk.null-unverified")
	return nil
}

// absentKeys leaves out the ids that have a row, and those that are about to.
func absentKeys(ctx context.Context, p *cure.Planner, r *backfill.Recipe, f cure.Family, keys []string) ([]string, error) {
	isNext, err := nextIDs(ctx, r, p.DB)
	if err != nil {
		return nil, err
	}
	var absent, existing, next []string
	for _, key := range keys {
		id := f.IDOf(key)
		switch missing, err := isAbsent(ctx, r, p.DB, id); {
		case err != nil:
			return nil, err
		case !missing:
			existing = append(existing, key)
		case isNext(id):
			next = append(next, key)
		default:
			absent = append(absent, key)
		}
	}
	if len(existing) > 0 {
		p.Step("cure.null.exist", cure.SomeKeys(existing))
	}
	if len(next) > 0 {
		p.Step("cure.null.next", cure.SomeKeys(next))
	}
	if len(absent) == 0 {
		return nil, triage.Refuse("cure.no.none-absent", triage.Sub(p.Sheet.Steps[len(p.Sheet.Steps)-1]))
	}
	return absent, nil
}

// isAbsent is true only if the query ran and found nothing, under any spelling that MySQL accepts.
func isAbsent(ctx context.Context, r *backfill.Recipe, db *sqlpool.Session, id string) (bool, error) {
	bound, _ := backfill.Bind(id, r.Integer)
	found, err := db.Query(ctx, r.Query, bound)
	return err == nil && len(found.Rows) == 0, err
}

// nextIDs returns a test for the ids just above the largest: 100 of them, or 1% up to 100,000.
func nextIDs(ctx context.Context, r *backfill.Recipe, db *sqlpool.Session) (func(id string) bool, error) {
	if !r.Integer {
		return func(string) bool { return false }, nil
	}
	found, err := db.Query(ctx, "SELECT COALESCE(MAX("+sqlpool.QuoteName(r.Column)+"), 0) FROM "+r.Table)
	largest, ok := new(big.Int).SetString(found.Scalar(), 10)
	if err != nil || !ok {
		return nil, cmp.Or(err, triage.Refuse("cure.bad.id-column", triage.Name(r.Column)))
	}
	size, _ := largest.Float64()
	last := new(big.Int).Add(largest, big.NewInt(int64(min(max(size/100, 100), 100_000))))
	return func(id string) bool {
		n, ok := new(big.Int).SetString(id, 10)
		return ok && n.Cmp(largest) > 0 && n.Cmp(last) <= 0
	}, nil
}

func writeMarkers(ctx context.Context, r *cure.Run, recipe *backfill.Recipe, of cure.Family, keys []string, ttl time.Duration) (proof.Judge, error) {
	f := &backfill.Filler{
		Run: r, Family: of,
		Read: func(ctx context.Context, id string) (keyspace.Value, bool, error) {
			missing, err := isAbsent(ctx, recipe, r.DB, id)
			return keyspace.StringValue(*of.Null), missing, err
		},
		Deadline: func(key string) time.Time { return time.Now().Add(ttl - cure.Scatter(key, ttl/10)) },
	}
	err := f.FillNamed(ctx, keys, func() triage.Msg {
		return cure.WithCounts(triage.M("cure.did.null", triage.Count(f.Filled), triage.Duration(ttl)),
			cure.Counted("cure.part.present", f.Present), cure.Counted("cure.part.has-row", f.Unfit+f.Raced))
	})
	if err != nil {
		return nil, err
	}
	r.Unshare(ctx, *of.Null, f.Kept)
	return r.Applied().LoadFalls(ctx, f.Kept, true), nil
}
