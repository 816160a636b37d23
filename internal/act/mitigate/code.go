package mitigate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var codeOptions = []cure.Option{optKind, optIn, cure.OptFamily, optIDForm, optReads, optPath, optPerClient}

var (
	optKind      = cure.Option{Name: "kind"}
	optIn        = cure.Option{Name: "in"}
	optIDForm    = cure.Option{Name: "id-form"}
	optReads     = cure.Option{Name: "reads"}
	optPath      = cure.Option{Name: "path"}
	optPerClient = cure.Option{Name: "per-client"}
)

const maxPerClient = 1_000_000

// planCode prints the lasting fix, in the application's own terms and with this incident's names and numbers.
func planCode(_ context.Context, p *cure.Planner) error {
	if recipes.HasChore(string(p.Finding.Topic)) {
		return planChore(p)
	}
	f, badFamily := codeFamilyOf(p)
	// Without a server, `fix code KIND` prints Go whatever the keys look like.
	application := recipes.Go
	if p.Frames.Watched() {
		application = cmp.Or(f.framework.Name, application)
	}
	if given, _ := p.Given(optIn); slices.Contains(recipes.Applications(), recipes.Target(given)) {
		application = recipes.Target(given)
	}

	kind := chooseKind(p, application, f)
	if kind == recipes.KindRateLimit {
		return planRateLimit(p)
	}
	p.Text(optIn, string(application), asStrings(recipes.Applications())...)
	p.ShowField(cure.OptFamily, f.name)
	p.Title("cure.code.title", triage.Name(string(kind)), triage.Name(string(application)))
	if badFamily != nil {
		return badFamily
	}
	fix, ok := recipes.Find(kind, application)
	if !ok {
		return triage.Refuse("cure.code.no.fix", triage.Name(string(kind)), triage.Name(string(application)), triage.List(triage.Name, asStrings(kindsFor(application))))
	}
	params, err := f.fill(p, fix)
	if err == nil {
		err = writeFix(p, fix, params)
	}
	explainFramework(p, f.framework, application)
	return err
}

// explainFramework says which signs show the framework, or that none does.
func explainFramework(p *cure.Planner, framework cure.Framework, chosen recipes.Target) {
	reasons := triage.Arg{Kind: triage.ArgList}
	for _, key := range framework.Keys {
		reasons.List = append(reasons.List, triage.Sub(triage.M("cure.code.from.key", triage.Key(key))))
	}
	if framework.SQL {
		reasons.List = append(reasons.List, triage.Sub(triage.M("cure.code.from.sql")))
	}
	switch given, _ := p.Given(optIn); {
	case framework.Name == chosen:
		p.Step("cure.code.told", triage.Name(string(framework.Name)), reasons)
	case framework.Name != "":
		p.Step("cure.code.told.other", triage.Name(string(framework.Name)), reasons)
	case given == "" && p.Frames.Watched():
		p.Step("cure.code.untold")
	}
}

// writeFix puts the source in the plan, with what the fix does, what it does not, and how it was checked.
func writeFix(p *cure.Planner, fix recipes.Fix, params recipes.Params) error {
	target, kind := string(fix.Target), string(fix.Kind)
	note := "cure.code." + triage.Phrase(fix.Target) + "." + triage.Phrase(fix.Kind)
	if fix.Support == recipes.Already {
		return triage.Needless(note)
	}
	source, err := fix.Render(params)
	if misfit, ok := errors.AsType[recipes.Misfit](err); ok {
		return triage.Refuse("cure.code.no."+triage.Phrase(misfit), triage.Name(kind), triage.Name(target), triage.Pattern(params.Key))
	}
	p.Sheet.Source = source
	p.Step("cure.code.does." + triage.Phrase(fix.Kind))
	if fix.Support != "" {
		p.Step("cure.code.support."+triage.Phrase(fix.Support), triage.Name(target), triage.Sub(triage.M(note)))
	}
	p.Step("cure.code.check."+triage.Phrase(fix.Check), triage.Sub(triage.M("cure.code.with."+triage.Phrase(fix.Target))))
	p.Risk("cure.code.limit." + triage.Phrase(fix.Kind))
	return err
}

func asStrings[T ~string](items []T) (words []string) {
	for _, item := range items {
		words = append(words, string(item))
	}
	return words
}
