package collectors

import (
	"context"

	"github.com/cachetriage/cachetriage/collectors/internal/redis"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

// KeyWatch counts the changes of one key.
type KeyWatch = redis.KeyWatch

// WatchKey counts a key's changes on the primary at addr, on the same lease as every other stream. It fails where
// the server has no tracking, no lease, or too little memory free. ctx bounds only the start: Close ends the watch.
func WatchKey(ctx context.Context, target *conn.Redis, addr, key string) (*KeyWatch, error) {
	return redis.WatchKey(ctx, target, addr, key)
}
