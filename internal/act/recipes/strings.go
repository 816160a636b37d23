package recipes

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// Strings is the Store of a family of strings.
type Strings struct{}

func (Strings) Get(ctx context.Context, rdb redis.Cmdable, key string) ([]byte, error) {
	return rdb.Get(ctx, key).Bytes()
}

func (Strings) Set(ctx context.Context, rdb redis.Cmdable, key string, value []byte, ttl time.Duration) error {
	return rdb.Set(ctx, key, value, ttl).Err()
}
