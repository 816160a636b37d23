package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
)

// Escape makes any bytes safe to print, reversibly: \\ for a backslash, and
// \xNN for each byte of anything that is not a visible character.
func (p Printer) Escape(raw string) string { return p.escape(raw, true) }

var escapes = regexp.MustCompile(`\\\\|\\x[0-9a-fA-F]{2}`)

// Unescape reverses Escape, so that a key can be typed as it is shown. Any other backslash stays.
func Unescape(shown string) string {
	return escapes.ReplaceAllStringFunc(shown, func(escape string) string {
		raw, _ := strconv.Unquote(`"` + escape + `"`)
		return raw
	})
}

// Words is Escape for prose, which need not be reversible: backslashes stay. Redacted, a URL in it loses its ids and tokens.
func (p Printer) Words(raw string) string {
	if p.Redact {
		raw = keyname.RedactURLs(raw)
	}
	return p.escape(raw, false)
}

func (p Printer) escape(raw string, reversible bool) string {
	if !strings.ContainsFunc(raw, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) {
		return raw
	}
	var b strings.Builder
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		switch {
		case r == '\\' && reversible:
			b.WriteString(`\\`)
		case r == utf8.RuneError || !unicode.IsPrint(r) || p.ASCII && r > '~':
			for i := range size {
				fmt.Fprintf(&b, `\x%02x`, raw[i])
			}
		default:
			b.WriteRune(r)
		}
		raw = raw[size:]
	}
	return b.String()
}

// Key renders a key; redacted, only its family.
func (p Printer) Key(key string) string {
	if key == "" {
		return `""`
	}
	if p.Redact {
		key = p.Families.Redact(key)
	}
	return p.Escape(key)
}

// Pattern renders a family of keys; redacted, without the parts that may be someone's name.
func (p Printer) Pattern(pattern string) string {
	if p.Redact {
		pattern = p.Families.RedactPattern(pattern)
	}
	return p.Escape(pattern)
}

// SQL renders a statement on one line; redacted, only its shape.
func (p Printer) SQL(sql string) string {
	if p.Redact {
		sql = sqltext.Parse(sql).Shape
	}
	return p.Words(strings.Join(strings.Fields(sql), " "))
}

// ID renders a row's id, or a value in a statement.
func (p Printer) ID(id string) string {
	if p.Redact {
		return "?"
	}
	return p.Escape(id)
}

// Servers quote the keys and values that they complain of, and not always in matching pairs.
var quoted = regexp.MustCompile("(?s)['\"`].*")

func (p Printer) errorText(s string) string {
	if p.Redact {
		s = keyname.PlainProse(quoted.ReplaceAllString(s, "?"))
	}
	return p.Words(s)
}
