package keyname

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Guess works out from one key alone the pattern that it shares with its family,
// such as "product:*", and the id in it: the last one, if there are several.
// The pattern is a Redis glob. A key without an id is a family of its own.
func Guess(key string) (pattern, id string) {
	body, java := Unwrap(key)
	var b strings.Builder
	b.Grow(min(len(key), 64))
	if java {
		b.WriteString(JavaGlob)
	}
	var spans [maxIDs]span
	at := 0
	for _, s := range idSpans(body, spans[:0]) {
		b.WriteString(Quote(body[at:s.from]))
		b.WriteByte('*')
		id, at = body[s.from:s.to], s.to
	}
	b.WriteString(Quote(body[at:]))
	return b.String(), id
}

// WithID returns the key that is like example but for the id that Guess finds.
func WithID(example, id string) (string, bool) {
	body, java := Unwrap(example)
	spans := idSpans(body, nil)
	if len(spans) == 0 {
		return "", false
	}
	return replaced(body, java, spans[len(spans)-1], id), true
}

func replaced(body string, java bool, s span, id string) string {
	body = body[:s.from] + id + body[s.to:]
	if java {
		return Wrap(body)
	}
	return body
}

type span struct{ from, to int }

// maxIDs bounds a pattern's stars; the last one takes the rest of the key.
const maxIDs = 4

// idSpans finds the parts of key that vary within its family.
func idSpans(key string, spans []span) []span {
	separators := ":"
	if !strings.Contains(key, ":") {
		separators = "/|#._-\x1e\x1f"
	}
	var last span
	parts := 0
	for from := 0; from < len(key); {
		if strings.HasPrefix(key[from:], javaObject) {
			return append(spans, span{from + len(javaObject), len(key)})
		}
		to := len(key)
		if i := strings.IndexAny(key[from:], separators); i >= 0 {
			to = from + i
		}
		part := trimTag(key, span{from, to})
		from = to + 1
		if part.from == part.to {
			continue
		}
		parts++
		last = part
		if isWord(key[part.from:part.to], to == len(key)) {
			continue
		}
		if parts == 1 {
			part.from += stem(key[part.from:part.to])
		}
		// Without colons, a UUID or an address would fall apart into ids and chance words.
		if len(spans) == maxIDs-1 || separators != ":" && to < len(key) && !endsInWord(key[to+1:]) {
			return append(spans, span{part.from, len(key)})
		}
		spans = append(spans, part)
	}
	if len(spans) == 0 && parts > 1 {
		return append(spans, last)
	}
	return spans
}

// trimTag leaves the braces of a cluster's hash tag in the pattern.
func trimTag(key string, s span) span {
	if s.from < s.to && key[s.from] == '{' {
		s.from++
	}
	if s.from < s.to && key[s.to-1] == '}' {
		s.to--
	}
	return s
}

// isWord reports whether part reads as a name. Inside a key, v2 and oauth2 do.
func isWord(part string, last bool) bool {
	if len(part) > 48 {
		return false
	}
	letters, digits, capitals := 0, 0, 0
	for _, r := range part {
		switch {
		case r >= '0' && r <= '9':
			digits++
		case r != utf8.RuneError && unicode.IsLetter(r):
			letters++
			if unicode.IsUpper(r) {
				capitals++
			}
		case r != '_' && r != '-' && r != '.':
			return false
		}
	}
	mixedCase := capitals*3 > letters && capitals < letters
	if letters >= 16 && mixedCase { // a random token
		return false
	}
	if digits == 0 {
		return letters > 0
	}
	numberedWord := letters >= 3 && part[0] > '9'
	version := letters == 1 && part[0] == 'v'
	return !last && digits <= 2 && (numberedWord || version)
}

func endsInWord(rest string) bool { return isWord(rest, true) && strings.Trim(rest, "abcdef-") != "" }

// stem is the length of the name that leads an id, as in product10086 or item_7.
func stem(part string) int {
	n := strings.IndexAny(part, "0123456789")
	if n <= 0 || strings.Trim(part[n:], "0123456789") != "" || !isWord(part[:n], true) {
		return 0
	}
	return n
}
