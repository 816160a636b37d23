package detect

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// Half of a small pool.
const minCrowd = 5

// crowd returns the reads that all ask for one thing: running together, or, if each is quick, sampled one after another.
func (d *Detector) crowd() (triage.Pile, bool) {
	piles := d.piles()
	for i, p := range piles {
		if !isSelect(p.Shape) || slices.ContainsFunc(piles[:i], func(larger triage.Pile) bool { return larger.Shape == p.Shape }) {
			continue
		}
		if shared := sharingAnID(p.Shape, piles); shared.Count > p.Count {
			p = shared
		} else {
			p.Values = possibleIDs(p.Shape, p.Values)
		}
		// Where the server hides the values, waiting for a lock explains a pile better.
		if p.Count >= minCrowd && 2*p.Count >= p.ShapeCount && (len(p.Values) > 0 || 2*p.Locked < p.Count) {
			return p, true
		}
	}
	for _, e := range d.detail.Executions {
		same, shape := 0, 0
		for _, other := range d.detail.Executions {
			if other.Shape == e.Shape && other.Rows.V > 0 {
				shape++
				if slices.Equal(other.Values, e.Values) {
					same++
				}
			}
		}
		if same < 2*minCrowd || 2*same <= shape {
			continue
		}
		if ids := possibleIDs(e.Shape, e.Values); len(ids) > 0 {
			return triage.Pile{Shape: e.Shape, Values: ids}, true
		}
	}
	return triage.Pile{}, false
}

// sharingAnID joins the reads whose IN lists have one id in common. Behind an MGET, a hot key rarely misses alone.
func sharingAnID(shape string, piles []triage.Pile) (best triage.Pile) {
	if !strings.Contains(shape, inList) {
		return best
	}
	byID, listed := map[string]triage.Pile{}, 0
	for _, p := range piles {
		if p.Shape != shape {
			continue
		}
		listed += p.Count
		for _, id := range listedIDs(shape, p.Values) {
			all, seen := byID[id]
			if !seen {
				all = p
				all.Values, all.Count, all.Locked = []string{id}, 0, 0
			}
			all.Count, all.Locked, all.Oldest = all.Count+p.Count, all.Locked+p.Locked, max(all.Oldest, p.Oldest)
			if all.Began.IsZero() || !p.Began.IsZero() && p.Began.Before(all.Began) {
				all.Began = p.Began
			}
			if byID[id] = all; all.Count > best.Count {
				best = all
			}
		}
	}
	// Only so many piles are listed. If most of those share the id, they speak for the rest.
	if 2*best.Count > listed && best.ShapeCount > listed {
		best.Count, best.Locked = best.Count*best.ShapeCount/listed, best.Locked*best.ShapeCount/listed
	}
	return best
}
