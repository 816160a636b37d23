package redis

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The errors read from errorstats. The first are given to writes alone.
var countedErrors = [...]string{"OOM", "MISCONF", "READONLY", "NOREPLICAS", "NOPERM", "NOAUTH", "MOVED", "ASK"}

const (
	errorsOfWrites = 4 // so many of countedErrors
	errorsOfAccess = 6 // up to here, they are given to reads as well
)

// refusedWrites counts the writes that were refused since an earlier reading, and says with which errors.
func (r *reading) refusedWrites(before *reading, span time.Duration) (total triage.Value, refusals []triage.ErrorRate) {
	var grew [len(countedErrors)]float64
	for i := range grew {
		grew[i] = stats.Known(r.errors[i]).Since(stats.Known(before.errors[i])).V
	}
	// Errors inside a script are not counted as rejected calls, and a redirect is.
	rejected := r.calls(before, infoRejectedWrites)
	for _, redirects := range grew[errorsOfAccess:] {
		rejected.V -= redirects
	}
	var named float64
	for i, count := range grew[:errorsOfAccess] {
		if i >= errorsOfWrites {
			count = min(count, rejected.V-named)
		}
		if count > 0 {
			named, refusals = named+count, append(refusals, triage.ErrorRate{Error: countedErrors[i], Rate: count / span.Seconds()})
		}
	}
	slices.SortStableFunc(refusals, func(a, b triage.ErrorRate) int { return cmp.Compare(b.Rate, a.Rate) })
	if !r.hasErrors {
		return triage.Value{}, nil
	}
	return triage.Of(max(named, rejected.V) / span.Seconds()), refusals
}
