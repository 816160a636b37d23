package recipes

import (
	"context"
	"errors"
	"time"
)

// NullMarkers caches the absence of a row. A marker hides a new row until it expires, so keep
// TTL short and delete the key after an INSERT. Random ids never repeat: those need a filter.
type NullMarkers struct {
	Cache  Cache
	Marker string // a value that no row encodes to
	TTL    time.Duration
}

// Honour turns a cached marker into ErrNotFound. It goes outside Cache.Read.
func (n NullMarkers) Honour(next Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		value, err := next(ctx, id)
		if err == nil && string(value) == n.Marker {
			return nil, ErrNotFound
		}
		return value, err
	}
}

// Write leaves a marker when next finds no row. It goes inside Cache.Read.
func (n NullMarkers) Write(next Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		value, err := next(ctx, id)
		if errors.Is(err, ErrNotFound) {
			// NX: the row may have been inserted and cached since the query ran.
			n.Cache.Redis.SetNX(ctx, n.Cache.Key(id), n.Marker, n.TTL)
		}
		return value, err
	}
}
