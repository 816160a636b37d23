package backfill

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ErrNothingCompared is the cause of a refusal to trust a recipe that no live key confirms.
var ErrNothingCompared = errors.New("no live key to compare with")

// PlanRecipe lists the recipe's fields, and trusts it only as far as it reproduces the live keys.
func PlanRecipe(ctx context.Context, p *cure.Planner, f cure.Family, k LiveKeys) (*Recipe, error) {
	query := p.Text(cure.OptQuery, cmp.Or(f.Query, draftQuery(ctx, p, k)))
	draft := k.encoding()
	if f.Query != "" {
		draft = cmp.Or(f.Encoding, config.EncodingJSON)
	}
	encoding := p.Text(cure.OptEncoding, draft, config.EncodingJSON, config.EncodingHash, config.EncodingString)
	if query == "" || !f.HasID() {
		return nil, triage.Refuse("cure.no.recipe", triage.Pattern(f.Name()))
	}
	r, err := NewRecipe(ctx, p.DB, query, encoding)
	if err != nil {
		return nil, err
	}
	if err := checkConditions(ctx, p, r); err != nil {
		return nil, err
	}
	same, stale, err := compare(ctx, p, r, f, k)
	switch {
	case err != nil:
		return nil, err
	case same > 0:
		p.Step("cure.recipe.matches", triage.Count(same), triage.Count(same+stale))
		if p.Switch(cure.OptUnverified) {
			r.unchecked = nil
		} else if len(r.unchecked) > 0 {
			p.Step("cure.recipe.unchecked", triage.List(triage.Name, r.unchecked))
		}
	case !p.Switch(cure.OptUnverified):
		return nil, triage.RefuseFor(ErrNothingCompared, "cure.no.nothing-compared", triage.Pattern(f.Name()))
	default:
		p.Risk("cure.risk.unverified")
	}
	return r, nil
}

// compare counts the live keys that the recipe reproduces. A few may be stale; none may have another form.
// It sets the recipe's unchecked columns.
func compare(ctx context.Context, p *cure.Planner, r *Recipe, f cure.Family, k LiveKeys) (same, stale int, err error) {
	var why error
	agreed := map[string]bool{}    // the fields in which a value other than NULL was reproduced
	disputed := map[string]error{} // and those in which one was not
	began := time.Now()
	for _, live := range k.Entries {
		// A slow recipe is run as little as will do.
		enough := same+stale >= keysCompared || same > 3*stale && time.Since(began) > time.Second
		if enough && !slices.ContainsFunc(filledFields(live.Value), func(field string) bool { return !agreed[field] }) {
			continue
		}
		made, found, err := r.Read(ctx, p.DB, f.IDOf(live.Key))
		if err != nil {
			return 0, 0, err
		}
		if !found {
			continue
		}
		fields, form := Differ(made, live)
		for _, field := range filledFields(live.Value) {
			agreed[field] = agreed[field] || !slices.Contains(fields, field)
		}
		if len(fields) == 0 {
			same++
			continue
		}
		if format := k.ForeignFormat(); !format.Empty() {
			return 0, 0, triage.Refuse("cure.ask.url", triage.Sub(triage.M("cure.why.foreign", triage.Pattern(f.Name()), triage.Sub(format))))
		}
		why = triage.Refuse("cure.no.differs", triage.Key(live.Key), triage.List(triage.Name, fields))
		if form {
			return 0, 0, why
		}
		// If the key has changed too, the row was being edited.
		again, err := p.Fleet.Values(ctx, []keyspace.Location{live.Location})
		if err != nil {
			return 0, 0, err
		}
		if again[0].Kind == live.Kind && again[0].Value.Digest() == live.Value.Digest() {
			stale++
			for _, field := range filledFields(live.Value) {
				disputed[field] = why
			}
		}
	}
	if 3*stale > same {
		return 0, 0, why
	}
	// A field that is never reproduced is not stale: the application spells it another way.
	for _, field := range slices.Sorted(maps.Keys(disputed)) {
		if !agreed[field] {
			return 0, 0, disputed[field]
		}
	}
	if same > 0 && r.Encoding != config.EncodingString {
		r.unchecked = slices.DeleteFunc(slices.Clone(r.columns), func(column string) bool { return agreed[column] })
	}
	return same, stale, nil
}

// filledFields names the fields of a hash or a JSON object that are not null.
func filledFields(v keyspace.Value) (names []string) {
	if len(v.Parts) == 0 {
		return nil
	}
	decoded, _ := decode(v)
	object, _ := decoded.(map[string]any)
	for name, field := range object {
		if field != nil {
			names = append(names, name)
		}
	}
	return names
}

// Differ names the fields in which a made value differs from a live one. It
// reports whether they differ in form, which no change of the row explains.
func Differ(made keyspace.Value, live keyspace.Entry) (fields []string, form bool) {
	if live.Kind != "string" && live.Kind != "hash" || made.Hash != live.Value.Hash {
		return []string{"(" + live.Kind + ")"}, true
	}
	if made.Digest() == live.Value.Digest() {
		return nil, false
	}
	ours, ok := decode(made)
	theirs, alsoOK := decode(live.Value)
	ourFields, isObject := ours.(map[string]any)
	theirFields, alsoObject := theirs.(map[string]any)
	if !ok || !alsoOK || !isObject || !alsoObject {
		if ok && alsoOK && sameJSON(ours, theirs) {
			return nil, false
		}
		return []string{"(value)"}, ok != alsoOK || otherType(ours, theirs)
	}
	all := maps.Clone(ourFields)
	maps.Copy(all, theirFields)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		a, inOurs := ourFields[name]
		b, inTheirs := theirFields[name]
		if inOurs != inTheirs || otherType(a, b) {
			return []string{name}, true
		}
		if !sameJSON(a, b) {
			fields = append(fields, name)
		}
	}
	return fields, false
}

// decode gives a hash or a JSON text as encoding/json would, with its numbers as text.
func decode(v keyspace.Value) (any, bool) {
	if v.Hash {
		fields := map[string]any{}
		for pair := range slices.Chunk(v.Parts, 2) {
			fields[pair[0]] = pair[1]
		}
		return fields, true
	}
	d := json.NewDecoder(strings.NewReader(v.Parts[0]))
	d.UseNumber()
	var decoded any
	ok := json.Valid([]byte(v.Parts[0])) && d.Decode(&decoded) == nil
	return decoded, ok
}

// otherType reports whether two decoded values, or fields that both have, are of different types. Null goes with any.
func otherType(a, b any) bool {
	x, _ := a.(map[string]any)
	y, _ := b.(map[string]any)
	for name, field := range x {
		if otherType(field, y[name]) {
			return true
		}
	}
	return a != nil && b != nil && reflect.TypeOf(a) != reflect.TypeOf(b)
}

func sameJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameJSON)
	case json.Number:
		b, _ := b.(json.Number)
		return sameNumber(string(a), string(b))
	}
	return reflect.DeepEqual(a, b)
}
