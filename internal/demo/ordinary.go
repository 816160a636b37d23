package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// The flaws of OrdinaryDay. None hurts yet.
const (
	trendingKey     = KeyPrefix + "8888"
	trendingValue   = `{"id":8888,"name":"Backpack 8888","price":5655}`
	trendingTTL     = 3 * time.Minute
	trendingRebuild = 300 * time.Millisecond
	// firstExpiry comes while the dashboard is learning, since only an expiry shows that no lock guards the key.
	firstExpiry = 3 * time.Second

	menuVersions = 3
	menuBytes    = 2 << 10
)

// showTrending reads one costly product on many pages, with nothing to keep them from all rebuilding it.
func (s *Shop) showTrending(ctx context.Context, c *workers) error {
	c.do(func(ctx context.Context) {
		stream(ctx, s.shareOfRate(0.12), func() func() {
			return func() {
				s.readThrough(ctx, trendingKey, trendingValue, trendingTTL, func() error {
					return slowly(ctx, s.db, "SELECT MAX(price), SLEEP(@cost) FROM products WHERE id < 100", trendingRebuild)
				})
			}
		})
	})
	return s.adminRedis.Set(ctx, trendingKey, trendingValue, firstExpiry).Err()
}

// countSales runs a slow statement that nobody thought of caching.
func (s *Shop) countSales(_ context.Context, c *workers) error {
	c.do(func(ctx context.Context) {
		stream(ctx, s.shareOfRate(0.18), func() func() {
			return func() { _, _ = s.db.ExecContext(ctx, "SELECT SUM(total), SLEEP(0.004) FROM orders") }
		})
	})
	return nil
}

// leaveOldMenus stores keys with no TTL under three versions. Only the last is still read, and it is still filling.
func (s *Shop) leaveOldMenus(ctx context.Context, c *workers) error {
	random, value := s.random(seqMenus), strings.Repeat("m", menuBytes)
	c.do(func(ctx context.Context) {
		stream(ctx, s.shareOfRate(0.02), func() func() {
			id := 1 + random.IntN(s.menus())
			return func() { s.readThrough(ctx, menuKey(menuVersions, id), value, 0, s.lookUp(ctx, id)) }
		})
	})
	return s.eachMenu(ctx, func(pipe redis.Pipeliner, version, id int) {
		if version < menuVersions || id%2 == 0 {
			pipe.Set(ctx, menuKey(version, id), value, 0)
		}
	})
}

func (s *Shop) removeFlaws(ctx context.Context, _ *workers) error {
	s.wake(ctx, "")
	return errors.Join(
		s.adminRedis.Del(ctx, trendingKey).Err(),
		s.eachMenu(ctx, func(pipe redis.Pipeliner, version, id int) { pipe.Unlink(ctx, menuKey(version, id)) }),
	)
}

func (s *Shop) menus() int { return max(s.opts.Products/10, 1) }

func menuKey(version, id int) string { return fmt.Sprintf("menu:v%d:%d", version, id) }

func (s *Shop) eachMenu(ctx context.Context, do func(pipe redis.Pipeliner, version, id int)) error {
	_, err := s.adminRedis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for version := 1; version <= menuVersions; version++ {
			for id := 1; id <= s.menus(); id++ {
				do(pipe, version, id)
			}
		}
		return nil
	})
	return err
}

// readThrough is cache-aside for a value that the shop does not look at.
func (s *Shop) readThrough(ctx context.Context, key, value string, ttl time.Duration, rebuild func() error) {
	missed := errors.Is(s.cache.Get(ctx, key).Err(), redis.Nil)
	if missed && rebuild() == nil {
		s.cache.Set(ctx, key, value, ttl)
	}
}

func (s *Shop) lookUp(ctx context.Context, id int) (rebuild func() error) {
	return func() error {
		_, err := s.db.ExecContext(ctx, "SELECT name FROM products WHERE id = ?", id)
		return err
	}
}
