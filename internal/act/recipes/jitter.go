package recipes

import (
	"math/rand/v2"
	"time"
)

// Jittered returns a Cache.TTL of ttl plus a random part of up to spread, so that keys
// which were filled together do not expire together.
func Jittered(ttl, spread time.Duration) func() time.Duration {
	return func() time.Duration { return ttl + rand.N(spread+1) }
}
