package record

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// A Sieve leaves in each frame only what may be stored and sent: a key's name if a finding names it or its
// family is known to be a cache, and a statement's values if a finding needs them. Any other key becomes
// its family, and any other statement its shape, as do those that may hold a secret. The zero value is ready, for one goroutine.
type Sieve struct {
	// Configured reports whether the user has described this key's family as a cache. It may be nil.
	Configured func(key string) bool

	families keyname.Set // the latest
	caches   []string    // the families seen to be filled from the database
	// named outlasts each finding, since the events and the countdown that follow it speak of its key.
	named recent[mention, bool]
	// These are slow to work out, and the same names come in every frame.
	plain   recent[string, string]
	guarded recent[string, bool]
}

// mention is a text that a finding has named.
type mention struct {
	holds content
	text  string
}

// The mentions that no field holds as such.
const (
	holdsShape      content = "shape"
	holdsCredential content = "credential" // what may let someone in
)

// Sift returns a copy of f with only what may be kept. Give it the frames in order.
func (s *Sieve) Sift(f triage.Frame) triage.Frame {
	s.learn(f)
	return rewritten(f, s)
}

func (s *Sieve) learn(f triage.Frame) {
	if learned := f.Sample.Patterns(); learned != nil {
		s.families = learned
	}
	s.caches = f.Verdict.Caches
	for _, found := range f.Verdict.Findings {
		s.barSecrets(found)
	}
	rewritten(f.Verdict.Findings, naming{s})
	for _, e := range f.Events {
		// A cure acts only on a cache, or on a key that the operator spelt out.
		if e.Finding != "" || e.Kind == triage.Cured || e.Kind == triage.Proved {
			rewritten(e.Text, naming{s})
		}
	}
}

// naming is the policy that changes nothing, and tells a Sieve of each text.
type naming struct{ *Sieve }

func (naming) patterns(s keyname.Set) keyname.Set { return s }

func (n naming) text(holds content, s string) string {
	switch holds {
	case holdsKey:
		family, id := n.families.Of(s)
		tokenless := keyname.IsNumber(id) && keyname.Plain(family) == family
		if keyname.Credential(s) && !tokenless {
			n.note(holdsCredential, id)
			break
		}
		n.note(holdsKey, s)
		n.note(holdsValue, id)
		n.text(holdsFamily, family)
	case holdsFamily:
		if !keyname.Credential(s) {
			n.note(holdsFamily, s)
		}
	case holdsSQL:
		n.note(holdsSQL, s)
		n.note(holdsShape, sqltext.Parse(s).Shape)
		for _, value := range sqltext.Literals(s) {
			n.note(holdsValue, value)
		}
	case holdsValue:
		n.note(holdsValue, s)
	}
	return s
}

func (s *Sieve) note(holds content, text string) { s.named.put(mention{holds, text}, true) }

func (s *Sieve) isNamed(holds content, text string) bool {
	named, _ := s.named.get(mention{holds, text})
	return named
}

func (s *Sieve) patterns(learned keyname.Set) keyname.Set { return learned.Renamed(s.family) }

func (s *Sieve) text(holds content, text string) string {
	switch holds {
	case holdsName, holdsError:
		return keyname.PlainURLs(text)
	case holdsKey:
		return s.key(text)
	case holdsFamily:
		return s.family(text)
	case holdsSQL:
		return s.statement(text)
	case holdsValue:
		if s.keepsValue(text) {
			return text
		}
	}
	return hidden
}

// key keeps a name that a finding names or that is plainly a cache's. A secret one stays only if the user has described its family.
func (s *Sieve) key(key string) string {
	family, id := s.families.Of(key)
	configured := s.Configured != nil && s.Configured(key)
	wanted := s.isNamed(holdsKey, key) || s.isPlainCache(key, family, configured)
	if wanted && (configured || !s.isSecret(key, id)) {
		return key
	}
	return s.family(family)
}

// isPlainCache reports whether a key is known to be a cache's, and does not read like a lock or a login.
func (s *Sieve) isPlainCache(key, family string, configured bool) bool {
	// A cache of API keys is filled from the database like any other.
	cached := configured || slices.Contains(s.caches, family) && len(keyname.Tokens(key)) == 0
	return cached && !s.guarded.of(key, keyname.Guarded)
}

// isSecret reports whether a key is barred, or its id is and is more than a number.
func (s *Sieve) isSecret(key, id string) bool {
	return s.isBarred(key) || !keyname.IsNumber(id) && s.isBarred(id)
}

// family keeps only the plain words of a pattern that nothing vouches for, since a token may be a fixed part of it.
func (s *Sieve) family(pattern string) string {
	wanted := s.isNamed(holdsFamily, pattern) || slices.Contains(s.caches, pattern) && !s.guarded.of(pattern, keyname.Guarded)
	if wanted && !s.isBarred(pattern) {
		return pattern
	}
	return s.plain.of(pattern, keyname.Plain)
}

// statement keeps the values that a finding names, and mere numbers in the other calls of its statements.
func (s *Sieve) statement(text string) string {
	shape := sqltext.Parse(text).Shape
	if !s.isNamed(holdsShape, shape) {
		return shape
	}
	needless := func(value string) bool { return !s.keepsValue(value) && !keyname.IsNumber(value) }
	commented := strings.Contains(text, "/*") || strings.Contains(text, "--") || strings.Contains(text, "#")
	if slices.ContainsFunc(sqltext.Literals(text), needless) || commented && !s.isNamed(holdsSQL, text) {
		return shape
	}
	return text
}

func (s *Sieve) keepsValue(value string) bool {
	return s.isNamed(holdsValue, value) && !s.isBarred(value)
}

// recentLimit is several times what the findings of one frame name.
const recentLimit = 1024

// recent is a map that holds at least the last recentLimit entries put in it, and at most twice as many.
type recent[K comparable, V any] struct{ newer, older map[K]V }

func (r *recent[K, V]) put(key K, value V) {
	if r.newer == nil || len(r.newer) >= recentLimit {
		r.newer, r.older = map[K]V{}, r.newer
	}
	r.newer[key] = value
}

func (r *recent[K, V]) get(key K) (V, bool) {
	value, ok := r.newer[key]
	if !ok {
		value, ok = r.older[key]
	}
	return value, ok
}

// of returns the key's value, and works it out if it is not held.
func (r *recent[K, V]) of(key K, workOut func(K) V) V {
	value, ok := r.get(key)
	if !ok {
		value = workOut(key)
		r.put(key, value)
	}
	return value
}
