package keyname

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	longestWord = 24 // bytes, so 8 Chinese characters
	// An abbreviation, such as zc or i18n, cannot be told from a piece of a token, so a pattern may show only a few.
	longestAbbreviation = 4
	maxAbbreviated      = 8 // characters in one pattern
	// Digits number a version or a shop. More of them may be an id, and four an IP address.
	maxDigitsInRun, maxDigitsInPhrase = 2, 3
)

var (
	// A phrase is what stands between a pattern's separators, and a run is a phrase's letters and digits in a row.
	phrase = regexp.MustCompile("[^:/|#{}()\\[\\]<>=&?,;\\\\\"` \x1e\x1f]+")
	run    = regexp.MustCompile(`[\pL\pM0-9]+`)
	// joined is a phrase that is no e-mail address, and holds nothing encoded or binary.
	joined = regexp.MustCompile(`^[\pL\pM0-9_.!*-]+$`)
	pinyin = regexp.MustCompile(`^(([zcs]h|[bpmfdtnlgkhrzcsyw])(a(ng|[ino])?|e(ng|[in])?|o(ng|u)?|u(a(ng|[in])?|[ino])?|i)|` +
		`[bpmdtnljqxy]i(a(ng|[no])?|ng?|ong|[eu])?|[jqxy]u(an|[en])?){2,3}$`)
)

// spellingList gives each pair of letters the letters that follow it in at least five lower-case
// words of an English dictionary (SCOWL). Three letters in four that are drawn at random fail it.
//
//go:embed spelling.txt
var spellingList string

var followers = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for entry := range strings.FieldsSeq(spellingList) {
		pair, next, _ := strings.Cut(entry, ":")
		all[pair] = next
	}
	return all
})

// Plain returns the pattern with a star for all but its plain words: those that are spelt as
// words are, and a few short abbreviations. However many keys share a token, it is not one.
func Plain(pattern string) string {
	body, java := Unwrap(pattern)
	shown, abbreviated := plainPhrases(body, true)
	if abbreviated > maxAbbreviated {
		shown, _ = plainPhrases(body, false)
	}
	if java {
		return JavaGlob + shown
	}
	return shown
}

// plainPhrases also counts the characters that it shows as abbreviations.
func plainPhrases(body string, mayAbbreviate bool) (shown string, abbreviated int) {
	shown = phrase.ReplaceAllStringFunc(body, func(p string) string {
		if !joined.MatchString(p) {
			return "*"
		}
		if n, ok := abbreviations(p); ok && mayAbbreviate {
			abbreviated += n
			return p
		}
		return run.ReplaceAllStringFunc(p, func(r string) string {
			if n, ok := abbreviationIn(r); ok && n == 0 {
				return r
			}
			return "*"
		})
	})
	return stars.ReplaceAllString(shown, "*"), abbreviated
}

// abbreviations counts a phrase's characters outside words, and reports whether all of it is plain.
func abbreviations(phrase string) (total int, plain bool) {
	for _, r := range run.FindAllString(phrase, -1) {
		n, ok := abbreviationIn(r)
		if !ok {
			return 0, false
		}
		total += n
	}
	return total, countDigits(phrase) <= maxDigitsInPhrase
}

// abbreviationIn is abbreviations for one run, such as userProfile, WANCache, oauth2 or zc.
func abbreviationIn(run string) (n int, plain bool) {
	if isVersion(run) {
		return 0, true
	}
	digits := countDigits(run)
	letters := strings.TrimRight(run, "0123456789")
	humps := words(letters)
	odd := slices.DeleteFunc(slices.Clone(humps), isPlainWord)
	onlyLetters := len(letters)+digits == len(run)
	switch {
	case digits > maxDigitsInRun:
		return 0, false
	case onlyLetters && len(odd) == 0:
		return digits, true
	case onlyLetters && len(odd) == 1 && len(odd[0]) < longestAbbreviation && slices.ContainsFunc(humps, isCommonWord):
		return digits + len(odd[0]), true
	}
	return len(run), len(run) <= longestAbbreviation
}

// isPlainWord takes a word in lower case.
func isPlainWord(word string) bool {
	switch {
	case len(word) > longestWord:
		return false
	case utf8.RuneCountInString(word) < len(word): // no token is written in another script
		return true
	}
	return isCommonWord(word) || isSpelt(word) || pinyin.MatchString(word) || isCompound(word)
}

// isCompound finds two words run together, as in postmeta and pcache.
func isCompound(word string) bool {
	const shortestStem = 4
	isStem := func(s string) bool { return len(s) >= shortestStem && (isCommonWord(s) || isSpelt(s)) }
	for i := 1; i < len(word); i++ {
		head, tail := word[:i], word[i:]
		switch {
		case len(head) == 1 && len(tail) >= shortestStem && isCommonWord(tail),
			isStem(head) && (isStem(tail) || isCommonWord(tail)),
			isCommonWord(head) && isStem(tail):
			return true
		}
	}
	return false
}

func isSpelt(word string) bool {
	for i := 2; i < len(word); i++ {
		if strings.IndexByte(followers()[word[i-2:i]], word[i]) < 0 {
			return false
		}
	}
	return len(word) > 2 && strings.ContainsAny(word, "aeiouy")
}

func countDigits(s string) (n int) {
	for _, r := range s {
		if unicode.IsDigit(r) {
			n++
		}
	}
	return n
}
