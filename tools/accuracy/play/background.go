package play

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// fragments is how many cold keys a cache that evicts all day has to spare.
const fragments = 12_000

var fragment = strings.Repeat("<li>…</li>", 40)

// background is the state of the servers that a run is played on, beside its neighbours.
type background struct {
	evicting bool
	// busy keeps statements running, and writes is how many other keys are written a second.
	busy   bool
	writes float64
	// outside is the reads a second that bypass the cache.
	outside float64
}

// startBackground leaves the cap on memory for later, to capMemory.
func (s *stage) startBackground() {
	p := &s.profile
	if p.background.evicting {
		s.coldFragments()
	}
	if p.background.busy {
		s.keepBusy()
	}
	if p.background.writes > 0 {
		s.gauges(p.background.writes)
	}
	if p.background.outside > 0 {
		s.stream(steady(p.background.outside), s.outsideRequest)
	}
}

// coldFragments fills Redis with keys that are written and never read, as idle as hours of that would
// leave them. They are what the server evicts, so long as the application's keys expire sooner.
func (s *stage) coldFragments() {
	perSecond := min(0.15*s.profile.rate, 150)
	if s.profile.length > time.Minute {
		perSecond = min(perSecond, fragments/(2*s.app.ttl().Seconds()))
	}
	s.config("maxmemory-policy", "allkeys-lru")
	s.check(s.cache.Set(s.ctx, "fragment:0", fragment, 0).Err())
	stored := s.cache.Dump(s.ctx, "fragment:0").Val()
	s.pipeline(fragments, func(pipe redis.Pipeliner, n int) {
		pipe.Do(s.ctx, "restore", "fragment:"+strconv.Itoa(n+1), 0, stored, "idletime", 5+int(float64(fragments-n)/perSecond))
	})
	n := fragments
	s.stream(steady(perSecond), func(*source) request {
		n++
		key := "fragment:" + strconv.Itoa(n)
		return func(ctx context.Context) { s.others.Set(ctx, key, fragment, 0) }
	})
}

// keepBusy has 25 connections each run one statement of 0.1 to 0.3 s after another.
func (s *stage) keepBusy() {
	const connections = 25
	db := s.officePool(connections)
	for range connections {
		r := rand.New(rand.NewPCG(s.random.Uint64(), 0))
		s.running.Go(func() {
			for s.ctx.Err() == nil {
				if _, err := db.ExecContext(s.ctx, "SELECT id, status FROM deliveries WHERE id = ?", 1+r.IntN(orders)); err != nil {
					s.sleep(tick)
				}
			}
		})
	}
}

// gauges writes the latest readings of many devices, in pipelines, as a collector that shares the server does.
func (s *stage) gauges(perSecond float64) {
	const batch, devices = 100, 12_000
	s.stream(steady(perSecond/batch), func(r *source) request {
		pipe := s.others.Pipeline()
		for range batch {
			pipe.Set(s.ctx, "gauge:"+strconv.Itoa(r.IntN(devices)), "21.5", time.Hour)
		}
		return func(ctx context.Context) { _, _ = pipe.Exec(ctx) }
	})
}

// outsideRequest is a statement that no cache stands in front of. One in seven finds nothing.
func (s *stage) outsideRequest(r *source) request {
	switch n, kind := 1+r.IntN(orders), r.Float64(); {
	case kind < 0.55:
		return s.office("SELECT id, customer, total FROM orders WHERE id = ?", n)
	case kind < 0.75:
		return s.office("SELECT id, total FROM orders WHERE customer = ?", n%customers)
	case kind < 0.97:
		return s.office("SELECT rebate FROM coupons WHERE code = ?", coupon(1+n%(3*coupons)))
	default:
		return s.office("UPDATE orders SET total = total + 1 WHERE id = ?", n)
	}
}

// office runs a statement in the back office's pool.
func (s *stage) office(statement string, args ...any) request {
	return func(ctx context.Context) {
		if _, err := s.backOffice.ExecContext(ctx, statement, args...); err == nil {
			s.officeDone.Add(1)
		}
	}
}
