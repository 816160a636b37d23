package text

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var slotPattern = regexp.MustCompile(`\{(\d+)[|}]`)

func slots(template string) []int {
	var list []int
	for _, m := range slotPattern.FindAllStringSubmatch(template, -1) {
		n, _ := strconv.Atoi(m[1])
		list = append(list, n)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func TestTranslationsUseTheSameArguments(t *testing.T) {
	for id, p := range phrases {
		if p.en == "" || p.zh == "" || !slices.Equal(slots(p.en), slots(p.zh)) {
			t.Errorf("%s: %q and %q", id, p.en, p.zh)
		}
	}
}

func TestEnglishHasAnASCIIForm(t *testing.T) {
	for id, p := range phrases {
		if plain := toASCII.Replace(p.en); strings.ContainsFunc(plain, func(r rune) bool { return r > '~' }) {
			t.Errorf("%s: %q", id, plain)
		}
	}
}

func TestEveryMessageInTheSourceIsDefined(t *testing.T) {
	files, calls := token.NewFileSet(), 0
	err := filepath.WalkDir("../../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(n ast.Node) bool {
			call, id := messageCall(n)
			if call == nil {
				return true
			}
			calls++
			p, ok := phrases[id]
			if used := slots(p.en); !ok {
				t.Errorf("%s: %s is not defined", files.Position(call.Pos()), id)
			} else if len(used) > 0 && !call.Ellipsis.IsValid() && slices.Max(used) >= len(call.Args)-1 {
				t.Errorf("%s: too few arguments for %q", files.Position(call.Pos()), p.en)
			}
			return true
		})
		return nil
	})
	if err != nil || calls == 0 {
		t.Fatalf("found %d messages: %v", calls, err)
	}
}

// messageCall matches triage.M("id", …) and printer.T("id", …).
func messageCall(n ast.Node) (*ast.CallExpr, string) {
	call, ok := n.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil, ""
	}
	fun, isSelector := call.Fun.(*ast.SelectorExpr)
	literal, isLiteral := call.Args[0].(*ast.BasicLit)
	if !isSelector || !isLiteral || fun.Sel.Name != "M" && fun.Sel.Name != "T" {
		return nil, ""
	}
	id, _ := strconv.Unquote(literal.Value)
	return call, id
}
