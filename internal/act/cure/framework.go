package cure

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Framework is a framework with the evidence for it. The zero one means that it is not known.
type Framework struct {
	Name   recipes.Target
	Keys   []string // that bear its signs
	SQL    bool     // the statements bear them
	weight int
}

// DatesValues reports whether each value holds its own deadline, so that a longer TTL does not put off its rebuild.
func (f Framework) DatesValues() bool { return f.Name == recipes.TypeORM || f.Name == recipes.Rails }

// FrameworkOf identifies the framework of the family that a finding is about.
func FrameworkOf(e *Env, finding triage.Finding) Framework {
	return FrameworkOfFamily(e, e.FamilyAbout(finding), finding.Queries, finding.Keys...)
}

// FrameworkOfFamily identifies the framework of a family, which may be the zero one, given the statements that rebuild it and any keys of it.
func FrameworkOfFamily(e *Env, family Family, queries []triage.Query, keys ...string) Framework {
	seen, found := e.Surveyed(family), frameworkEvidence{queries: queries}
	// None of these frameworks caches with the commands of hashes, sets or lists.
	if seen.Type != "" && seen.Type != "string" {
		return Framework{}
	}
	found.own = slices.DeleteFunc(slices.Concat([]string{seen.Example}, keys, []string{family.Name()}), func(key string) bool { return key == "" })
	if survey := e.Frames.Survey(); survey != nil {
		for _, other := range survey.Families {
			if other.Example != seen.Example {
				found.others = append(found.others, other.Example)
			}
		}
	}
	return found.identify()
}

type frameworkEvidence struct {
	own     []string // keys of the family
	others  []string // a key of each other family, which may be another application's
	queries []triage.Query
}

// identify returns the framework that the evidence proves, unless it proves another as well.
func (e frameworkEvidence) identify() Framework {
	if i := slices.IndexFunc(e.own, isSerialised); i >= 0 {
		return Framework{Name: recipes.Java, Keys: e.own[i : i+1]}
	}
	var best Framework
	tied := false
	for _, target := range recipes.Applications() {
		switch t := e.weigh(target); {
		case t.weight > best.weight:
			best, tied = t, false
		case t.weight == best.weight:
			tied = true
		}
	}
	if tied || best.weight < frameworkProof {
		return Framework{}
	}
	return best
}

// weigh adds up the strongest sign in the family's keys, the strongest in the others, and each sign in the SQL.
func (e frameworkEvidence) weigh(target recipes.Target) Framework {
	t := Framework{Name: target}
	if weight, key := strongestSign(target, e.own); weight > 0 {
		t.weight, t.Keys = weight, []string{key}
	}
	if weight, key := strongestSign(target, e.others); weight >= frameworkProof && t.weight < frameworkProof {
		if len(e.own) > 0 {
			weight = frameworkHint
		}
		t.weight, t.Keys = t.weight+weight, append(t.Keys, key)
	}
	for _, s := range sqlSigns {
		if s.target == target && slices.ContainsFunc(e.queries, func(q triage.Query) bool { return s.matches(q.Shape) || s.matches(q.Example) }) {
			t.weight, t.SQL = t.weight+s.weight, true
		}
	}
	return t
}

func strongestSign(target recipes.Target, keys []string) (weight int, key string) {
	for _, s := range keySigns {
		if s.target != target || s.weight <= weight {
			continue
		}
		if i := slices.IndexFunc(keys, s.matches); i >= 0 {
			weight, key = s.weight, keys[i]
		}
	}
	return weight, key
}

func isSerialised(key string) bool {
	_, java := keyname.Unwrap(key)
	return java
}
