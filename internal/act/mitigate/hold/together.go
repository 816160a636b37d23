package hold

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

const (
	// A deadline that has moved by more than rewrittenBy belongs to a new write.
	rewrittenBy = 500 * time.Millisecond
	// In readWatch the idle time of a key that nobody reads, which Redis gives in whole seconds, reaches two.
	readWatch = rewrittenBy + 2200*time.Millisecond
)

// neededWith returns the keys that a page needs beside this one: the stampede wrote them, they vanish when it does,
// and they are read with it. A stampede also writes counters and cooldowns, whose TTLs must stay as they are.
func neededWith(ctx context.Context, p *cure.Planner, key string) ([]string, error) {
	written := slices.DeleteFunc(slices.Clone(p.Frames.RebuiltWith(key)), p.Guarded)
	if len(written) == 0 {
		return nil, nil
	}
	locations, ttls, err := p.Fleet.Existing(ctx, append(written, key)...)
	if err != nil {
		return nil, err
	}
	expires := map[string]time.Time{}
	for i, s := range locations {
		expires[s.Key] = ttls[i].Expires
	}
	var needed, unproven []string
	for _, other := range written {
		switch {
		case expires[other].Sub(expires[key]).Abs() > cure.SameExpiry:
		case namedAlike(p.Frames.Patterns(), key, other):
			needed = append(needed, other)
		default:
			unproven = append(unproven, other)
		}
	}
	read, err := beingRead(ctx, p.Fleet, unproven)
	return append(needed, read...), err
}

// namedAlike reports whether two keys are named after one hash, as of a page's URL. One that a whole family has says nothing.
func namedAlike(families keyname.Set, key, other string) bool {
	pattern, _ := families.Of(key)
	return slices.ContainsFunc(cure.Hashes(key), func(hash string) bool {
		return strings.Contains(other, hash) && !strings.Contains(pattern, hash)
	})
}

// beingRead watches keys for a moment, and returns those that were used without being written anew.
func beingRead(ctx context.Context, fleet *keyspace.Fleet, keys []string) (read []string, err error) {
	locations, ttlsBefore, err := fleet.Existing(ctx, keys...)
	if err != nil || len(locations) == 0 {
		return nil, err
	}
	before, err := fleet.Usages(ctx, locations)
	if err != nil {
		return nil, err
	}
	if err := cure.Pause(ctx, readWatch); err != nil {
		return nil, err
	}
	after, err := fleet.Usages(ctx, locations)
	if err != nil {
		return nil, err
	}
	ttls, err := fleet.TTLs(ctx, locations)
	if err != nil {
		return nil, err
	}
	for i, s := range locations {
		used := after[i].Count <= 1
		if s.Node.LFU {
			used = after[i].Count > before[i].Count
		}
		if after[i].Exists && used && ttls[i].Expires.Sub(ttlsBefore[i].Expires).Abs() <= rewrittenBy {
			read = append(read, s.Key)
		}
	}
	return read, nil
}
