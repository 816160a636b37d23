package demo

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"
)

// visitors is the calm load.
func (s *Shop) visitors(ctx context.Context) {
	random := s.random(seqVisitors)
	stream(ctx, s.shareOfRate(1), func() func() {
		id := hotID
		if random.Float64() >= s.opts.HotShare {
			id = 1 + int(float64(s.opts.Products)*math.Pow(random.Float64(), 1/(1-s.opts.Skew)))
		}
		edited := id != hotID && random.Float64() < s.opts.EditShare
		return func() {
			if edited {
				s.edit(ctx, id)
			}
			s.page(ctx, strconv.Itoa(id))
		}
	})
}

// popularity is the part of all requests that visitors gives to an ordinary product.
func (s *Shop) popularity(id int) float64 {
	upTo := func(id int) float64 { return math.Pow(float64(id)/float64(s.opts.Products), 1-s.opts.Skew) }
	return (1 - s.opts.HotShare) * (upTo(id) - upTo(id-1))
}

func (s *Shop) shareOfRate(share float64) func() float64 {
	return func() float64 { return share * float64(s.rate.Load()) }
}

// edit changes a price the cache-aside way: the row first, then the key.
func (s *Shop) edit(ctx context.Context, id int) {
	if !s.stocking.TryRLock() {
		return
	}
	defer s.stocking.RUnlock()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := s.db.ExecContext(ctx, "UPDATE products SET price = price % 9999 + 1 WHERE id = ?", id); err == nil {
		s.cache.Del(ctx, key(id))
	}
}

// noise is what else an application does with the same two servers.
func (s *Shop) noise(ctx context.Context) {
	random := s.random(seqNoise)
	stream(ctx, s.shareOfRate(0.3), func() func() {
		kind, n := random.IntN(6), random.Uint32()
		return func() {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			switch kind {
			case 0:
				token := fmt.Sprintf("token:%08x", n)
				s.cache.Set(ctx, token, "signed in", time.Duration(60+n%240)*time.Second)
				s.cache.Get(ctx, token)
			case 1:
				var total int
				_ = s.db.QueryRowContext(ctx, "SELECT total FROM orders WHERE id = ?", 1+n%orders).Scan(&total)
			default:
				counter := fmt.Sprintf("ratelimit:%d", n%8)
				if s.cache.Incr(ctx, counter).Val() == 1 {
					s.cache.Expire(ctx, counter, 10*time.Second)
				}
			}
		}
	})
}

// attack asks for absent products, at a share of the visitors' rate but enough to load MySQL.
func (s *Shop) attack(ctx context.Context, share float64, nextID func() int) {
	stream(ctx, func() float64 { return max(s.shareOfRate(share)(), 100) }, func() func() {
		id := strconv.Itoa(nextID())
		return func() { s.page(ctx, id) }
	})
}
