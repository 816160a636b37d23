package compare

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// untested says what a pass does not cover: a missing lock shows only when its key expires.
// A recording does not name the keys that expired, and a survey may miss the hot one, so there is always something to say.
func (c *Comparison) untested() triage.Msg {
	var longest time.Duration
	for _, f := range c.after.families {
		longest = max(longest, f.longest)
	}
	switch {
	case c.after.expired == triage.Of(0):
		return triage.M("compare.no-expiry")
	case longest > c.after.load.length():
		return triage.M("compare.outlived", triage.Duration(longest))
	}
	return triage.M("compare.only-expired")
}

// stampedeWasNotRepeated reports that a stampede may be gone only because its key stayed, as after a hold.
// A key that was being deleted is rightly cured by leaving it alone.
func (c *Comparison) stampedeWasNotRepeated() bool {
	stampede := c.before.occurrences(triage.Breakdown).worst
	if stampede.Variant == triage.Deleted || len(stampede.Families) == 0 {
		return false
	}
	return !slices.ContainsFunc(stampede.Families, c.after.mayHaveWritten)
}

// mayHaveWritten is false only for a family that was there, and had no key event while they were heard.
func (r *run) mayHaveWritten(pattern string) bool {
	writes := r.writes.of(pattern)
	return r.family(pattern).longest == 0 || writes.traffic.sum() < seenShare*r.traffic || writes.amount.sum() > 0
}
