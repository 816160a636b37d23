package recipes

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

// LogicalExpiry keeps hot keys in Redis with no TTL. Each value carries its own deadline; past it,
// readers get the stale value at once while one of them refreshes it in the background.
// It changes the stored format, so move readers and writers to it together, and load the keys beforehand.
type LogicalExpiry struct {
	Cache Cache         // its TTL is how long a value counts as fresh
	Limit time.Duration // the longest that a refresh may take, and the pause between two of one key

	refreshing sync.Map // ids; an entry lives as long as its refresh
}

type dated struct {
	FreshUntil int64           `json:"freshUntil"` // Unix milliseconds
	Value      json.RawMessage `json:"value"`
}

// Read takes the place of Cache.Read and Cache.Fill. fromDB must return JSON.
func (l *LogicalExpiry) Read(fromDB Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		var entry dated
		stored, err := l.Cache.Redis.Get(ctx, l.Cache.Key(id)).Bytes()
		if err != nil || json.Unmarshal(stored, &entry) != nil || entry.FreshUntil == 0 {
			return l.store(ctx, id, fromDB)
		}
		if time.Now().UnixMilli() >= entry.FreshUntil {
			if _, busy := l.refreshing.LoadOrStore(id, true); !busy {
				go l.refresh(context.WithoutCancel(ctx), id, fromDB)
			}
		}
		return entry.Value, nil
	}
}

func (l *LogicalExpiry) refresh(ctx context.Context, id string, fromDB Load) {
	defer l.refreshing.Delete(id)
	ctx, cancel := context.WithTimeout(ctx, l.Limit)
	defer cancel()
	// The claim is left to expire, which also spaces out the retries of a refresh that fails.
	if !l.Cache.Redis.SetNX(ctx, "refresh:"+l.Cache.Key(id), 1, l.Limit).Val() {
		return
	}
	if _, err := l.store(ctx, id, fromDB); errors.Is(err, ErrNotFound) {
		// No TTL would ever remove the deleted row.
		l.Cache.Redis.Del(ctx, l.Cache.Key(id))
	}
}

func (l *LogicalExpiry) store(ctx context.Context, id string, fromDB Load) ([]byte, error) {
	value, err := fromDB(ctx, id)
	if err != nil {
		return nil, err
	}
	stored, err := json.Marshal(dated{time.Now().Add(l.Cache.TTL()).UnixMilli(), value})
	if err != nil {
		return nil, err
	}
	l.Cache.Redis.Set(ctx, l.Cache.Key(id), stored, 0)
	return value, nil
}
