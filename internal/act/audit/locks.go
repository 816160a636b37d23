package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// Locks are too few to turn up in the survey, so they are searched for: in lockPages pages of SCAN, until lockSample are found.
	lockSample, lockPages = 2000, 200
	// shownItems is the most lines that a check gives to single keys or their families.
	shownItems = 8
)

// lockSearch is what was found of the keys that are named like locks.
type lockSearch struct {
	ttlCount
	whole bool // every key was passed
}

// locks only warns, since a name does not prove that a key is held like a lock: an account may be locked for good.
func (a *auditor) locks(ctx context.Context) []Line {
	if len(a.seen.up(triage.Redis)) == 0 {
		return without(triage.Redis)
	}
	found, err := a.searchLocks(ctx)
	if err != nil {
		return []Line{a.unread("redis", err, ttlGrants(err))}
	}
	byFamily := map[string][]string{}
	for _, key := range found.endless {
		family := a.familyOf(key)
		byFamily[family] = append(byFamily[family], key)
	}
	var lines []Line
	for _, family := range slices.Sorted(maps.Keys(byFamily))[:min(len(byFamily), shownItems)] {
		keys := byFamily[family]
		lines = append(lines, warn(family, triage.M("audit.locks", triage.Pattern(family), triage.Count(len(keys)), triage.Key(slices.Min(keys))), triage.M("audit.locks.fix")))
	}
	if found.whole {
		return orElse(lines, triage.M("audit.locks.none", triage.Count(found.keys)))
	}
	return orElse(lines, triage.M("audit.locks.none.partly", triage.Count(found.keys)))
}

func (a *auditor) searchLocks(ctx context.Context) (lockSearch, error) {
	ctx, cancel := context.WithTimeout(ctx, 12*callTimeout)
	defer cancel()
	primaries, err := a.servers.redis(ctx)
	if err != nil {
		return lockSearch{}, err
	}
	isLock := func(key string) bool { return keyname.IsLock(key) && !a.configured(key) }
	found := lockSearch{whole: true}
	for _, p := range primaries {
		keys, whole, err := sampleKeys(ctx, p, keyname.LockGlob, isLock, max(lockSample/len(primaries), 1), max(lockPages/len(primaries), 1))
		found.whole = found.whole && whole
		if err == nil {
			err = found.add(ctx, p, keys)
		}
		if err != nil {
			return found, p.explain(err)
		}
	}
	return found, nil
}
