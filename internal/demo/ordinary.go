package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// The flaws of OrdinaryDay. None hurts yet, and each is slight enough beside the calm load to raise no alarm.
const (
	trendingKey     = "home:trending"
	trendingTTL     = 5 * time.Minute
	trendingRebuild = 1200 * time.Millisecond
	// trendingDelay lets the dashboard begin to listen before the first rebuild, which is the one that it times.
	trendingDelay = 6 * time.Second

	reviewed  = 40 // products
	reviewTTL = 4 * time.Second

	menuBytes = 4 << 10
)

// showTrending reads one costly key on many pages, with nothing to keep them from all rebuilding it.
func (s *Shop) showTrending(_ context.Context, c *workers) error {
	read := func(ctx context.Context, cache redis.UniversalClient) {
		readThrough(ctx, cache, trendingKey, trendingTTL, func() error {
			return slowly(ctx, s.db, "SELECT MAX(price), SLEEP(@cost) FROM products WHERE id < 100", trendingRebuild)
		})
	}
	c.do(func(ctx context.Context) {
		select {
		case <-time.After(trendingDelay):
		case <-ctx.Done():
		}
		read(ctx, s.adminRedis)
		stream(ctx, s.shareOfRate(0.12), func() func() { return func() { read(ctx, s.cache) } })
	})
	return nil
}

// countSales runs a slow statement that nobody thought of caching.
func (s *Shop) countSales(_ context.Context, c *workers) error {
	c.do(func(ctx context.Context) {
		stream(ctx, s.shareOfRate(0.008), func() func() {
			return func() { _ = slowly(ctx, s.db, "SELECT SUM(total), SLEEP(@cost) FROM orders", 60*time.Millisecond) }
		})
	})
	return nil
}

// showReviews caches rows for so short a time that many reads miss.
func (s *Shop) showReviews(_ context.Context, c *workers) error {
	random := s.random(seqReviews)
	c.do(func(ctx context.Context) {
		stream(ctx, s.shareOfRate(0.04), func() func() {
			id := 1 + random.IntN(reviewed)
			return func() {
				readThrough(ctx, s.cache, fmt.Sprint("reviews:", id), reviewTTL, func() error {
					_, err := s.db.ExecContext(ctx, "SELECT name FROM products WHERE id = ?", id)
					return err
				})
			}
		})
	})
	return nil
}

// leaveOldMenus stores keys with no TTL under three versions, of which only the last is still read.
func (s *Shop) leaveOldMenus(ctx context.Context, c *workers) error {
	random, value := s.random(seqMenus), strings.Repeat("m", menuBytes)
	c.do(func(ctx context.Context) {
		stream(ctx, s.shareOfRate(0.04), func() func() {
			id := random.IntN(s.menus())
			return func() { s.cache.Get(ctx, menuKey(menuVersions, id)) }
		})
	})
	return s.eachMenu(ctx, func(pipe redis.Pipeliner, key string) { pipe.Set(ctx, key, value, 0) })
}

func (s *Shop) removeFlaws(ctx context.Context, _ *workers) error {
	s.wake(ctx, "")
	return errors.Join(
		s.adminRedis.Del(ctx, trendingKey).Err(),
		s.eachMenu(ctx, func(pipe redis.Pipeliner, key string) { pipe.Unlink(ctx, key) }),
	)
}

const menuVersions = 3

func (s *Shop) menus() int { return max(s.opts.Products/10, 1) }

func menuKey(version, id int) string { return fmt.Sprintf("menu:v%d:%d", version, id) }

func (s *Shop) eachMenu(ctx context.Context, do func(redis.Pipeliner, string)) error {
	_, err := s.adminRedis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for version := 1; version <= menuVersions; version++ {
			for id := range s.menus() {
				do(pipe, menuKey(version, id))
			}
		}
		return nil
	})
	return err
}

// readThrough is cache-aside for a value that the shop does not look at.
func readThrough(ctx context.Context, cache redis.UniversalClient, key string, ttl time.Duration, rebuild func() error) {
	if missed := errors.Is(cache.Get(ctx, key).Err(), redis.Nil); missed && rebuild() == nil {
		cache.Set(ctx, key, "[]", ttl)
	}
}
