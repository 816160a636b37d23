package recipes

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// Both scripts act only while the lock still holds the caller's token, ARGV[1].
const (
	releaseLua = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0`
	renewLua   = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('PEXPIRE', KEYS[1], ARGV[2]) end return 0`
)

var (
	release = redis.NewScript(releaseLua)
	renew   = redis.NewScript(renewLua)
)

// ErrRebuilding means that one rebuild after another left no value, and this request's turn did not come: answer with a fallback.
var ErrRebuilding = errors.New("another request is rebuilding this key")

// RebuildLock lets one request, across all instances, rebuild a missing key. The others wait for as long as that takes.
type RebuildLock struct {
	Cache Cache
	Lease time.Duration // how long a holder that crashed blocks the rest; renewed while it lives
	Pause time.Duration // between two looks at the lock
}

// Guard goes inside Cache.Read and outside Cache.Fill, so that the value is cached before the lock is freed.
func (l RebuildLock) Guard(rebuild Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		lock, token := "lock:"+l.Cache.Key(id), rand.Text()
		var giveUp time.Time
		for {
			won, err := l.Cache.Redis.SetNX(ctx, lock, token, l.Lease).Result()
			if err != nil {
				// Redis is down or full, so nobody can lock: a breaker has to protect MySQL now.
				return rebuild(ctx, id)
			}
			if won {
				defer l.hold(ctx, lock, token)()
				// The last holder may have filled the key since this request missed it.
				return l.Cache.Read(rebuild)(ctx, id)
			}
			if err := l.await(ctx, lock); err != nil {
				return nil, err
			}
			if value, err := l.Cache.Store.Get(ctx, l.Cache.Redis, l.Cache.Key(id)); err == nil {
				return value, nil
			}
			// The rebuild failed or found no row, so those who waited take turns, for one lease.
			if giveUp.IsZero() {
				giveUp = time.Now().Add(l.Lease)
			} else if time.Now().After(giveUp) {
				return nil, ErrRebuilding
			}
		}
	}
}

// await returns once the lock's present holder has freed it or lost it.
func (l RebuildLock) await(ctx context.Context, lock string) error {
	holder := l.Cache.Redis.Get(ctx, lock).Val()
	for {
		select {
		case <-time.After(l.Pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		if holder == "" || l.Cache.Redis.Get(ctx, lock).Val() != holder {
			return ctx.Err()
		}
	}
}

// hold renews the lock until the function it returns is called, which frees it.
func (l RebuildLock) hold(ctx context.Context, lock, token string) (free func()) {
	renewing, stop := context.WithCancel(ctx)
	go func() {
		tick := time.NewTicker(l.Lease / 3)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				renew.Run(renewing, l.Cache.Redis, []string{lock}, token, l.Lease.Milliseconds())
			case <-renewing.Done():
				return
			}
		}
	}()
	return func() {
		stop()
		// Free it even if the request was cancelled; should this fail, the lease runs out.
		freeing, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.Lease)
		defer cancel()
		release.Run(freeing, l.Cache.Redis, []string{lock}, token)
	}
}
