package recipes

import (
	"context"
	"strconv"
)

// ValidIDs refuses any id that is not a whole number from 1 to largest, before it costs a lookup.
// It allows one spelling only: MySQL finds row 7 for "007" or "7abc", under a key that nothing invalidates.
func ValidIDs(largest int64, next Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		n, err := strconv.ParseInt(id, 10, 64)
		if err != nil || n < 1 || n > largest || strconv.FormatInt(n, 10) != id {
			return nil, ErrNotFound
		}
		return next(ctx, id)
	}
}
