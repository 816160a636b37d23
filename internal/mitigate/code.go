package mitigate

import (
	"cmp"
	"context"
	"slices"

	"github.com/cachetriage/cachetriage/internal/recipes"
	"github.com/cachetriage/cachetriage/internal/triage"
)

func (p *planner) code(context.Context) error {
	// Those that fit the finding come first.
	fitting := recipes.For(string(p.finding.Kind), string(p.finding.Cause))
	var kinds []string
	for _, kind := range slices.Concat(fitting, recipes.Kinds()) {
		kinds = append(kinds, string(kind))
	}
	kinds = distinct(kinds)
	// A fault's name stands for its first recipe.
	if named, _ := p.given(optKind); len(recipes.For(named, "")) > 0 {
		p.request.Fields = append([]triage.Field{{Name: optKind.Name, Value: string(recipes.For(named, "")[0])}}, p.request.Fields...)
	}
	kind := p.text(optKind, kinds[0], kinds...)
	language := p.text(optIn, string(recipes.Go), string(recipes.Go), string(recipes.Java))
	p.title("cure.code.title", triage.Name(kind), triage.Name(language))

	var f family
	// A draft that is no family leaves the recipe its own example.
	draft, _ := p.c.familyNamed(p.c.familyDraft(p.finding))
	if pattern := p.text(optFamily, draft.name()); pattern != "" {
		var err error
		if f, err = p.c.familyNamed(pattern); err != nil {
			return err
		}
	}
	params := recipes.Params{
		Key: f.Key, TTL: f.TTL, Bloom: f.Bloom, Rebuild: p.finding.Rebuild,
		Query:      cmp.Or(f.Query, first(p.finding.Queries).Shape),
		UsualReads: p.c.frames.latest().verdict.Usual[triage.DBReads].Or(0),
	}
	if f.Null != nil {
		params.Null = *f.Null
	}
	if survey := p.c.frames.survey(); survey != nil && params.TTL == 0 {
		if i := slices.IndexFunc(survey.Families, func(seen triage.Family) bool { return f.has(seen.Example) }); i >= 0 {
			params.TTL = survey.Families[i].MaxTTL
		}
	}
	var err error
	p.plan.Source, err = recipes.Render(recipes.Kind(kind), recipes.Language(language), params)
	return err
}
