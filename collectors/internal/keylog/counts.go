package keylog

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The most of each that a sample holds.
const (
	maxFamilies      = 48
	maxTop           = 48
	topPerFamily     = 3
	maxReturns       = 24
	returnsPerFamily = 6
	maxMissed        = 32
	missedPerFamily  = 4
)

const (
	// leastSilence is longer than an ordinary refill takes, and too short for a stampede.
	leastSilence = int64(20 * time.Millisecond)
	// leastQuiet before a key went tells it from a counter.
	leastQuiet = int64(500 * time.Millisecond)
)

// foremost returns the first n items in the given order.
func foremost[T any](items []T, n int, order func(a, b T) int) []T {
	slices.SortFunc(items, order)
	return lists.First(items, n)
}

func countWrites(families []family) *triage.Writes {
	w := &triage.Writes{}
	for _, f := range families {
		count := triage.FamilyWrites{Family: f.pattern}
		var repeated []*activity
		var returns []triage.KeyReturn
		for _, k := range f.keys {
			if k.changes == 0 {
				continue
			}
			count.Events += k.changes
			count.Distinct++
			count.Example = k.key
			if k.changes > 1 {
				repeated = append(repeated, k)
			}
			if back, went, earlier := k.changedAt[0], k.changedAt[1], k.changedAt[2]; went > 0 && back-went >= leastSilence && went-earlier >= leastQuiet {
				returns = append(returns, triage.KeyReturn{Key: k.key, Went: source.TimeOf(went), Back: source.TimeOf(back)})
			}
		}
		if count.Events > 0 {
			w.Families = append(w.Families, count)
		}
		for _, k := range foremost(repeated, topPerFamily, func(a, b *activity) int { return cmp.Or(b.changes-a.changes, cmp.Compare(a.key, b.key)) }) {
			w.Top = append(w.Top, k.writes())
		}
		w.Returns = append(w.Returns, foremost(returns, returnsPerFamily, quickerReturn)...)
	}
	w.Families = foremost(w.Families, maxFamilies, func(a, b triage.FamilyWrites) int { return cmp.Or(b.Events-a.Events, cmp.Compare(a.Family, b.Family)) })
	w.Top = foremost(w.Top, maxTop, func(a, b triage.KeyWrites) int { return cmp.Or(b.Events-a.Events, cmp.Compare(a.Key, b.Key)) })
	w.Returns = foremost(w.Returns, maxReturns, quickerReturn)
	return w
}

func quickerReturn(a, b triage.KeyReturn) int {
	return cmp.Or(cmp.Compare(a.Back.Sub(a.Went), b.Back.Sub(b.Went)), cmp.Compare(a.Key, b.Key))
}

func (k *activity) writes() triage.KeyWrites {
	w := triage.KeyWrites{Key: k.key, Events: k.changes, Last: source.TimeOf(k.changedAt[0]), Before: source.TimeOf(k.before)}
	for _, at := range k.times[:min(k.changes, len(k.times))] {
		w.Times = append(w.Times, source.TimeOf(at))
	}
	return w
}

func countMisses(families []family) *triage.KeyMisses {
	m := &triage.KeyMisses{}
	for _, f := range families {
		count, repeated := f.misses()
		if count.Misses+count.Filled+count.Expired+count.Evicted > 0 {
			m.Families = append(m.Families, count)
		}
		m.Top = append(m.Top, foremost(repeated, missedPerFamily, moreMissed)...)
	}
	m.Families = foremost(m.Families, maxFamilies, func(a, b triage.FamilyMisses) int {
		return cmp.Or(b.Misses-a.Misses, b.Expired+b.Evicted-a.Expired-a.Evicted, cmp.Compare(a.Family, b.Family))
	})
	m.Top = foremost(m.Top, maxMissed, moreMissed)
	return m
}

func moreMissed(a, b triage.MissedKey) int {
	return cmp.Or(b.Misses-a.Misses, cmp.Compare(a.Key, b.Key))
}

// misses counts the family's miss events, and lists its keys that were missed more than once.
func (f family) misses() (count triage.FamilyMisses, repeated []triage.MissedKey) {
	count.Family = f.pattern
	var waits []time.Duration
	var filled, unfilled []string
	for _, k := range f.keys {
		count.Misses += k.misses
		count.Expired += k.expired
		count.Evicted += k.evicted
		count.Distinct += min(k.misses, 1)
		a := k.absence
		switch {
		case a.filled != 0:
			waits, filled = append(waits, time.Duration(a.filled-a.first)), append(filled, k.key)
		case k.misses > 0:
			unfilled = append(unfilled, k.key)
		default:
			continue
		}
		if a.misses > 1 {
			repeated = append(repeated, triage.MissedKey{
				Key: k.key, Misses: a.misses, Recent: a.recent, First: source.TimeOf(a.first), Filled: source.TimeOf(a.filled), Loss: a.loss,
			})
		}
	}
	if len(unfilled) == 0 {
		unfilled = filled
	}
	count.Examples, count.Filled = lists.First(unfilled, missedPerFamily), len(waits)
	slices.Sort(waits)
	if len(waits) > 0 {
		count.Wait = waits[len(waits)/2]
	}
	return count, repeated
}
