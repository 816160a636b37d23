package recipes

import (
	"context"
	"regexp"
)

const uuidForm = `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`

// ValidUUIDs refuses any id that is not a UUID, before it costs a lookup. It allows
// small letters only: MySQL finds the row for capitals too, under a key that nothing invalidates.
func ValidUUIDs(next Load) Load {
	uuid := regexp.MustCompile(uuidForm)
	return func(ctx context.Context, id string) ([]byte, error) {
		if !uuid.MatchString(id) {
			return nil, ErrNotFound
		}
		return next(ctx, id)
	}
}
