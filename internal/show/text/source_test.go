package text

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/cachetriage/cachetriage"

// source is the program's own code, with its types.
type source struct {
	positions *token.FileSet
	info      types.Info
	packages  map[string]*types.Package
	files     map[*ast.File]*types.Package
	libraries types.Importer
	// given is what is assigned or passed to each variable, field and parameter.
	given map[types.Object][]ast.Expr
}

type listedPackage struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
}

func goList(t *testing.T, args ...string) (listed []listedPackage) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-json=ImportPath,Dir,Export,GoFiles"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		listed = append(listed, p)
	}
	return listed
}

// loadSource checks the types of the main package and all that it imports. Libraries are read as compiled.
func loadSource(t *testing.T) *source {
	t.Helper()
	var own []listedPackage
	var libraries []string
	for _, p := range goList(t, "-deps", module) {
		if strings.HasPrefix(p.ImportPath, module) {
			own = append(own, p)
		} else {
			libraries = append(libraries, p.ImportPath)
		}
	}
	compiled := map[string]string{}
	for _, p := range goList(t, append([]string{"-export"}, libraries...)...) {
		compiled[p.ImportPath] = p.Export
	}
	s := &source{
		positions: token.NewFileSet(),
		info:      types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
		packages:  map[string]*types.Package{},
		files:     map[*ast.File]*types.Package{},
		given:     map[types.Object][]ast.Expr{},
	}
	s.libraries = importer.ForCompiler(s.positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for _, p := range own { // each is listed after those that it imports
		if err := s.add(p); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s *source) Import(path string) (*types.Package, error) {
	if p, ok := s.packages[path]; ok {
		return p, nil
	}
	return s.libraries.Import(path)
}

func (s *source) add(p listedPackage) error {
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(s.positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	checked, err := (&types.Config{Importer: s}).Check(p.ImportPath, s.positions, files, &s.info)
	if err != nil {
		return err
	}
	s.packages[p.ImportPath] = checked
	for _, file := range files {
		s.files[file] = checked
		for node := range ast.Preorder(file) {
			s.noteGiven(node)
		}
	}
	return nil
}

func (s *source) noteGiven(node ast.Node) {
	give := func(to types.Object, value ast.Expr) { s.given[to] = append(s.given[to], value) }
	switch n := node.(type) {
	case *ast.KeyValueExpr:
		give(s.object(n.Key), n.Value)
	case *ast.AssignStmt:
		for i, to := range n.Lhs {
			give(s.object(to), n.Rhs[min(i, len(n.Rhs)-1)])
		}
	case *ast.CallExpr:
		params := s.params(n)
		for i := range min(params.Len(), len(n.Args)) {
			give(params.At(i), n.Args[i])
		}
	}
}

// object is what a name or a selector stands for, or nil.
func (s *source) object(e ast.Expr) types.Object {
	switch e := e.(type) {
	case *ast.Ident:
		return s.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return s.info.ObjectOf(e.Sel)
	}
	return nil
}

// params are those of the function that is called, as declared.
func (s *source) params(call *ast.CallExpr) *types.Tuple {
	if called := s.object(call.Fun); called != nil {
		if signature, ok := called.Type().(*types.Signature); ok {
			return signature.Params()
		}
	}
	return nil
}

// values lists the strings that e can be. It reports false if the source does not show them.
func (s *source) values(e ast.Expr) (all []string, known bool) {
	if value := s.info.Types[e].Value; value != nil {
		return []string{constant.StringVal(value)}, true
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		heads, headsKnown := s.values(e.X)
		tails, tailsKnown := s.values(e.Y)
		for _, head := range heads {
			for _, tail := range tails {
				if tail != "" {
					all = append(all, head+tail)
				}
			}
		}
		return all, headsKnown && tailsKnown
	case *ast.CallExpr:
		if s.info.Types[e.Fun].IsType() {
			return s.values(e.Args[0])
		}
	}
	if declared := constantsOf(s.info.TypeOf(e)); len(declared) > 0 {
		return declared, true
	}
	return s.valuesGiven(s.object(e))
}

func (s *source) valuesGiven(to types.Object) (all []string, known bool) {
	given := s.given[to]
	if to == nil || len(given) == 0 {
		return nil, false
	}
	s.given[to] = nil // a variable may be made of itself
	defer func() { s.given[to] = given }()
	for _, e := range given {
		some, known := s.values(e)
		if !known {
			return nil, false
		}
		all = append(all, some...)
	}
	return all, true
}

// constantsOf lists the constants that are declared beside a named string type.
func constantsOf(t types.Type) (all []string) {
	named, ok := t.(*types.Named)
	if !ok {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && c.Type() == t {
			all = append(all, constant.StringVal(c.Val()))
		}
	}
	return all
}
