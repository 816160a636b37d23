package recipes

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// Load returns the encoded row with this id, or ErrNotFound. Each protection wraps one Load in another.
type Load func(ctx context.Context, id string) ([]byte, error)

// ErrNotFound means that the row certainly does not exist. A failed or killed query must not return it.
var ErrNotFound = errors.New("no such row")

// Store reads and writes a key as one of Redis's types. Get fails if the key is absent.
type Store interface {
	Get(ctx context.Context, rdb redis.Cmdable, key string) ([]byte, error)
	Set(ctx context.Context, rdb redis.Cmdable, key string, value []byte, ttl time.Duration) error
}

// Cache is one family of cache-aside keys, each named Prefix + id + Suffix.
type Cache struct {
	Redis          redis.UniversalClient
	Store          Store
	Prefix, Suffix string
	TTL            func() time.Duration
}

// Key returns the Redis key of an id.
func (c Cache) Key(id string) string { return c.Prefix + id + c.Suffix }

// Read answers from Redis, and calls miss when the key is absent or Redis fails.
func (c Cache) Read(miss Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		value, err := c.Store.Get(ctx, c.Redis, c.Key(id))
		// A key of another type is no miss: the fill would write over it.
		if err == nil || redis.HasErrorPrefix(err, "WRONGTYPE") {
			return value, err
		}
		return miss(ctx, id)
	}
}

// Fill caches what next returns.
func (c Cache) Fill(next Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		value, err := next(ctx, id)
		if err == nil {
			// A fill that fails costs one more miss, which is no reason to fail the request.
			_ = c.Store.Set(ctx, c.Redis, c.Key(id), value, c.TTL())
		}
		return value, err
	}
}

// Fixed returns a Cache.TTL that is the same for every key.
func Fixed(ttl time.Duration) func() time.Duration {
	return func() time.Duration { return ttl }
}
