package mitigate

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// fixesForFault lists the recipes for each fault, best first. The first row that matches is used; an empty cause or variant matches any.
var fixesForFault = []struct {
	fault   triage.Kind
	cause   triage.Cause
	variant triage.Variant
	kinds   []recipes.Kind
}{
	// Random ids never repeat, so markers would only eat memory.
	{triage.Penetration, "", triage.RandomIDs, []recipes.Kind{recipes.KindValidate, recipes.KindFilter, recipes.KindRateLimit}},
	{triage.Penetration, "", triage.FewIDs, []recipes.Kind{recipes.KindValidate, recipes.KindNull, recipes.KindFilter, recipes.KindRateLimit}},
	{triage.Penetration, "", "", []recipes.Kind{recipes.KindValidate, recipes.KindFilter, recipes.KindRateLimit, recipes.KindNull}},
	// A key that is deleted leaves no old value to serve.
	{triage.Breakdown, "", triage.Deleted, []recipes.Kind{recipes.KindLock, recipes.KindSingleflight}},
	{triage.Breakdown, "", "", []recipes.Kind{recipes.KindLock, recipes.KindSingleflight, recipes.KindLogical}},
	{triage.Avalanche, triage.MassExpiry, "", []recipes.Kind{recipes.KindJitter, recipes.KindBreaker, recipes.KindLocal}},
	{triage.Avalanche, triage.RedisDown, "", []recipes.Kind{recipes.KindTimeout, recipes.KindBreaker, recipes.KindLocal}},
	{triage.Avalanche, triage.RedisRefusing, "", []recipes.Kind{recipes.KindBreaker, recipes.KindLocal, recipes.KindTimeout}},
	// No TTL helps a key that is lost early.
	{triage.Avalanche, "", "", []recipes.Kind{recipes.KindBreaker, recipes.KindLocal, recipes.KindLock}},
	{triage.ExpiryWave, "", "", []recipes.Kind{recipes.KindJitter}},
	{triage.Database, "", "", []recipes.Kind{recipes.KindBreaker}},
	{triage.Load, "", "", []recipes.Kind{recipes.KindRateLimit, recipes.KindBreaker}},
	// With no finding: a fix that needs to know nothing of the ids.
	{"", "", "", []recipes.Kind{recipes.KindLock}},
}

// fixesForTopic is for advice that needs other fixes than the fault that it would turn into.
var fixesForTopic = map[triage.Topic][]recipes.Kind{
	triage.UncachedSQL: {recipes.KindLock, recipes.KindJitter},
	triage.EmptyReads:  {recipes.KindNull, recipes.KindFilter},
}

// kindOfFault is what a fault's name stands for, as in `fix code breakdown`.
var kindOfFault = map[triage.Kind]recipes.Kind{
	triage.Penetration: recipes.KindValidate, triage.Breakdown: recipes.KindLock, triage.Avalanche: recipes.KindJitter,
	triage.ExpiryWave: recipes.KindJitter, triage.Database: recipes.KindBreaker, triage.Load: recipes.KindRateLimit,
}

// chooseKind lists the field of the kind, and returns the operator's or else the best.
func chooseKind(p *cure.Planner, application recipes.Target, f codeFamily) recipes.Kind {
	kinds := rankedFixes(p.Finding, application, f)
	given, _ := p.Given(optKind)
	kind := recipes.Kind(given)
	if standsFor, ok := kindOfFault[triage.Kind(given)]; ok {
		kind = standsFor
		if !slices.Contains(kinds, kind) {
			kind = rankedFixes(triage.Finding{Kind: triage.Kind(given)}, application, f)[0]
		}
	}
	if !slices.Contains(recipes.Kinds(), kind) {
		return recipes.Kind(p.Text(optKind, string(kinds[0]), asStrings(kinds)...))
	}
	return recipes.Kind(p.ShowField(optKind, string(kind), asStrings(kinds)...))
}

// rankedFixes lists the application's kinds: those that would help, then the rest of those for this fault, then all others.
func rankedFixes(finding triage.Finding, application recipes.Target, f codeFamily) []recipes.Kind {
	var forFault, helping []recipes.Kind
	for _, row := range fixesForFault {
		if row.fault == finding.Kind && emptyOrEqual(row.cause, finding.Cause) && emptyOrEqual(row.variant, finding.Variant) {
			forFault = row.kinds
			break
		}
	}
	if kinds, ok := fixesForTopic[finding.Topic]; ok {
		forFault = kinds
	}
	for _, kind := range forFault {
		if fix, ok := recipes.Find(kind, application); ok && fixHelps(fix, finding, f) {
			helping = append(helping, kind)
		}
	}
	has := kindsFor(application)
	var kinds []recipes.Kind
	for _, kind := range slices.Concat(helping, forFault, has) {
		if slices.Contains(has, kind) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func emptyOrEqual[T ~string](wanted, seen T) bool { return wanted == "" || wanted == seen }

// fixHelps reports whether the fix can be printed for the family, and would change what was seen.
func fixHelps(fix recipes.Fix, finding triage.Finding, f codeFamily) bool {
	if fix.Support == recipes.Already || fix.Fits(f.Params) != nil {
		return false
	}
	switch fix.Kind {
	case recipes.KindValidate:
		return f.IDs != "" && slices.ContainsFunc(finding.IDs, func(id string) bool { return recipes.FormOf(id) != f.IDs })
	case recipes.KindFilter:
		return f.Bloom != ""
	case recipes.KindBreaker:
		// These two count in Redis.
		return finding.Cause != triage.RedisDown || fix.Target != recipes.Laravel && fix.Target != recipes.GoZero
	case recipes.KindTimeout:
		return !finding.HasImpact // or else the application already goes on to MySQL
	}
	return true
}

func kindsFor(application recipes.Target) []recipes.Kind {
	return slices.DeleteFunc(recipes.Kinds(), func(kind recipes.Kind) bool {
		_, ok := recipes.Find(kind, application)
		return !ok
	})
}
