package keylog

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const maxVanished = 32

// Recall returns the lookups to make: of the keys, and of those whose latest change lies nearest to vanishedAt.
func (l *Log) Recall(keys []string, vanishedAt time.Time) (lookups []triage.Lookup) {
	l.usage.protect(keys)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range slices.Concat(keys, l.nearest(vanishedAt)) {
		// A name that was cut would be looked up as another key, and found absent.
		if len(key) >= keyname.MaxKey || slices.ContainsFunc(lookups, func(l triage.Lookup) bool { return l.Key == key }) {
			continue
		}
		lookup := triage.Lookup{Key: key}
		if k := cmp.Or(l.newer[key], l.older[key]); k != nil {
			lookup.LastEvent = source.TimeOf(k.changedAt[0])
		}
		lookups = append(lookups, lookup)
	}
	return lookups
}

func (l *Log) nearest(t time.Time) (keys []string) {
	if t.IsZero() {
		return nil
	}
	distance := func(k *record) time.Duration { return time.Duration(k.changedAt[0] - t.UnixNano()).Abs() }
	var near []*record
	for _, generation := range [...]map[string]*record{l.newer, l.older} {
		for _, k := range generation {
			if distance(k) <= time.Second {
				near = append(near, k)
			}
		}
	}
	for _, k := range foremost(near, maxVanished, func(a, b *record) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a.key, b.key))
	}) {
		keys = append(keys, k.key)
	}
	return keys
}
