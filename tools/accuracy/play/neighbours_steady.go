package play

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	sessionTTL = 90 * time.Second
	// starRate is the requests a second of a second application that a case is about.
	starRate = 50
)

func sessionID(n uint64) string { return fmt.Sprintf("%016x", (n+1)*0x9e3779b97f4a7c15) }

// sessions logs people in, and reads their sessions, of which some have expired. Most reads write the session back or renew it.
func sessions(n *neighbour) job {
	s := n.stage
	n.key(sessionID(0))
	logins, writesBack := min(0.05*s.profile.rate, 30), chance(n.random, 0.5)
	live := uint64(logins*sessionTTL.Seconds()) + 1
	s.pipeline(int(live), func(pipe redis.Pipeliner, i int) {
		pipe.Set(s.ctx, n.prefix+sessionID(uint64(i)), "user", seconds(float64(i+1)/logins))
	})
	newest := live
	n.stream(5*logins, func(r *source) request {
		if r.IntN(5) == 0 {
			newest++
			key := n.prefix + sessionID(newest)
			return func(ctx context.Context) { n.cache.Set(ctx, key, "user", sessionTTL) }
		}
		// A page and its scripts come together, and so use one session several times at once.
		key, uses := n.prefix+sessionID(newest-min(newest, r.Uint64N(live+live/20+1))), pick(r, 1, 1, 1, 1, 2, 6)
		return func(ctx context.Context) {
			for range uses {
				if n.cache.Get(ctx, key).Err() != nil {
					return
				}
				if writesBack {
					n.cache.Set(ctx, key, "user", sessionTTL)
				} else {
					n.cache.Expire(ctx, key, sessionTTL)
				}
			}
		}
	})
	return nil
}

func rateLimiter(n *neighbour) job {
	n.key(busiestClient)
	n.stream(min(0.4*n.stage.profile.rate, 200), countRequests(n.cache, n.prefix))
	return nil
}

const busiestClient = "203.0.113.7"

// countRequests is a rate limiter's. One client makes half the requests, and its counter is born anew every 5 s.
func countRequests(cache *redis.Client, prefix string) func(*source) request {
	return func(r *source) request {
		key := prefix + busiestClient
		if chance(r, 0.5) {
			key = prefix + "198.51.100." + strconv.Itoa(r.IntN(250))
		}
		return func(ctx context.Context) {
			if cache.Incr(ctx, key).Val() == 1 {
				cache.Expire(ctx, key, 5*time.Second)
			}
		}
	}
}

// secondApp misses a ban list and finds no row, on every request. Its own hot keys have no id, and it refills them quickly.
func secondApp(n *neighbour) job {
	n.createTable()
	n.key("banned:1")
	hot := []string{n.key("settings"), n.key("leaderboard")}
	for _, key := range hot {
		n.cache.Set(n.stage.ctx, key, "{}", time.Hour)
	}
	rate := between(n.random, 4, 15)
	if n.starring {
		rate = starRate
	}
	n.stream(rate, func(r *source) request {
		user, key := 1+r.IntN(100_000), pick(r, hot...)
		return func(ctx context.Context) {
			n.cache.Get(ctx, n.prefix+"banned:"+strconv.Itoa(user))
			if errors.Is(n.cache.Get(ctx, key).Err(), redis.Nil) {
				n.cache.Set(ctx, key, "{}", time.Hour)
			}
			n.query(ctx, "SELECT owner FROM "+n.table+" WHERE id = ?", user)
		}
	})
	return nil
}
