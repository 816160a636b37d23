package recipes

import (
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// hostile tries to leave each literal that it is put in.
var hostile = Params{
	Key: "商品\"\n*/`@QUERY@\xff\x1b[2J:{id}\\u000a", Query: "SELECT \"\"\"\r\n\\", Null: "\x00", Bloom: `b"`,
	TTL: 1<<63 - 1, Rebuild: 1<<63 - 1, UsualReads: 1e300, LargestID: 1<<63 - 1,
}

func render(t *testing.T, kind Kind, lang Language, p Params) string {
	t.Helper()
	source, err := Render(kind, lang, p)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// The type checker is the half of the compiler that can refuse; generating code as well takes seconds a recipe.
func TestRenderedGoCompiles(t *testing.T) {
	t.Parallel()
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", ".").Output()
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
	for _, kind := range Kinds() {
		for _, p := range []Params{{}, hostile} {
			source := render(t, kind, Go, p)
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
	p := Params{Key: "sku::{id}:v2", Query: "SELECT * FROM sku WHERE code = ?", TTL: 10 * time.Minute, Rebuild: 4 * time.Second, UsualReads: 70, LargestID: 900, Null: "nil"}
	particular := map[Kind]string{
		KindValidate: "9000", KindNull: `"nil"`, KindFilter: `"{bloom:sku}:new"`, KindJitter: "60", KindBreaker: "210",
		KindLock: "12", KindSingleflight: "12", KindLogical: "12",
	}
	blank := regexp.MustCompile(`@[A-Z_]+@`)
	for _, kind := range Kinds() {
		for _, lang := range []Language{Go, Java} {
			source := render(t, kind, lang, p)
			for _, want := range []string{`"sku::"`, `":v2"`, `"SELECT * FROM sku WHERE code = ?"`, "600", particular[kind]} {
				if !strings.Contains(source, want) {
					t.Errorf("%s in %s lacks %s", kind, lang, want)
				}
			}
			if left := blank.FindString(source); left != "" {
				t.Errorf("%s in %s still has %s", kind, lang, left)
			}
		}
	}
}

func TestRenderedSourceIsPlainText(t *testing.T) {
	unsafe := regexp.MustCompile(`[^\t\n -~]`)
	for _, kind := range Kinds() {
		for _, lang := range []Language{Go, Java} {
			if found := unsafe.FindString(render(t, kind, lang, hostile)); found != "" {
				t.Errorf("%s in %s holds %q", kind, lang, found)
			}
		}
	}
}

func TestJavaSaysHowFarItWasChecked(t *testing.T) {
	for _, kind := range Kinds() {
		if head, _, _ := strings.Cut(render(t, kind, Java, Params{}), "import"); !strings.Contains(head, "compiled only against stand-ins") {
			t.Errorf("%s begins %q", kind, head)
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

func TestRenderRefusesWhatItDoesNotKnow(t *testing.T) {
	if _, err := Render("mutex", Go, Params{}); err == nil || !strings.Contains(err.Error(), "lock") {
		t.Errorf("an unknown recipe gave %v", err)
	}
	if _, err := Render(KindLock, "php", Params{}); err == nil || !strings.Contains(err.Error(), "java") {
		t.Errorf("an unknown language gave %v", err)
	}
}
