package cure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const IDMark = "{id}"

// Family is a [[cache]] entry, or the draft of one. Its Key is the text inside any Java serialisation.
type Family struct {
	config.Cache
	Java bool
	// learned is set in a draft, whose pattern may also fit another family: site:{id} fits the keys of site:query-*.
	learned keyname.Set
}

// KeyFor returns the key of an id.
func (f Family) KeyFor(id string) string {
	body := f.Cache.KeyFor(id)
	if !f.Java {
		return body
	}
	return keyname.Wrap(body)
}

// ID returns the id in key, if key is of this family. A family without {id} is one key, whose id is empty.
func (f Family) ID(key string) (string, bool) {
	if !f.HasID() {
		return "", key == f.KeyFor("")
	}
	body, _ := keyname.Unwrap(key)
	id, ok := f.Cache.ID(body)
	return id, ok && f.KeyFor(id) == key && !f.isOfAnother(key)
}

func (f Family) isOfAnother(key string) bool {
	if len(f.learned) == 0 {
		return false
	}
	pattern, _ := f.learned.Of(key)
	return pattern != f.Glob() && f.learned.Knows(pattern) && f.learned.Knows(f.Glob())
}

// IDOf is for a key that is known to be of the family.
func (f Family) IDOf(key string) string {
	id, _ := f.ID(key)
	return id
}

func (f Family) Has(key string) bool {
	_, ok := f.ID(key)
	return ok
}

func (f Family) HasID() bool { return strings.Contains(f.Key, IDMark) }

func (f Family) wrapped(pattern string) string {
	if f.Java {
		return keyname.JavaGlob + pattern
	}
	return pattern
}

func (f Family) Glob() string { return f.wrapped(f.Cache.Glob()) }

// Name is the family as the operator may type it.
func (f Family) Name() string { return f.wrapped(f.Key) }

// Configured lists the [[cache]] entries.
func (e *Env) Configured() []Family {
	families := make([]Family, len(e.Config.Caches))
	for i, entry := range e.Config.Caches {
		families[i].Cache = entry
		families[i].Key, families[i].Java = keyname.Unwrap(entry.Key)
	}
	return families
}

// FamilyOf returns the key's [[cache]] entry, or else a draft with only its pattern.
func (e *Env) FamilyOf(key string) Family {
	body, java := keyname.Unwrap(key)
	for _, f := range e.Configured() {
		f.Java = java
		if f.Has(key) {
			return f
		}
	}
	if pattern, ok := e.Frames.Patterns().WithID(key, IDMark); ok {
		pattern, _ = keyname.Unwrap(pattern)
		if f := e.draft(pattern, java); f.Has(key) {
			return f
		}
	}
	return e.draft(body, java)
}

func (e *Env) draft(key string, java bool) Family {
	return Family{config.Cache{Key: key}, java, e.Frames.Patterns()}
}

var globPart = regexp.MustCompile(`(?s)\\.|[*?\[]`)

// FamilyNamed returns the family written as "product:{id}" or "product:*".
func (e *Env) FamilyNamed(pattern string) (Family, error) {
	body, java := keyname.Unwrap(pattern)
	for _, f := range e.Configured() {
		if body == f.Key || body == f.Cache.KeyFor("*") || body == f.Cache.Glob() {
			f.Java = f.Java || java
			return f, nil
		}
	}
	wild := false
	if !strings.Contains(body, IDMark) {
		body = globPart.ReplaceAllStringFunc(body, func(part string) string {
			if part[0] == '\\' {
				return part[1:]
			}
			wild = wild || part != "*"
			return IDMark
		})
	}
	if wild || strings.Count(body, IDMark) != 1 {
		return Family{}, triage.Refuse("cure.bad.family", triage.Pattern(pattern))
	}
	return e.draft(body, java), nil
}

// FamilyLike is FamilyNamed for a cure that writes none of the family's keys. It also takes a pattern
// that was shown with several stars, for which a key that was seen supplies all but the id.
func (e *Env) FamilyLike(pattern string) (Family, error) {
	f, err := e.FamilyNamed(pattern)
	if survey := e.Frames.Survey(); err != nil && survey != nil {
		for _, seen := range survey.Families {
			if like := e.FamilyOf(seen.Example); seen.Pattern == pattern && like.HasID() {
				return like, nil
			}
		}
	}
	return f, err
}

// FamilyOfKeys returns the one family that all the keys are of, which the operator may correct.
func (p *Planner) FamilyOfKeys(keys []string) (Family, error) {
	f := p.FamilyOf(keys[0])
	// A pattern left over from other keys gives way to theirs.
	if pattern, _ := p.Given(OptFamily); pattern != "" && pattern != f.Name() {
		named, err := p.FamilyNamed(pattern)
		if err != nil {
			p.ShowField(OptFamily, pattern)
			return f, err
		}
		_, named.Java = keyname.Unwrap(keys[0])
		if named.Has(keys[0]) {
			f = named
		}
	}
	p.ShowField(OptFamily, f.Name())
	return f, f.HoldsAll(keys)
}

func (f Family) HoldsAll(keys []string) error {
	if i := slices.IndexFunc(keys, func(key string) bool { return !f.Has(key) }); i >= 0 {
		return triage.Refuse("cure.no.one-family", triage.Key(keys[i]), triage.Pattern(f.Name()))
	}
	return nil
}

// FamilyDraft is the pattern that the finding points to or, failing that, the only one configured.
func (e *Env) FamilyDraft(f triage.Finding) string {
	if len(f.Keys) > 0 {
		return e.FamilyOf(f.Keys[0]).Name()
	}
	if f.Wave != nil {
		return f.Wave.Family
	}
	if i := slices.IndexFunc(f.Families, func(pattern string) bool { return !e.Guarded(pattern) }); i >= 0 {
		return f.Families[i]
	}
	table := firstQuery(f).Table
	families := e.Configured()
	for _, candidate := range families {
		if table != "" && strings.EqualFold(sqltext.Parse(cmp.Or(candidate.Query, candidate.IDs)).Table, table) {
			return candidate.Name()
		}
	}
	if survey := e.Frames.Survey(); survey != nil && table != "" {
		for _, seen := range survey.Families {
			if keyname.NamesTable(seen.Pattern, table) {
				return seen.Pattern
			}
		}
	}
	if len(families) == 1 && table == "" {
		return families[0].Name()
	}
	return ""
}

// FamilyAbout returns the family that the finding points to, or the zero one.
func (e *Env) FamilyAbout(finding triage.Finding) Family {
	if len(finding.Keys) > 0 {
		return e.FamilyOf(finding.Keys[0])
	}
	f, _ := e.FamilyLike(e.FamilyDraft(finding))
	return f
}

// Surveyed returns the family's entry in the latest survey, or the zero one.
func (e *Env) Surveyed(f Family) triage.Family {
	if survey := e.Frames.Survey(); survey != nil && f.Key != "" {
		if i := slices.IndexFunc(survey.Families, func(seen triage.Family) bool { return f.Has(seen.Example) }); i >= 0 {
			return survey.Families[i]
		}
	}
	return triage.Family{}
}

// Scatter is a key's own share of spread: the same whoever asks, and however often.
func Scatter(key string, spread time.Duration) time.Duration {
	return time.Duration(float64(xxhash.Sum64String(key)>>11) / (1 << 53) * float64(spread))
}

// SameExpiry is how far apart the deadlines of two keys may be that one request wrote with one TTL.
const SameExpiry = time.Second

// MostExtension is the most that a TTL is extended by default. With a tenth more as scatter, it stays under ten times the TTL.
func MostExtension(ttl time.Duration) time.Duration {
	const times = 9
	return times * min(max(ttl.Round(time.Second), time.Second), MaxExtension)
}

// Guarded reports whether no cure may pick a key or a pattern by itself, as its TTL may be a safeguard.
func (e *Env) Guarded(name string) bool {
	_, notCache := e.notCache(name)
	return notCache || e.GuardedName(name)
}

// GuardedName reports whether a key or a pattern reads like a lock, a login or a rate limit.
// A family that a [[cache]] entry fills from MySQL is a cache, whatever its name.
// So is one that was seen to be rebuilt from the table that it is named after.
func (e *Env) GuardedName(name string) bool {
	if !keyname.Guarded(name) {
		return false
	}
	named, _ := e.FamilyNamed(name)
	return named.Query == "" && e.FamilyOf(name).Query == "" && !e.seenRebuilt(name)
}

func (e *Env) seenRebuilt(name string) bool {
	pattern, _ := e.Frames.Patterns().Of(name)
	return slices.ContainsFunc(e.Frames.Latest().Verdict.Findings, func(f triage.Finding) bool {
		about := slices.Contains(f.Families, name) || slices.Contains(f.Families, pattern)
		return f.Kind == triage.Breakdown && about && keyname.GuardedAfter(name, firstQuery(f).Table)
	})
}
