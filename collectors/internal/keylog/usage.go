package keylog

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A family that MySQL fills has two events for each read at most: a key goes, and comes back.
	eventsPerRead = 2.5
	// In a cache half of the events at most repeat a key. In counters and queues most do.
	repeatShare = 0.7
	// leastEvents in a poll are needed to judge a family by.
	leastEvents = 20
	// A family is no cache once it has looked unlike one for this many polls in a row.
	pollsToJudge = 3
	// One that has looked like a cache for as many gets longer, since a mass expiry or a warming job is loud too.
	pollsToRejudge = 15

	// forgetFamily is how long a quiet family is remembered. Further families go unjudged until some are forgotten.
	forgetFamily      = 10 * time.Minute
	maxJudgedFamilies = 512
)

// familyUsage tells the families that MySQL may fill from those that the application writes for other ends.
type familyUsage struct {
	mu        sync.Mutex
	families  map[string]*usage
	protected []string // the keys that the detector last asked about
	busiest   []string // the keys with the most changes in the last interval
}

type usage struct {
	heardAt      time.Time
	like, unlike int // polls in which it looked like a cache, and the latest run in which it did not
}

func (u *usage) other() bool {
	return u.unlike >= pollsToRejudge || u.unlike >= pollsToJudge && u.like < pollsToJudge
}

func (all *familyUsage) note(families []family, heard *triage.Writes, dbReads triage.Value, now time.Time) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.busiest = all.busiest[:0]
	for _, k := range heard.Top {
		all.busiest = append(all.busiest, k.Key)
	}
	if all.families == nil {
		all.families = map[string]*usage{}
	}
	crowded := len(all.families) >= maxJudgedFamilies
	// Keys without an id are a family each, and must not keep a busy one out.
	maps.DeleteFunc(all.families, func(_ string, u *usage) bool {
		return now.Sub(u.heardAt) > forgetFamily || crowded && u.unlike == 0 && u.like < pollsToJudge
	})
	for _, f := range families {
		var events, repeats float64
		for _, k := range f.keys {
			events, repeats = events+float64(k.changes), repeats+float64(k.repeats)
		}
		u := all.families[f.pattern]
		if events == 0 || u == nil && len(all.families) >= maxJudgedFamilies && events < leastEvents {
			continue
		} else if u == nil {
			u = &usage{}
			all.families[f.pattern] = u
		}
		outrunsMySQL := dbReads.OK && events/heard.Span.Seconds() > eventsPerRead*dbReads.V
		u.heardAt = now
		if events >= leastEvents && (outrunsMySQL || repeats >= repeatShare*events) {
			u.unlike++
		} else {
			u.like, u.unlike = u.like+1, 0
		}
	}
}

func (all *familyUsage) protect(keys []string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.protected = keys
}

// BusyKeys lists the keys that had the most changes in the last interval.
func (l *Log) BusyKeys() []string {
	l.usage.mu.Lock()
	defer l.usage.mu.Unlock()
	return slices.Clone(l.usage.busiest)
}

// SortFamilies parts the families heard into those that MySQL may fill, latest first, and the others.
func (l *Log) SortFamilies(patterns keyname.Set) (caches, others []string) {
	all := &l.usage
	all.mu.Lock()
	defer all.mu.Unlock()
	var protected []string
	for _, key := range all.protected {
		pattern, _ := patterns.Of(key)
		protected = append(protected, pattern)
	}
	for _, pattern := range slices.Sorted(maps.Keys(all.families)) {
		if all.families[pattern].other() && !slices.Contains(protected, pattern) {
			others = append(others, pattern)
		} else {
			caches = append(caches, pattern)
		}
	}
	slices.SortStableFunc(caches, func(a, b string) int {
		return cmp.Or(all.families[b].heardAt.Compare(all.families[a].heardAt), all.families[b].like-all.families[a].like)
	})
	return slices.Concat(protected, caches), others
}
