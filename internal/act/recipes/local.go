package recipes

import (
	"context"
	"sync"
	"time"
)

// LocalCache keeps up to size values in this process for ttl, in front of Redis, so that the hot
// ones outlive a flush or an outage. Nothing invalidates them: ttl is how stale a reader may be.
// Callers share the returned bytes and must not change them.
func LocalCache(size int, ttl time.Duration, next Load) Load {
	type entry struct {
		value []byte
		until time.Time
	}
	var mu sync.RWMutex
	entries := map[string]entry{}
	return func(ctx context.Context, id string) ([]byte, error) {
		mu.RLock()
		cached := entries[id]
		mu.RUnlock()
		if time.Now().Before(cached.until) {
			return cached.value, nil
		}
		value, err := next(ctx, id)
		if err != nil {
			return nil, err
		}
		mu.Lock()
		defer mu.Unlock()
		delete(entries, id)
		// When full, drop any one: a hot value is back after a single read of Redis.
		for other := range entries {
			if len(entries) < size {
				break
			}
			delete(entries, other)
		}
		entries[id] = entry{value, time.Now().Add(ttl)}
		return value, nil
	}
}
