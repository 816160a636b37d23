// Package warm fills missing keys, from a query or by asking the application for their pages.
package warm

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/backfill"
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var Options = []cure.Option{
	cure.OptKeys, optAll, cure.OptFamily, cure.OptQuery, cure.OptEncoding, optURL, optPages, optPublic,
	cure.OptIDs, cure.OptTTL, cure.OptRate, optReads, optBusy, cure.OptUnverified, backfill.OptFewerConditions, cure.OptServer, cure.OptMayEvict, cure.OptAllowGuarded,
}

var (
	optAll    = cure.Option{Name: "all", Bytes: true, Redact: keyname.RedactPattern}
	optURL    = cure.Option{Name: "url", Unjournalled: true} // A URL may hold a token.
	optPages  = cure.Option{Name: "pages", Unjournalled: true}
	optPublic = cure.Option{Name: "public", Unjournalled: true}
	optReads  = cure.Option{Name: "added-reads"}
	optBusy   = cure.Option{Name: "busy"}
)

// warming is what a plan to warm has settled, whether by recipe or by URL.
type warming struct {
	family    cure.Family
	live      backfill.LiveKeys
	keys      []string // nil for the whole family
	asksPages bool
	headers   http.Header // sent with each page

	// The rest is for a whole family.
	glob   string
	hashed bool // its keys cannot be spelt from ids, so only the application can fill them
	ids    *backfill.IDList
	rate   int // keys or pages a second
	busy   int // Threads_running at which it waits
	reads  int // a second, that pages may add to MySQL; 0 for a share of what it has
	// asVisitors is set once the pages are known to fill the keys that visitors read.
	asVisitors bool
}

func Plan(ctx context.Context, p *cure.Planner) error {
	w, err := warmWhat(p)
	if err != nil {
		return err
	}
	if err := p.Pin(ctx, w.family.KeyFor("1")); err != nil {
		return err
	}
	w.live, err = backfill.SampleLiveKeys(ctx, p, w.family)
	if err != nil {
		return err
	}
	if err := w.checkRole(p); err != nil {
		return err
	}
	pages, _ := p.Given(optPages)
	if address := chosenURL(p, w.family); address != "" || pages != "" {
		return w.byApplication(ctx, p, address, triage.Msg{})
	}
	whyNot, err := w.tryRecipe(ctx, p)
	if err != nil || whyNot.Empty() {
		return err
	}
	return w.byApplication(ctx, p, "", whyNot)
}

// checkRole refuses to fill a whole family that is no cache. A hashed pattern may match others' keys, which it does not write.
func (w *warming) checkRole(p *cure.Planner) error {
	if w.keys != nil {
		return nil
	}
	if err := p.CheckRole(w.glob, triage.Pattern(w.glob)); err != nil || w.hashed {
		return err
	}
	return p.CheckRoles(w.live.Locations)
}

// sheetOf copies the plan so far, to go back to if what is tried next is dropped.
func sheetOf(p *cure.Planner) triage.Plan {
	sheet := p.Sheet
	sheet.Fields = slices.Clone(sheet.Fields)
	return sheet
}

// warmWhat chooses between named keys and a whole family.
func warmWhat(p *cure.Planner) (*warming, error) {
	all, _ := p.Given(optAll)
	named, _ := p.Given(cure.OptKeys)
	pages, _ := p.Given(optPages)
	manyKeys := len(p.Finding.Keys) == 0 && p.Finding.Kind != triage.Breakdown && p.Finding.Kind != ""
	if named == "" && all == "" && (manyKeys || pages != "") {
		all = p.ShowField(optAll, p.FamilyDraft(p.Finding))
		if all == "" {
			return nil, p.Ask(optAll, "cure.no.family")
		}
	}
	if all != "" {
		return wholeFamily(p, all)
	}
	// A page that needs keys of two families fills both when either is asked for.
	draft := slices.DeleteFunc(slices.Clone(p.Finding.Keys), func(key string) bool { return !p.FamilyOf(p.Finding.Keys[0]).Has(key) })
	keys, err := p.NamedKeys(draft)
	if err != nil {
		p.ShowField(optAll, "")
		return nil, err
	}
	if pages != "" {
		p.ShowField(optPages, pages)
		return nil, triage.Refuse("cure.no.pages-for-keys")
	}
	p.Title("cure.warm.title", cure.SomeKeys(keys))
	family, err := p.FamilyOfKeys(keys)
	return &warming{family: family, keys: keys}, err
}

func wholeFamily(p *cure.Planner, pattern string) (*warming, error) {
	p.Subjects = []string{p.ShowField(optAll, pattern)}
	p.Title("cure.warm.all-title", triage.Pattern(pattern))
	family, err := p.FamilyNamed(pattern)
	if err == nil {
		return &warming{family: family, glob: family.Glob()}, nil
	}
	if !strings.Contains(pattern, "*") || strings.Contains(pattern, cure.IDMark) {
		return nil, err
	}
	// No one id spells a key of a pattern with several stars.
	family.Key = pattern
	return &warming{family: family, glob: pattern, hashed: true}, nil
}

func (w *warming) proof(ctx context.Context, r *cure.Run, kept []keyspace.Location) proof.Judge {
	if w.keys == nil {
		kept = nil // Most of a family's keys are read seldom.
	}
	// In a breakdown, only the key that is being rebuilt can be the cure.
	aimed := r.Finding.Kind != triage.Breakdown || len(r.Finding.Keys) == 0 || slices.ContainsFunc(r.Finding.Keys, func(key string) bool {
		return slices.ContainsFunc(kept, func(s keyspace.Location) bool { return s.Key == key }) || w.keys == nil && (w.hashed || w.family.Has(key))
	})
	applied := r.Applied()
	applied.Asked, applied.Unaccounted = w.asksPages, w.hashed
	return applied.LoadFalls(ctx, kept, aimed && r.Finding.Kind != triage.Penetration && r.Finding.Kind != triage.Database)
}
