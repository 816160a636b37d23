package recipes

import (
	"context"
	"errors"
	"sync"
	"time"
)

// LogicalExpiry keeps each key for a while past its TTL. During that while, readers get the stale value at once,
// and one of them refreshes it in the background. Values are stored as they were, so other code can still read them.
type LogicalExpiry struct {
	Cache Cache         // its TTL is how long a value counts as fresh
	Stale time.Duration // how much longer it is kept
	Limit time.Duration // the longest that a refresh may take, and the pause between two of one key

	refreshing sync.Map // ids; an entry lives as long as its refresh
}

// Read takes the place of Cache.Read and Cache.Fill.
func (l *LogicalExpiry) Read(fromDB Load) Load {
	const noTTL = -1
	kept := l.Cache
	kept.TTL = func() time.Duration { return l.Cache.TTL() + l.Stale }
	fill := kept.Fill(fromDB)
	read := kept.Read(fill)
	return func(ctx context.Context, id string) ([]byte, error) {
		value, err := read(ctx, id)
		if err != nil {
			return nil, err
		}
		left := l.Cache.Redis.PTTL(ctx, l.Cache.Key(id)).Val()
		if left == noTTL {
			// Other code wrote it, and nothing tells how old it is.
			return fill(ctx, id)
		}
		if left > 0 && left < l.Stale {
			if _, busy := l.refreshing.LoadOrStore(id, true); !busy {
				go l.refresh(context.WithoutCancel(ctx), id, fill)
			}
		}
		return value, nil
	}
}

func (l *LogicalExpiry) refresh(ctx context.Context, id string, fill Load) {
	defer l.refreshing.Delete(id)
	ctx, cancel := context.WithTimeout(ctx, l.Limit)
	defer cancel()
	// The claim is left to expire, which also spaces out the retries of a refresh that fails.
	if !l.Cache.Redis.SetNX(ctx, "refresh:"+l.Cache.Key(id), 1, l.Limit).Val() {
		return
	}
	if _, err := fill(ctx, id); errors.Is(err, ErrNotFound) {
		l.Cache.Redis.Del(ctx, l.Cache.Key(id))
	}
}
