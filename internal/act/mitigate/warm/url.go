package warm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// chosenURL is the operator's URL, or else the config's. A query that the operator gives comes before the config's URL.
func chosenURL(p *cure.Planner, f cure.Family) string {
	given, ok := p.Given(optURL)
	switch {
	case ok && given != hidePassword(f.URL):
		return given
	case !ok && p.AnyGiven(cure.OptQuery):
		return ""
	}
	return f.URL
}

// byApplication plans to have the application fill its own keys. address may be empty; whyNoRecipe then says why one is needed.
func (w *warming) byApplication(ctx context.Context, p *cure.Planner, address string, whyNoRecipe triage.Msg) error {
	w.headers = http.Header{}
	maps.Copy(w.headers, p.Config.Headers)
	if w.keys != nil {
		return w.byNamedPages(ctx, p, address, whyNoRecipe)
	}
	if len(p.Targets.MySQL) > 0 && p.DB == nil {
		if err := p.UseDB(ctx); err != nil {
			return err
		}
	}
	if list, _ := p.Given(optPages); list != "" {
		if err := w.byList(ctx, p, address, list); !errors.Is(err, errOnePage) {
			return err
		}
		p.ShowField(optPages, "")
		address = cmp.Or(address, list)
	}
	return w.byFamilyPages(ctx, p, address, whyNoRecipe)
}

// byFamilyPages has no list from the operator. It goes by the ids if the URL takes one, or else by the access log.
func (w *warming) byFamilyPages(ctx context.Context, p *cure.Planner, address string, whyNoRecipe triage.Msg) error {
	// Trying the ids adds fields to the plan. They are taken out again unless the URL takes an id.
	before := sheetOf(p)
	noIDs := w.findIDs(ctx, p)
	// With hashed keys nothing shows which ids are wanted, and a log does.
	if noIDs == nil && (!w.hashed || p.Config.AccessLog == "") {
		address = w.withID(ctx, p, address)
	}
	takesID := strings.Contains(address, cure.IDMark)
	switch {
	case noIDs != nil && (takesID || w.idsWereNamed(p)):
		p.ShowField(optURL, hidePassword(address))
		return noIDs
	case takesID:
		p.ShowField(optURL, hidePassword(address))
		return w.planVisits(ctx, p, address, nil)
	}
	p.Sheet = before
	p.ShowField(optURL, hidePassword(address))
	idsWouldDo := noIDs == nil && !w.hashed
	knowsSite := address != "" || p.Config.Probe != ""
	if p.Config.AccessLog != "" && (knowsSite || !idsWouldDo) {
		return w.byList(ctx, p, address, p.Config.AccessLog)
	}
	return w.askForPages(p, address, noIDs == nil, whyNoRecipe)
}

// askForPages asks for what is nearest to hand: a URL that takes an id, or a list of pages.
func (w *warming) askForPages(p *cure.Planner, address string, hasIDs bool, whyNoRecipe triage.Msg) error {
	p.ShowField(optPages, "")
	switch {
	case address != "" && hasIDs && !w.hashed:
		return p.Ask(optPages, "cure.ask.id-or-pages", shown(address), triage.Name(w.ids.Column))
	case address != "":
		return p.Ask(optPages, "cure.ask.more-pages", shown(address))
	case !hasIDs:
		return p.Ask(optPages, "cure.ask.pages", triage.Sub(whyNoRecipe))
	}
	return p.Ask(optURL, "cure.ask.family-url", triage.Sub(whyNoRecipe), triage.Name(w.ids.Column))
}

func (w *warming) byNamedPages(ctx context.Context, p *cure.Planner, address string, whyNoRecipe triage.Msg) error {
	if address == "" || len(w.keys) > 1 {
		address = w.withID(ctx, p, address)
	}
	if p.ShowField(optURL, hidePassword(address)) == "" {
		return p.Ask(optURL, "cure.ask.url", triage.Sub(whyNoRecipe))
	}
	return w.planVisits(ctx, p, address, nil)
}

var (
	urlPart = regexp.MustCompile(`[^/?&=.]+`)
	number  = regexp.MustCompile(`^\d+$`)
)

// withID turns the URL of one page into that of any, if just one part of it is an id. With no URL, it tries the probe's.
func (w *warming) withID(ctx context.Context, p *cure.Planner, address string) string {
	if strings.Contains(address, cure.IDMark) || !w.family.HasID() && w.ids == nil {
		return address
	}
	known := slices.Clone(w.keys)
	for _, s := range w.live.Locations {
		known = append(known, s.Key)
	}
	isID := func(part string) bool {
		if w.ids != nil {
			listed, _ := w.ids.Has(ctx, p.DB, part) // A part that cannot be looked up is left as it is.
			return listed || w.ids.Integer && number.MatchString(part)
		}
		return slices.Contains(known, w.family.KeyFor(part)) || number.MatchString(part) && number.MatchString(w.family.IDOf(known[0]))
	}
	page := cmp.Or(address, p.Config.Probe)
	origin := originOf(page)
	path := page[len(origin):]
	const mostParts = 16
	ids := slices.DeleteFunc(urlPart.FindAllStringIndex(path, mostParts), func(at []int) bool {
		part, err := url.PathUnescape(path[at[0]:at[1]])
		return err != nil || !isID(part)
	})
	if len(ids) != 1 {
		return address
	}
	return origin + path[:ids[0][0]] + cure.IDMark + path[ids[0][1]:]
}
