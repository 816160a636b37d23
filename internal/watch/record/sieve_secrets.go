package record

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// barring is the policy that changes nothing, and tells a Sieve which texts of a finding may let someone in.
type barring struct {
	*Sieve
	login bool // the finding is about logins, so any id but a number may be a secret
}

func (s *Sieve) barSecrets(f triage.Finding) {
	bySecret := func(q triage.Query) bool { return sqltext.IsSecretName(q.Column) }
	login := slices.ContainsFunc(slices.Concat(f.Keys, f.Families), keyname.Credential) || slices.ContainsFunc(f.Queries, bySecret)
	rewritten(f, barring{s, login})
	if f.Traffic != nil {
		for _, url := range f.Traffic.URLs {
			s.barTokens(url.Name)
		}
	}
}

func (barring) patterns(s keyname.Set) keyname.Set { return s }

func (b barring) text(holds content, s string) string {
	switch holds {
	case holdsKey:
		// In other findings a random part of a key is taken for a hash, unless a statement or a URL has it too.
		if b.login {
			_, id := b.families.Of(s)
			b.barValue(id)
			b.barTokens(s)
		}
	case holdsSQL:
		for _, value := range sqltext.Literals(s) {
			b.barValue(value)
		}
	case holdsValue:
		b.barValue(s)
	}
	return s
}

func (b barring) barValue(value string) {
	b.barTokens(value)
	if b.login && value != "" && !keyname.IsNumber(value) {
		b.note(holdsCredential, value)
	}
}

func (s *Sieve) barTokens(text string) {
	for _, token := range keyname.Tokens(text) {
		s.note(holdsCredential, token)
	}
}

// isBarred reports whether a text is a secret, or holds one.
func (s *Sieve) isBarred(text string) bool {
	barred := func(part string) bool { return s.isNamed(holdsCredential, part) }
	return barred(text) || slices.ContainsFunc(keyname.Tokens(text), barred)
}
