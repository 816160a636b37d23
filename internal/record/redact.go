package record

import (
	"reflect"
	"time"

	"github.com/cachetriage/cachetriage/internal/keyname"
	"github.com/cachetriage/cachetriage/internal/sqltext"
	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
)

// redaction is what becomes of a text, given the families of its frame.
type redaction func(keyname.Set, string) string

func keep(_ keyname.Set, s string) string { return s }

func hide(_ keyname.Set, s string) string {
	if s == "" {
		return ""
	}
	return "?"
}

func shapeOnly(_ keyname.Set, sql string) string { return sqltext.Parse(sql).Shape }

type field struct{ owner, name string }

// redactions says what becomes of each field of text. One that is not listed is hidden, so that a new field cannot leak.
var redactions = func() map[field]redaction {
	all := map[field]redaction{}
	add := func(how redaction, fields map[string][]string) {
		for owner, names := range fields {
			for _, name := range names {
				all[field{owner, name}] = how
			}
		}
	}
	add(keep, map[string][]string{
		"Msg":         {"ID"},
		"Node":        {"Addr", "Product", "Identity", "Shard", "Policy"},
		"Event":       {"Finding", "Label"},
		"Finding":     {"ID", "Nodes"},
		"Query":       {"Shape", "Schema", "Table", "Column"},
		"Host":        {"Name"},
		"Traffic":     {"Proxies"},
		"Lookup":      {"Type"},
		"Family":      {"Type"},
		"Statement":   {"Shape", "Schema", "Column"},
		"Execution":   {"Shape", "Column"},
		"Pile":        {"Shape", "Schema", "User", "State", "Column"},
		"SlowCommand": {"Node", "Command", "Client"},
		"SlowQuery":   {"Host"},
		"ErrorRate":   {"Error"},
	})
	add(keyname.Set.Redact, map[string][]string{
		"Finding":      {"Keys"},
		"Evidence":     {"Keys"},
		"WatchedKey":   {"Key"},
		"FamilyWrites": {"Example"},
		"KeyWrites":    {"Key"},
		"Lookup":       {"Key"},
		"HotKey":       {"Key"},
		"Family":       {"Example"},
		"SlowCommand":  {"Key"},
		"KeyReturn":    {"Key"},
		"BigKey":       {"Key"},
		"MissedKey":    {"Key"},
		"FamilyMisses": {"Examples"},
	})
	add(keyname.Set.RedactPattern, map[string][]string{
		"Verdict":      {"Caches"},
		"Finding":      {"Families"},
		"Writes":       {"Prefixes"},
		"FamilyWrites": {"Family"},
		"Family":       {"Pattern"},
		"Cohort":       {"Family"},
		"Riser":        {"Name"},
		"FamilyMisses": {"Family"},
	})
	add(shapeOnly, map[string][]string{
		"Query":     {"Example"},
		"Statement": {"Example"},
		"Pile":      {"Example"},
		"SlowQuery": {"SQL"},
	})
	return all
}()

// redacted returns a copy of f without key ids and SQL values.
func redacted(f triage.Frame) triage.Frame {
	scrubber{f.Sample.Patterns()}.scrub(reflect.ValueOf(&f).Elem(), hide)
	return f
}

type scrubber struct{ families keyname.Set }

// scrub changes v in place, and copies whatever it points to, since a published frame is shared.
func (r scrubber) scrub(v reflect.Value, how redaction) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() { // named types are the vocabulary's own words
			v.SetString(how(r.families, v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			clone := reflect.New(v.Type().Elem())
			clone.Elem().Set(v.Elem())
			v.Set(clone)
			r.scrub(clone.Elem(), how)
		}
	case reflect.Slice:
		if v.Type() == reflect.TypeFor[keyname.Set]() {
			v.Set(reflect.ValueOf(r.families.Redacted()))
		} else if v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
			for i := range v.Len() {
				r.scrub(v.Index(i), how)
			}
		}
	case reflect.Struct:
		r.scrubFields(v)
	}
}

func (r scrubber) scrubFields(v reflect.Value) {
	switch s := v.Addr().Interface().(type) {
	case *time.Time:
	case *triage.Arg:
		s.S = r.redactedArg(*s)
		r.scrub(reflect.ValueOf(&s.List).Elem(), hide)
	default:
		t := v.Type()
		for i := range t.NumField() {
			how, listed := redactions[field{t.Name(), t.Field(i).Name}]
			if !listed {
				how = hide
			}
			r.scrub(v.Field(i), how)
		}
	}
}

func (r scrubber) redactedArg(a triage.Arg) string {
	switch a.Kind {
	case triage.ArgName, triage.ArgMsg:
		return a.S
	case triage.ArgFamily:
		return r.families.RedactPattern(a.S)
	case triage.ArgKey:
		return r.families.Redact(a.S)
	case triage.ArgSQL:
		return shapeOnly(nil, a.S)
	case triage.ArgError:
		return text.Printer{Redact: true}.Arg(a)
	default:
		return hide(nil, a.S)
	}
}
