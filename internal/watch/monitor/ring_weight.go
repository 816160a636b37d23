package monitor

import (
	"reflect"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// weigh estimates the bytes that a frame holds. It errs high, since frames share strings.
func weigh(f *triage.Frame) int {
	n := 1024 + 1024*len(f.Sample.Nodes) + 256*(len(f.Sample.Missing)+len(f.Sample.Optional)+len(f.Events))
	for i := range f.Verdict.Findings {
		finding := &f.Verdict.Findings[i]
		n += 4096 + 4*length(finding.Keys) + length(finding.IDs)
		for _, q := range finding.Queries {
			n += len(q.Shape) + len(q.Example)
		}
	}
	for _, w := range f.Verdict.Watched {
		n += 96 + len(w.Key)
	}
	n += 16*len(f.Verdict.Caches) + 32*len(f.Verdict.NotCaches)
	if d := f.Sample.Detail; d != nil {
		n += weighReferenced(reflect.ValueOf(d))
	}
	return n
}

// weighReferenced adds up all that a value's pointers, slices and strings lead to.
func weighReferenced(v reflect.Value) (n int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer:
		if !v.IsNil() {
			return int(v.Type().Elem().Size()) + weighReferenced(v.Elem())
		}
	case reflect.Slice:
		if v.Type() == reflect.TypeFor[keyname.Set]() { // one set serves many frames
			return 0
		}
		n = v.Len() * int(v.Type().Elem().Size())
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			n += weighReferenced(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() { // not a time's zone, which is shared
				n += weighReferenced(field)
			}
		}
	}
	return n
}

func length(texts []string) (n int) {
	for _, s := range texts {
		n += 16 + len(s)
	}
	return n
}
