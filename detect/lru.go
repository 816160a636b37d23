package detect

import (
	"iter"
	"slices"
)

// table is a small map that drops the entry touched longest ago, and ranges in
// a fixed order so that verdicts never depend on Go's map order.
type table[T any] struct {
	limit   int
	order   []string
	entries map[string]*entry[T]
	touches uint64
}

type entry[T any] struct {
	value   T
	touched uint64
}

func newTable[T any](limit int) *table[T] {
	return &table[T]{limit: limit, entries: map[string]*entry[T]{}}
}

// get returns nil for an unknown name.
func (t *table[T]) get(name string) *T {
	if t == nil || t.entries[name] == nil {
		return nil
	}
	return &t.entries[name].value
}

// touch returns the entry, first making it and passing it to fresh if it is new.
func (t *table[T]) touch(name string, fresh func(*T)) *T {
	e := t.entries[name]
	if e == nil {
		if len(t.order) == t.limit {
			t.remove(slices.MinFunc(t.order, func(a, b string) int { return int(t.entries[a].touched - t.entries[b].touched) }))
		}
		e = &entry[T]{}
		t.entries[name], t.order = e, append(t.order, name)
		if fresh != nil {
			fresh(&e.value)
		}
	}
	t.touches++
	e.touched = t.touches
	return &e.value
}

func (t *table[T]) remove(name string) {
	delete(t.entries, name)
	t.order = slices.DeleteFunc(slices.Clone(t.order), func(n string) bool { return n == name })
}

// all ranges in the order of arrival. The loop may remove the entry that it is on.
func (t *table[T]) all() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		if t == nil {
			return
		}
		for _, name := range t.order {
			if !yield(name, &t.entries[name].value) {
				return
			}
		}
	}
}

func find[T any](list []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return found, false
}
