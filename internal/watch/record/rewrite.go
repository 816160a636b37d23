package record

import (
	"reflect"
	"slices"
	"sync"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// content is what a field of text holds, as its `holds` tag in triage says.
type content string

const (
	holdsName   content = "name" // of a server, a table, a command; a statement's shape; the operator's words
	holdsKey    content = "key"
	holdsFamily content = "family"
	holdsSQL    content = "sql"
	holdsValue  content = "value" // an id, or a value in a statement
	holdsError  content = "error"
)

var argContents = map[triage.ArgKind]content{
	triage.ArgName: holdsName, triage.ArgMsg: holdsName, triage.ArgKey: holdsKey, triage.ArgFamily: holdsFamily,
	triage.ArgSQL: holdsSQL, triage.ArgID: holdsValue, triage.ArgError: holdsError,
}

// hidden stands for a value that is not kept.
const hidden = "?"

// A policy says what becomes of the text in a frame. It hides content that it does not know, so that a new field cannot leak.
type policy interface {
	text(holds content, s string) string
	patterns(keyname.Set) keyname.Set
}

// rewritten returns a copy of v with each text as the policy gives it.
func rewritten[T any](v T, p policy) T {
	rewrite(reflect.ValueOf(&v).Elem(), "", p)
	return v
}

// rewrite changes v in place, and copies whatever it points to, since a published frame is shared.
func rewrite(v reflect.Value, holds content, p policy) {
	if v.IsZero() {
		return
	}
	switch x := v.Addr().Interface().(type) {
	case *string: // named types are the vocabulary's own words
		*x = p.text(holds, *x)
	case *keyname.Set:
		*x = p.patterns(*x)
	case *triage.Arg:
		rewrite(reflect.ValueOf(&x.S).Elem(), argContents[x.Kind], p)
		rewrite(reflect.ValueOf(&x.List).Elem(), "", p)
	default:
		rewriteParts(v, holds, p)
	}
}

func rewriteParts(v reflect.Value, holds content, p policy) {
	switch v.Kind() {
	case reflect.Pointer:
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		v.Set(clone)
		rewrite(clone.Elem(), holds, p)
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			rewrite(v.Index(i), holds, p)
		}
	case reflect.Struct:
		for _, f := range textFields(v.Type()) {
			rewrite(v.Field(f.index), f.holds, p)
		}
	case reflect.Map, reflect.Interface: // no tag can say what these hold
		v.SetZero()
	}
}

type textField struct {
	index int
	holds content
}

var textFieldsOf sync.Map // reflect.Type to []textField

// textFields lists the fields of a struct that may lead to text. Most of a frame is numbers.
func textFields(t reflect.Type) []textField {
	if known, ok := textFieldsOf.Load(t); ok {
		return known.([]textField)
	}
	var fields []textField
	for f := range t.Fields() {
		if f.IsExported() && mayHoldText(f.Type) {
			fields = append(fields, textField{f.Index[0], content(f.Tag.Get("holds"))})
		}
	}
	textFieldsOf.Store(t, fields)
	return fields
}

func mayHoldText(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return mayHoldText(t.Elem())
	case reflect.Struct:
		return len(textFields(t)) > 0
	}
	return slices.Contains([]reflect.Kind{reflect.String, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, t.Kind())
}
