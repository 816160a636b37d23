package text

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	triagePath = module + "/internal/shared/triage"
	textPath   = module + "/internal/show/text"
)

// naming is a place where the program makes a message.
type naming struct {
	at   string
	id   ast.Expr
	args int // -1 if the call does not show how many
}

func TestTheProgramAndItsPhrasesAgree(t *testing.T) {
	s := loadSource(t)
	named := map[string]bool{}
	for _, n := range s.namings() {
		ids, known := s.values(n.id)
		if !known {
			t.Errorf("%s: the ids cannot be listed; write a literal, or add to one a type that has constants", n.at)
		}
		for _, id := range ids {
			named[id] = true
			p, defined := phrases[id]
			if !defined && !s.mayLack(id) {
				t.Errorf("%s: %s is not defined", n.at, id)
			}
			if used := slots(p.en); len(used) > 0 && n.args >= 0 && slices.Max(used) >= n.args {
				t.Errorf("%s: too few arguments for %q", n.at, p.en)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(phrases)) {
		_, isRetired := retired[id]
		_, stemIsRetired := retired[stem(id)]
		if !named[id] && !named[stem(id)] && !isRetired && !stemIsRetired {
			t.Errorf("nothing names %s: delete it, or move it to retired.go if a release could record it", id)
		}
		if named[id] && isRetired {
			t.Errorf("%s is in use, and so not retired", id)
		}
	}
	for _, at := range s.usesOfTheIDField() {
		t.Errorf("%s: words are not logic; make a message with triage.M, and branch on a typed error or field", at)
	}
}

// stem is the id of which this one is a form: see Past, ReasonOf and Msg.Negated. The detector tests that its signs can be negated.
func stem(id string) string {
	for _, form := range []string{".past", ".so", ".not"} {
		id = strings.TrimSuffix(id, form)
	}
	return id
}

// neverMade are ids that the types allow, but that no path of the program makes.
var neverMade = []string{
	"cure.flag.pattern", "cure.flag.kind", "cure.flag.entry", // `fix` takes these as arguments
	"cure.code.support.already", "cure.outcome.applying",
}

// mayLack reports whether an id that the types allow needs no phrase.
func (s *source) mayLack(id string) bool {
	if name, isTerm := strings.CutPrefix(id, termPrefix); isTerm { // evidence goes by its name
		return slices.Contains(constantsOf(s.triage("Evidence")), name)
	}
	if slices.Contains(neverMade, id) {
		return true
	}
	// Few pairs of a framework and a fix have a note. The code cure tests those that do.
	frameworks := constantsOf(s.packages[module+"/internal/act/recipes"].Scope().Lookup("Target").Type())
	return slices.ContainsFunc(frameworks, func(name string) bool { return strings.HasPrefix(id, "cure.code."+name+".") })
}

func (s *source) triage(name string) types.Type {
	return s.packages[triagePath].Scope().Lookup(name).Type()
}

// namings finds each call of a function whose last parameters are a triage.Phrase and its arguments.
func (s *source) namings() (found []naming) {
	for file := range s.files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			params := s.params(call)
			i := params.Len() - 2
			if i < 0 || params.At(i).Type() != s.triage("Phrase") || !types.Identical(params.At(i+1).Type(), types.NewSlice(s.triage("Arg"))) {
				continue
			}
			n := naming{at: s.positions.Position(call.Pos()).String(), id: call.Args[i], args: len(call.Args) - i - 1}
			if call.Ellipsis.IsValid() {
				n.args = -1
			}
			found = append(found, n)
		}
	}
	return found
}

// usesOfTheIDField finds where Msg.ID is read or written, outside the two packages that deal in words.
func (s *source) usesOfTheIDField() (places []string) {
	field, _, _ := types.LookupFieldOrMethod(s.triage("Msg"), false, nil, "ID")
	for file, p := range s.files {
		if p.Path() == triagePath || p.Path() == textPath {
			continue
		}
		for node := range ast.Preorder(file) {
			if name, ok := node.(*ast.Ident); ok && s.info.Uses[name] == field {
				places = append(places, s.positions.Position(name.Pos()).String())
			}
		}
	}
	return places
}
