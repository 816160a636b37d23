package recipes

import (
	"errors"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// hostile tries to leave each literal that it is put in.
var hostile = Params{
	Key: "商品\"\n*/`@QUERY@\xff\x1b[2J:{id}\\u000a", Query: "SELECT \"\"\"\r\n\\", Null: "\x00", Bloom: `b"`,
	TTL: 1<<63 - 1, Rebuild: 1<<63 - 1, Rate: 1_000_000,
	Proxies: []netip.Addr{netip.MustParseAddr("2001:db8::2%\x1b[2J\nallow all;")},
}

// printed lists the fixes that have a text, for these targets or else for all.
func printed(targets ...Target) []Fix {
	return slices.DeleteFunc(Fixes(), func(f Fix) bool {
		return f.Support == Already || len(targets) > 0 && !slices.Contains(targets, f.Target)
	})
}

func render(t *testing.T, fix Fix, p Params) string {
	t.Helper()
	source, err := fix.Render(p)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// The type checker is the half of the compiler that can refuse; generating code as well takes seconds a recipe.
func TestRenderedGoCompiles(t *testing.T) {
	t.Parallel()
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", ".")
	list.Env = append(list.Environ(), "CGO_ENABLED=0") // as the program is built, so that nothing is compiled anew
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[path] = file
	}
	files := token.NewFileSet()
	checker := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})}
	for _, fix := range printed(Go) {
		for _, p := range []Params{{}, hostile, {Storage: InHashes, IDs: UUIDs}} {
			if fix.Fits(p) != nil {
				continue
			}
			kind, source := fix.Kind, render(t, fix, p)
			if formatted, err := format.Source([]byte(source)); err != nil || string(formatted) != source {
				t.Errorf("%s is not as gofmt leaves it (%v)", kind, err)
			}
			file, err := parser.ParseFile(files, string(kind)+".go", source, 0)
			if err == nil {
				_, err = checker.Check("cache", files, []*ast.File{file}, nil)
			}
			if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestRenderFillsInTheIncident(t *testing.T) {
	p := Params{Key: "sku::{id}:v2", Query: "SELECT * FROM sku WHERE code = ?", TTL: 10 * time.Minute, Rebuild: 4 * time.Second, Rate: 210, Null: "nil"}
	plain := map[Kind]string{KindNull: `"nil"`, KindFilter: `"{bloom:sku}:new"`, KindJitter: "60", KindSingleflight: "12"}
	all := map[Kind]string{KindBreaker: "210", KindRateLimit: "rate=210r/s", KindLock: "12", KindLogical: "12"}
	for _, fix := range printed() {
		source, wanted := render(t, fix, p), []string{all[fix.Kind], "\n"}
		if fix.Target == Go || fix.Target == Java {
			wanted = append(wanted, `"sku::"`, `":v2"`, `"SELECT * FROM sku WHERE code = ?"`, "600", plain[fix.Kind])
		}
		if fix.Target == Spring && fix.Kind == KindLock {
			wanted = append(wanted, `@Cacheable(cacheNames = "sku", sync = true, `)
		}
		for _, want := range wanted {
			if !strings.Contains(source, want) {
				t.Errorf("%v lacks %q", fix, want)
			}
		}
		if left := regexp.MustCompile(`@[A-Z_]+@`).FindString(source); left != "" {
			t.Errorf("%v still has %s", fix, left)
		}
	}
}

func TestEveryFrameworksTextHasItsRow(t *testing.T) {
	files, _ := fs.Glob(sources, "frameworks/*/*.txt")
	for _, file := range files {
		if !strings.Contains(file, "/nginx/") && !slices.ContainsFunc(printed(), func(f Fix) bool { return file == "frameworks/"+string(f.Target)+"/"+string(f.Kind)+".txt" }) {
			t.Errorf("%s is never printed", file)
		}
	}
}

func TestRenderedSourceIsPlainText(t *testing.T) {
	for _, fix := range printed() {
		source := render(t, fix, hostile)
		if found := regexp.MustCompile(`[^\t\n -~]`).FindString(source); found != "" {
			t.Errorf("%v holds %q", fix, found)
		}
		// Only these have a way of quoting.
		if quotes := slices.Contains([]Target{Go, Java, Spring}, fix.Target); !quotes && strings.Contains(source, "[2J") {
			t.Errorf("%v holds the key", fix)
		}
	}
}

func TestJavaSaysHowFarItWasChecked(t *testing.T) {
	for _, fix := range printed(Java) {
		if head, _, _ := strings.Cut(render(t, fix, Params{}), "import"); !strings.Contains(head, "compiled only against stand-ins") {
			t.Errorf("%v begins %q", fix, head)
		}
	}
}

func TestJavaQuote(t *testing.T) {
	for text, want := range map[string]string{
		"a\"b\\": `"a\"b\\"`,
		"\n1":    `"\0121"`,
		`\u000a`: `"\\u000a"`,
		"商😀\xff": `"\u5546\ud83d\ude00\ufffd"`,
	} {
		if got := javaQuote(text); got != want {
			t.Errorf("javaQuote(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestCodeFitsTheFamilyOrIsRefused(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		target     Target
		family     Params
		has, lacks string
		refused    error
	}{
		{KindValidate, Go, Params{IDs: Numbers}, "ValidIDs(1<<63-1,", "UUID", nil},
		{KindValidate, Go, Params{IDs: UUIDs}, "ValidUUIDs(", "ParseInt", nil},
		{KindValidate, Java, Params{IDs: UUIDs}, "UUID.matcher", "parseLong", nil},
		{KindValidate, Go, Params{IDs: AnyText}, "", "", MisfitIDs},
		{KindValidate, Java, Params{IDs: AnyText}, "", "", MisfitIDs},
		{KindLock, Go, Params{Storage: InHashes}, "HGetAll", "rdb.Set(", nil},
		{KindJitter, Java, Params{Storage: InHashes}, "opsForHash", "opsForValue", nil},
		{KindNull, Go, Params{Storage: InHashes}, "", "", MisfitMarker},
		{KindLogical, Java, Params{Storage: InHashes}, "opsForHash", "", nil},
		{KindLock, Django, Params{Storage: InHashes}, "", "", MisfitType},
		{KindLock, Go, Params{Storage: InOther}, "", "", MisfitType},
		{KindJitter, Java, Params{Storage: InSerialised}, "RedisTemplate<Object, Object> redis", "StringRedisTemplate", nil},
		{KindNull, Java, Params{Storage: InSerialised}, "", "", MisfitMarker},
		{KindLock, Go, Params{Storage: InSerialised}, "", "", MisfitSerialised},
		{KindFilter, Java, Params{}, "text.execute(REMOVE, List.of(FILTER), id)", "", nil},
		{KindBreaker, Java, Params{}, "lettuce.getTimeout() > 1000", "Works with Redis down", nil},
		{KindRateLimit, Go, Params{Storage: InOther, Path: "/a/b/"}, `"~^/a/b/" $limited_visitor`, "", nil},
		{KindRateLimit, Go, Params{Path: "/a { } server"}, "", "", MisfitPath},
	} {
		fix, _ := Find(c.kind, c.target)
		source, err := fix.Render(c.family)
		if !errors.Is(err, c.refused) || !strings.Contains(source, c.has) || c.lacks != "" && strings.Contains(source, c.lacks) {
			t.Errorf("%+v gave %v and\n%s", c, err, source)
		}
	}
}

func TestPathPrefix(t *testing.T) {
	for path, want := range map[string]string{
		"": "/", "*": "/", "/products/*": "/products/", "/index.php": "/index.php", "/v1.2/a-b/*/c": "/v1.2/a-b/",
		"/a/b%20c/": "/a/", "/a//b": "/a/", "/a/../b": "/a/", "/a/b\n": "/a/", "/a;}/": "/", "/商品/": "/", "/a/$uri": "/a/", "http://x/": "/",
	} {
		if got := PathPrefix(path); got != want {
			t.Errorf("PathPrefix(%q) = %q, want %q", path, got, want)
		}
	}
}
