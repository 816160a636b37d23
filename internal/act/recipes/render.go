package recipes

import (
	"cmp"
	"embed"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/block"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

//go:embed aside.go strings.go hashes.go validate.go uuid.go null.go filter.go lock.go singleflight.go logical.go jitter.go local.go breaker.go
//go:embed wiring java frameworks
var sources embed.FS

// The usual values of Params.Rate.
const (
	UsualReads     = 500
	UsualPerClient = 10
)

// Render returns one source file, complete in itself, that applies the fix to p's family of keys.
// It is empty if the framework does it already.
func (f Fix) Render(p Params) (string, error) {
	if err := f.Fits(p); err != nil {
		return "", err
	}
	name := string(f.Kind)
	if f.Kind == KindValidate && p.IDs == UUIDs {
		name = "uuid"
	}
	var text string
	quote := javaQuote
	switch f.Target {
	case Go:
		text, quote = goSource(name, p.Storage), strconv.QuoteToASCII
	case Java:
		text = javaSource(name, p.Storage)
	default:
		text = source("frameworks/" + string(f.Target) + "/" + name + ".txt")
	}
	blanks, err := p.blanks(quote)
	if err != nil {
		return "", err
	}
	// One pass, so a name that looks like a blank stays as it is.
	return strings.NewReplacer(blanks...).Replace(text), nil
}

// blanks pairs each blank in the sources with its literal. Text only ever becomes a quoted string of Go or Java,
// never a comment or a name. The other languages get numbers, and nginx addresses and a path that Fits has checked.
func (p Params) blanks(quote func(string) string) ([]string, error) {
	prefix, suffix, _ := strings.Cut(cmp.Or(p.Key, "product:{id}"), "{id}")
	bloom := cmp.Or(p.Bloom, keyname.FilterKey(prefix))
	building, err := BloomBuildingKey(bloom)
	if err != nil {
		return nil, err
	}
	cacheName, _, _ := strings.Cut(prefix, "::")
	ttl := cmp.Or(max(p.TTL, 0), 30*time.Minute)
	limit := 3 * min(max(p.Rebuild, time.Second), time.Hour)
	perClient := cmp.Or(p.Rate, UsualPerClient)
	seconds := func(d time.Duration) string { return strconv.FormatFloat(math.Ceil(d.Seconds()), 'f', 0, 64) }
	return []string{
		"@PREFIX@", quote(prefix),
		"@SUFFIX@", quote(suffix),
		"@CACHE@", quote(strings.TrimRight(cacheName, ":")),
		"@QUERY@", quote(cmp.Or(p.Query, "SELECT ... WHERE id = ?")),
		"@NULL@", quote(cmp.Or(p.Null, PlainMarker)),
		"@BLOOM@", quote(bloom),
		"@BUILDING@", quote(building),
		"@TTL@", seconds(min(ttl, math.MaxInt32*time.Second)),
		"@SPREAD@", seconds(ttl / 10),
		"@LIMIT@", seconds(limit),
		"@LEASE@", seconds(max(limit, 10*time.Second)), // of a lock that nothing renews
		"@READS@", strconv.Itoa(cmp.Or(p.Rate, UsualReads)),
		"@RATE@", strconv.Itoa(perClient),
		"@BURST@", strconv.Itoa(2 * perClient),
		"@PATH@", regexp.QuoteMeta(cmp.Or(p.Path, "/")),
		"@PROXIES@", publicProxies(p.Proxies),
	}, nil
}

// publicProxies returns a branch of a regular expression for each proxy that the rule's ranges leave out.
func publicProxies(proxies []netip.Addr) (branches string) {
	const longest = 3000 // nginx reads no word of over 4,096 bytes
	for _, proxy := range proxies {
		if !block.IsInternal(proxy) && len(branches) < longest {
			branches += regexp.QuoteMeta(proxy.WithZone("").String()) + `(?:,|$)|`
		}
	}
	return branches
}

// PathPrefix returns as much of a path as is safe in nginx's configuration: "/products/" of "/products/*".
func PathPrefix(path string) string {
	return cmp.Or(regexp.MustCompile(`^/([\w~-][\w.~-]*(/|$))*`).FindString(path), "/")
}

// source returns an embedded file. The names are fixed, and a test renders them all.
func source(name string) string {
	text, _ := sources.ReadFile(name)
	return string(text)
}

// importList sorts the lines of a list of imports into the language's own, and the others.
func importList(lines []string, isStandard func(string) bool) string {
	slices.Sort(lines)
	var standard, others string
	for _, line := range slices.Compact(lines) {
		if isStandard(line) {
			standard += line
		} else {
			others += line
		}
	}
	return standard + "\n" + others
}

// goSource joins the wiring, the recipe, the cache-aside core and the family's store under one list of imports.
func goSource(name string, storage Storage) string {
	store := "Strings"
	if storage == InHashes {
		store = "Hashes"
	}
	var imports []string
	body := strings.Replace(source("wiring/names.txt"), "@STORE@", store, 1) + "\n" + source("wiring/"+name+".txt")
	for _, file := range []string{name, "aside", strings.ToLower(store)} {
		_, rest, _ := strings.Cut(source(file+".go"), "import (\n")
		list, code, _ := strings.Cut(rest, ")\n")
		body += code
		for path := range strings.FieldsSeq(list) {
			imports = append(imports, "\t"+path+"\n")
		}
	}
	return "package cache\n\nimport (\n" + importList(imports, func(line string) bool { return !strings.Contains(line, ".") }) + ")\n\n" + body
}
