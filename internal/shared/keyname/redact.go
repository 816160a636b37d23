package keyname

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
)

// commonWords are the nouns that applications everywhere name keys with. They point to nobody.
//
//go:embed common_words.txt
var commonWordList string

var commonWords = slices.Sorted(strings.FieldsSeq(commonWordList))

var (
	// part is what stands between a pattern's separators and stars. A name, an address or a UUID is one part.
	part    = regexp.MustCompile(`[^:/|#{}*?\x1e\x1f]+`)
	spelled = regexp.MustCompile(`^[\pL_.-]+$`)
	stars   = regexp.MustCompile(`\*\*+`)
)

// Redact returns a pattern for key that shows no id, name or token: see RedactPattern.
func Redact(key string) string {
	pattern, _ := Guess(key)
	return RedactPattern(pattern)
}

// RedactPattern puts a star for each part that is not made of common words, since
// one key cannot tell whether user:alice:* is a family or a person.
func RedactPattern(pattern string) string {
	body, java := Unwrap(pattern)
	body = part.ReplaceAllStringFunc(body, func(p string) string {
		if isCommon(p) {
			return p
		}
		return "*"
	})
	body = stars.ReplaceAllString(body, "*")
	if java {
		return JavaGlob + body
	}
	return body
}

// Redact returns the pattern of key's family, as far as RedactPattern shows it.
func (s Set) Redact(key string) string {
	if s.shares(key) { // redacted already, as in a recording
		return s.RedactPattern(key)
	}
	pattern, _ := s.Of(key)
	return s.RedactPattern(pattern)
}

// RedactPattern shows the plain words of a pattern that many keys were seen to share, and of any other only the common ones.
func (s Set) RedactPattern(pattern string) string {
	if !s.shares(pattern) {
		return RedactPattern(pattern)
	}
	return Plain(pattern)
}

func (s Set) shares(pattern string) bool {
	return slices.ContainsFunc(s, func(f Pattern) bool { return f.Shared && f.Glob == pattern })
}

// Redacted returns the families that may be shown, as they are shown.
func (s Set) Redacted() Set {
	shared := slices.DeleteFunc(slices.Clone(s), func(f Pattern) bool { return !f.Shared })
	return shared.Renamed(Plain)
}

// Renamed returns the families with each pattern as show gives it. One that it changes matches no key.
func (s Set) Renamed(show func(pattern string) string) Set {
	var shown Set
	for _, f := range s {
		if pattern := show(f.Glob); pattern != f.Glob { // it has other stars now
			f.Glob, f.Stars, f.ID = pattern, "", 0
		}
		shown = append(shown, f)
	}
	return shown
}

func isCommon(part string) bool {
	return isVersion(part) || spelled.MatchString(part) && !slices.ContainsFunc(words(part), func(word string) bool { return !isCommonWord(word) })
}

func isCommonWord(word string) bool {
	_, found := slices.BinarySearch(commonWords, word)
	_, plural := slices.BinarySearch(commonWords, strings.TrimSuffix(word, "s"))
	return found || plural
}
