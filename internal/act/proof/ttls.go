package proof

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxLookups are remembered; those of the keys looked up longest ago go first.
const maxLookups = 64

// timedLookups is the latest lookup of each key that showed both when it was written and when it expires.
type timedLookups []triage.Lookup

func (t *timedLookups) add(detail *triage.Detail) {
	if detail == nil {
		return
	}
	for _, l := range detail.Lookups {
		if l.Exists && !l.LastEvent.IsZero() && l.Expires.After(l.LastEvent) {
			kept := slices.DeleteFunc(*t, func(old triage.Lookup) bool { return old.Key == l.Key })
			*t = append(kept[max(0, len(kept)+1-maxLookups):], l)
		}
	}
}

// TTLGiven returns the TTL with which a key was last seen to be written.
func (f *Frames) TTLGiven(key string) (time.Duration, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(f.timed, func(l triage.Lookup) bool { return l.Key == key })
	if i < 0 {
		return 0, false
	}
	return f.timed[i].Expires.Sub(f.timed[i].LastEvent), true
}
