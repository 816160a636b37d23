package proof

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// writePolls are searched for keys that were written together, and maxTogether such groups are remembered.
	writePolls  = 16
	maxTogether = 16
	// sameRequest is how far apart one request's writes are taken to be.
	sameRequest = 250 * time.Millisecond
)

// together remembers which keys each stampede wrote beside its own. A page may need two, as Django's cache_page does.
type together struct {
	polls  [][]triage.KeyWrites
	groups [][]string // the finding's key first; the latest last
}

func (t *together) add(frame triage.Frame) {
	if frame.Sample.Detail == nil || frame.Sample.Detail.Writes == nil {
		return
	}
	t.polls = append(t.polls[max(0, len(t.polls)+1-writePolls):], frame.Sample.Detail.Writes.Top)
	for _, f := range frame.Verdict.Findings {
		if f.Kind != triage.Breakdown || len(f.Keys) == 0 {
			continue
		}
		if with := t.writtenWith(f.Keys[0]); len(with) > 0 {
			t.groups = slices.DeleteFunc(t.groups, func(group []string) bool { return group[0] == f.Keys[0] })
			t.groups = append(t.groups[max(0, len(t.groups)+1-maxTogether):], append([]string{f.Keys[0]}, with...))
		}
	}
}

// writtenWith lists the keys that were written about as often as this one, ended when it did, and were quiet otherwise.
func (t *together) writtenWith(key string) (with []string) {
	beside, apart := map[string]int{}, map[string]int{}
	for _, top := range t.polls {
		own := slices.IndexFunc(top, func(w triage.KeyWrites) bool { return w.Key == key })
		for _, w := range top {
			if own >= 0 && w.Last.Sub(top[own].Last).Abs() <= sameRequest {
				beside[w.Key] += w.Events
			} else {
				apart[w.Key] += w.Events
			}
		}
	}
	for other, n := range beside {
		if other != key && 2*n >= beside[key] && n <= 2*beside[key] && 3*apart[other] <= n {
			with = append(with, other)
		}
	}
	slices.Sort(with)
	return with
}

// RebuiltWith returns the other keys that the stampede on this key wrote.
func (f *Frames) RebuiltWith(key string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.together.groups, func(group []string) bool { return group[0] == key }); i >= 0 {
		return f.together.groups[i][1:]
	}
	return nil
}
