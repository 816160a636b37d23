package recipes

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"
)

// Singleflight lets the requests of one process share one rebuild of a key, which may take up to limit.
// It goes inside Cache.Read. Callers share the returned bytes and must not change them.
func Singleflight(limit time.Duration, rebuild Load) Load {
	var group singleflight.Group
	return func(ctx context.Context, id string) ([]byte, error) {
		flight := group.DoChan(id, func() (any, error) {
			// The first caller may hang up; that must not fail the ones who wait with it.
			shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
			defer cancel()
			return rebuild(shared, id)
		})
		select {
		case result := <-flight:
			value, _ := result.Val.([]byte)
			return value, result.Err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
