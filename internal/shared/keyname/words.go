package keyname

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// words splits a name at whatever is no letter and at the humps of camelCase, and lowers it: smsOTPCode_7 gives sms, otp, code.
func words(name string) []string {
	var all []string
	for _, run := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		letters, from := []rune(run), 0
		for i := 1; i < len(letters); i++ {
			endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1])
			if unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || endsAcronym) {
				all, from = append(all, strings.ToLower(string(letters[from:i]))), i
			}
		}
		all = append(all, strings.ToLower(string(letters[from:])))
	}
	return all
}

var (
	guardedWords = strings.Fields(`attempt auth captcha cooldown csrf invitation invite jwt lease limit limiter lock login mfa mutex nonce oauth otp
		pwd quota reset semaphore sess sms throttle totp tries vcode verification verify`)
	// These guard even inside a longer word, as in accesstoken.
	guardedParts = regexp.MustCompile(`(?i)token|session|sessid|rate.?limit|redlock|lockfile|lockout|rack.{0,2}attack|(api|access|secret).?keys?([^a-z]|$)|` +
		`passw(or)?d|pwd?reset|magic.?link|two.?factor|(sms|e?mail|phone|verify|confirm|activation).?code|验证码|密码`)
	// twoFactor is 2fa by itself, since a hash often holds those characters.
	twoFactor = regexp.MustCompile(`(?i)(^|[^a-z\d])2fa($|[^a-z\d])`)
	// selectList is the columns of a query that is part of a key. A column named password says nothing of the key's TTL.
	selectList = regexp.MustCompile(`(?is)\bselect\s.*?\sfrom\s`)
	// pageLimit is the LIMIT of a query or a URL that is part of a key.
	pageLimit = regexp.MustCompile(`(?i)\blimit(\s+[\d?*$:]|=)`)
)

// Guarded reports whether a key or a pattern reads like a lock, a login or a
// rate limit. Its TTL is a safeguard, and it is no copy of a row.
func Guarded(name string) bool {
	return len(guards(name)) > 0
}

// Credential reports whether a name is guarded as a login is, so that its id may let someone in.
func Credential(name string) bool {
	return slices.ContainsFunc(guards(name), credentialWords.MatchString)
}

// passes are the words for what lets its holder in until it expires.
const passes = `sess|token|key|passw|pwd|reset|magic|invit|verif|2fa|mfa|factor|code|验证码|密码`

var (
	passWords       = regexp.MustCompile(passes)
	credentialWords = regexp.MustCompile(`auth|captcha|csrf|jwt|login|nonce|otp|` + passes)
)

// guards lists the words that make a name guarded.
func guards(name string) (found []string) {
	name, _ = Unwrap(name)
	name = pageLimit.ReplaceAllString(name, " ")
	name = selectList.ReplaceAllString(name, " ")
	if twoFactor.MatchString(name) {
		found = append(found, "2fa")
	}
	for _, part := range guardedParts.FindAllString(name, -1) {
		found = append(found, strings.ToLower(part))
	}
	for _, word := range words(name) {
		if !slices.Contains(guardedWords, word) {
			word = strings.TrimSuffix(word, "s")
		}
		if slices.Contains(guardedWords, word) {
			found = append(found, word)
		}
	}
	return found
}

// GuardedAfter reports whether a pattern reads as guarded only for words of a table's name, as creditLimit:*
// does for credit_limits. If that table is seen to fill it, it is a cache. That keys are written while their rows are
// read is not enough, since lock:product:7 is too. Logins stay guarded: the cached copy of one may be all that ends it.
func GuardedAfter(pattern, table string) bool {
	own, tables := guards(pattern), guards(table)
	return len(own) > 0 && !slices.ContainsFunc(own, func(word string) bool {
		return !slices.Contains(tables, word) || passWords.MatchString(word)
	})
}

// NamesTable reports whether a pattern and a table share a word, as product:* and t_products do.
// It is the guess that the family caches that table.
func NamesTable(pattern, table string) bool {
	pattern, _ = Unwrap(pattern)
	for _, a := range words(pattern) {
		for _, b := range words(table) {
			a, b := strings.TrimRight(a, "siey"), strings.TrimRight(b, "siey") // category, categories
			if min(len(a), len(b)) >= 3 && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
				return true
			}
		}
	}
	return false
}
