package mitigate

import (
	"cmp"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// fewHashes is too few to be one for each row: each may hold a whole table.
const fewHashes = 16

// firstTTL is short, since nothing yet deletes the keys of a statement that is newly cached.
const firstTTL = 10 * time.Second

// codeFamily is what is known of the keys that the fix is for.
type codeFamily struct {
	name string // as the operator may type it; empty if there is none
	recipes.Params
	// seen is its entry in the survey, or the zero one.
	seen      triage.Family
	framework cure.Framework
}

// codeFamilyOf returns the operator's family, or else the finding's.
func codeFamilyOf(p *cure.Planner) (codeFamily, error) {
	named := p.FamilyAbout(p.Finding)
	var err error
	pattern, _ := p.Given(cure.OptFamily)
	// A statement that was never cached needs keys of its own: those of its table's rows hold other values.
	uncached := p.Finding.Topic == triage.UncachedSQL
	if uncached {
		pattern = cmp.Or(pattern, "query:"+p.Query().Table+":{id}")
	}
	if pattern != "" {
		named, err = p.FamilyLike(pattern)
	}
	f := codeFamily{name: cmp.Or(pattern, named.Name()), seen: p.Surveyed(named), framework: cure.FrameworkOfFamily(p.Env, named, p.Finding.Queries)}
	f.Params = recipes.Params{
		Key: named.Key, TTL: cmp.Or(named.TTL, f.seen.MaxTTL), Bloom: named.Bloom, Rebuild: p.Finding.Rebuild,
		Query: cmp.Or(named.Query, p.Query().Shape), Storage: storageOf(named, f.seen),
	}
	if uncached {
		f.TTL = cmp.Or(f.TTL, firstTTL)
	}
	// While the key is still missing, no rebuild has been timed. It takes at least as long as the oldest has run.
	if p.Finding.Kind == triage.Breakdown {
		f.Rebuild = max(f.Rebuild, p.Query().Oldest)
	}
	if named.Null != nil {
		f.Null = *named.Null
	}
	// The ids that a finding names may be an attacker's. Those in Redis are the application's.
	if f.seen.Example != "" {
		f.IDs = recipes.FormOf(named.IDOf(f.seen.Example))
	}
	return f, err
}

func storageOf(named cure.Family, seen triage.Family) recipes.Storage {
	configured := named.Encoding == config.EncodingHash
	switch {
	case configured || seen.Type == "hash":
		if named.Java || !configured && seen.Keys < fewHashes {
			return recipes.InOther
		}
		return recipes.InHashes
	case seen.Type != "" && seen.Type != "string":
		return recipes.InOther
	case named.Java:
		return recipes.InSerialised
	}
	return recipes.InStrings
}

// fill lists the fields that only some fixes have, and says what the fix takes for granted.
func (f codeFamily) fill(p *cure.Planner, fix recipes.Fix) (recipes.Params, error) {
	params := f.Params
	switch fix.Kind {
	case recipes.KindValidate:
		given, _ := p.Given(optIDForm)
		forms := asStrings([]recipes.IDForm{recipes.Numbers, recipes.UUIDs, recipes.AnyText})
		if given == "" && f.IDs == "" {
			// A wrong guess would refuse every real id.
			p.ShowField(optIDForm, "", forms...)
			return params, p.Ask(optIDForm, "cure.code.no.id-form")
		}
		if given == "" {
			p.Risk("cure.code.risk.ids-from", triage.Key(f.seen.Example))
		}
		params.IDs = recipes.IDForm(p.Text(optIDForm, string(f.IDs), forms...))
	case recipes.KindBreaker:
		reads := recipes.UsualReads
		if usual := p.Frames.Latest().Verdict.Usual[triage.DBReads].Or(0); usual > 0 {
			reads = int(min(max(3*usual, 50), maxPerClient))
		}
		params.Rate = p.Number(optReads, reads, 1, maxPerClient)
	}
	switch plain := fix.Target == recipes.Go || fix.Target == recipes.Java; {
	case plain && f.Key == "":
		p.Risk("cure.code.risk.no-family")
	case plain && f.seen.Type == "" && f.Storage == recipes.InStrings:
		p.Risk("cure.code.risk.type-unseen")
	}
	return params, nil
}
