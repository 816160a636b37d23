package recipes

import (
	"cmp"
	"embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

//go:embed aside.go validate.go null.go filter.go lock.go singleflight.go logical.go jitter.go local.go breaker.go
//go:embed wiring java
var sources embed.FS

// Render returns one source file, complete in itself, that applies the recipe to p's family of keys.
func Render(kind Kind, lang Language, p Params) (string, error) {
	if !slices.Contains(Kinds(), kind) {
		return "", fmt.Errorf("no recipe is called %q: choose from %v", kind, Kinds())
	}
	var source string
	var quote func(string) string
	switch lang {
	case Go:
		source, quote = goSource(kind), strconv.QuoteToASCII
	case Java:
		source, quote = javaSource(kind), javaQuote
	default:
		return "", fmt.Errorf("no recipe is written in %q: choose %s or %s", lang, Go, Java)
	}
	blanks, err := p.blanks(quote)
	if err != nil {
		return "", err
	}
	// One pass, so a name that looks like a blank stays as it is.
	return strings.NewReplacer(blanks...).Replace(source), nil
}

// blanks pairs each blank in the sources with its literal. Text only ever becomes a quoted string,
// never a comment or a name.
func (p Params) blanks(quote func(string) string) ([]string, error) {
	prefix, suffix, _ := strings.Cut(cmp.Or(p.Key, "product:{id}"), "{id}")
	bloom := cmp.Or(p.Bloom, "bloom:"+strings.NewReplacer("{", "", "}", "").Replace(strings.TrimRight(prefix, ":")))
	building, err := BloomBuildingKey(bloom)
	if err != nil {
		return nil, err
	}
	ttl := 30 * time.Minute
	if p.TTL > 0 {
		ttl = p.TTL
	}
	largest := int64(math.MaxInt32)
	if p.LargestID > 0 {
		largest = min(p.LargestID, math.MaxInt64/10) * 10 // room for the table to grow
	}
	reads := 500.0
	if p.UsualReads > 0 {
		reads = min(max(3*p.UsualReads, 50), 1e6)
	}
	seconds := func(d time.Duration) string { return strconv.FormatFloat(math.Ceil(d.Seconds()), 'f', 0, 64) }
	return []string{
		"@PREFIX@", quote(prefix),
		"@SUFFIX@", quote(suffix),
		"@QUERY@", quote(cmp.Or(p.Query, "SELECT ... WHERE id = ?")),
		"@NULL@", quote(cmp.Or(p.Null, "__NULL__")),
		"@BLOOM@", quote(bloom),
		"@BUILDING@", quote(building),
		"@TTL@", seconds(min(ttl, math.MaxInt32*time.Second)),
		"@SPREAD@", seconds(ttl / 10),
		"@LIMIT@", seconds(3 * min(max(p.Rebuild, time.Second), time.Hour)),
		"@LARGEST@", strconv.FormatInt(largest, 10),
		"@READS@", strconv.Itoa(int(reads)),
	}, nil
}

// source returns an embedded file. The names are fixed, and a test renders them all.
func source(name string) string {
	text, _ := sources.ReadFile(name)
	return string(text)
}

// goSource joins the wiring, the recipe and the cache-aside core under one list of imports.
func goSource(kind Kind) string {
	var standard, others []string
	body := source("wiring/names.txt") + "\n" + source("wiring/"+string(kind)+".txt")
	for _, name := range []string{string(kind) + ".go", "aside.go"} {
		_, rest, _ := strings.Cut(source(name), "import (\n")
		imports, code, _ := strings.Cut(rest, ")\n")
		body += code
		for path := range strings.FieldsSeq(imports) {
			if strings.Contains(path, ".") {
				others = append(others, path)
			} else {
				standard = append(standard, path)
			}
		}
	}
	list := func(paths []string) string {
		slices.Sort(paths)
		return "\t" + strings.Join(slices.Compact(paths), "\n\t") + "\n"
	}
	return "package cache\n\nimport (\n" + list(standard) + "\n" + list(others) + ")\n\n" + body
}

// javaSource gives the Java the very scripts that the Go runs.
func javaSource(kind Kind) string {
	block := func(lua string) string {
		const indent = "\n            "
		return `"""` + indent + strings.ReplaceAll(lua, "\n", indent) + `"""`
	}
	return strings.NewReplacer(
		"@COMMON@\n", source("java/common.txt"),
		"@CHECK_LUA@", block(BloomCheckLua),
		"@ADD_LUA@", block(BloomAddLua),
		"@RELEASE_LUA@", block(releaseLua),
		"@RENEW_LUA@", block(renewLua),
	).Replace(source("java/notice.txt") + source("java/"+string(kind)+".txt"))
}

// javaQuote returns s as an ASCII string literal. Bytes that are not UTF-8 become U+FFFD, as Java decodes them.
func javaQuote(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, unit := range utf16.Encode([]rune(s)) {
		switch {
		case unit == '"' || unit == '\\':
			b.WriteString(`\` + string(rune(unit)))
		case unit < ' ' || unit == 0x7f:
			// javac expands \u000a before it reads the literal, which would end the line.
			fmt.Fprintf(&b, `\%03o`, unit)
		case unit > 0x7f:
			fmt.Fprintf(&b, `\u%04x`, unit)
		default:
			b.WriteRune(rune(unit))
		}
	}
	b.WriteByte('"')
	return b.String()
}
