package recipes

import (
	"context"
	"encoding/json"
	"time"

	"github.com/redis/go-redis/v9"
)

// Hashes is the Store of a family with a hash for each row. A row is encoded as a JSON object of strings.
type Hashes struct{}

func (Hashes) Get(ctx context.Context, rdb redis.Cmdable, key string) ([]byte, error) {
	fields, err := rdb.HGetAll(ctx, key).Result()
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		return nil, redis.Nil
	}
	return json.Marshal(fields)
}

func (Hashes) Set(ctx context.Context, rdb redis.Cmdable, key string, value []byte, ttl time.Duration) error {
	var fields map[string]string
	if err := json.Unmarshal(value, &fields); err != nil {
		return err
	}
	// One transaction, so that no hash is left without its TTL.
	_, err := rdb.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.Del(ctx, key) // the row may have lost a field
		tx.HSet(ctx, key, fields)
		tx.PExpire(ctx, key, ttl)
		return nil
	})
	return err
}
