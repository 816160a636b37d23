package play

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// examples has a key of the application's main family.
func (s *stage) examples() []score.Bytes { return []score.Bytes{score.Bytes(s.app.key(ordinaryID))} }

// avalanche begins now. One that only the remedy ends is lasting; the others heal as keys are refilled.
type avalanche struct {
	cause   triage.Cause
	variant triage.Variant
	// nameless is for a fault in which no family's keys are lost one by one.
	nameless, lasting bool
	// rise is the least growth of the reads that makes it one; 0 means twofold.
	rise float64
	// pagesFail is for an application that cannot do without Redis, so that its reads need not rise.
	pagesFail bool
	// newKey is an example of the keys that replace the application's.
	newKey string
	// renamed are more of them, of any family.
	renamed []score.Bytes
	// gradual is for one that is at its strongest as it ends.
	gradual bool
	// refusal is the first word of the error with which Redis answers the fills.
	refusal string
}

// suffer lets the avalanche run its length, applies the remedy and waits until MySQL is calm again.
func (s *stage) suffer(a avalanche, onset time.Time, remedy func()) {
	f := score.Fault{Kind: triage.Avalanche, Cause: a.cause, Variant: a.variant, Error: a.refusal, Onset: onset}
	f.Guilty.Members = spread(a.renamed, 60)
	if !a.nameless {
		f.Examples = s.examples()
	}
	if a.newKey != "" {
		f.Examples = append(f.Examples, score.Bytes(a.newKey))
	}
	s.hold()
	if a.lasting {
		f.Remedy = time.Now()
	}
	remedy()
	f.Recovery = time.Now()

	const window = 600 * time.Millisecond
	requests, usual := s.calm()
	if s.await(10*time.Second, func() bool {
		now := time.Now()
		return now.Sub(f.Recovery) >= window && s.meter.reads(now.Add(-window), now) <= 1.5*usual+25
	}) {
		f.Recovery = time.Now().Add(-window)
	} else {
		s.void("MySQL's reads did not fall back after the remedy")
	}

	strongest, when := onset, "first"
	if a.gradual {
		strongest, when = s.until.Add(-3*time.Second), "last"
	}
	answered, reads := s.meter.rates(strongest, strongest.Add(3*time.Second))
	f.Measured = fmt.Sprintf("reads %.0f to %.0f/s in the %s 3 s", usual, reads, when)
	switch {
	case a.pagesFail && answered > requests/5:
		s.void("%.0f of %.0f pages/s were still served", answered, requests)
	case !a.pagesFail && reads < cmp.Or(a.rise, 2)*usual:
		s.void("too mild: %s", f.Measured)
	}
	s.due(f)
}

// spread returns about so many of the keys, from all parts of the list.
func spread(keys []score.Bytes, most int) (some []score.Bytes) {
	for i := 0; i < len(keys); i += 1 + len(keys)/most {
		some = append(some, keys[i])
	}
	return some
}

// expireTogether gives a share of the application's keys one deadline, as a batch job with one TTL would have.
func (s *stage) expireTogether(share float64, at time.Time) {
	s.truth.WaveLoaded = true
	s.pipeline(s.profile.ids, func(pipe redis.Pipeliner, n int) {
		if id := n + 1; chance(s.random, share) && id != hotID {
			for _, key := range s.app.keys(id) {
				pipe.PExpireAt(s.ctx, key, at)
			}
		}
	})
}

func alignExpiry(s *stage) { s.expireTogether(between(s.random, 0.7, 1), s.onset) }
func massExpiry(s *stage)  { s.suffer(avalanche{cause: triage.MassExpiry}, s.onset, s.restock) }

// loadWave adds keys that nobody reads yet, as a pre-warming with one TTL does, until they are half of all.
func loadWave(s *stage) {
	s.truth.WaveLoaded = true
	at := s.onset.Add(4 * time.Minute)
	if s.profile.site != nil { // Only a framework can make its keys, so those that it has made get the deadline.
		s.expireTogether(0.6, at)
		return
	}
	s.pipeline(int(s.cache.DBSize(s.ctx).Val()), func(pipe redis.Pipeliner, n int) {
		pipe.Do(s.ctx, "set", s.app.key(100_000+n), "{}", "pxat", at.UnixMilli())
	})
}

func comingWave(s *stage) {
	s.due(score.Fault{Kind: triage.ExpiryWave, Examples: s.examples(), Onset: s.onset, Remedy: s.until})
	s.hold()
}

func (s *stage) flush() time.Time {
	onset := time.Now()
	s.check(s.cache.Do(s.ctx, pick(s.random, "flushall", "flushdb"), pick(s.random, "sync", "async")).Err())
	return onset
}

func flush(s *stage) { s.suffer(avalanche{cause: triage.Flush}, s.flush(), s.restock) }

func flushDuringAttack(lead time.Duration) func(*stage) {
	return func(s *stage) {
		rate := s.attackRate()
		stop := s.startAttack(triage.RandomIDs, steady(rate))
		s.sleep(lead)
		felt := s.felt(score.Fault{Remedy: time.Now()}, rate)
		s.suffer(avalanche{cause: triage.Flush}, s.flush(), func() {
			attack := stop()
			attack.Measured += felt.Measured
			s.due(attack)
			s.restock()
		})
	}
}

// flushWhileFull has more instances of the application start, and take every connection that is left.
func flushWhileFull(s *stage) {
	open, err := s.sql.threads(s.ctx, "TRUE")
	s.check(err)
	s.exec(fmt.Sprintf("SET GLOBAL max_connections = %d", len(open)+30))
	onset := s.flush()

	instances, refused := s.officePool(maxConnections), 0
	var held []*sql.Conn
	for s.going(0) {
		if c, err := instances.Conn(s.ctx); err == nil {
			held = append(held, c)
		} else {
			refused++
			s.sleep(50 * time.Millisecond)
		}
	}
	if refused == 0 {
		s.void("MySQL refused no connection")
	}
	s.suffer(avalanche{cause: triage.Flush}, onset, func() {
		instances.SetMaxIdleConns(0)
		for _, c := range held {
			_ = c.Close()
		}
		s.restock()
	})
}

func (s *stage) restart() { s.check(s.redis.Restart(s.ctx)) }

func restartRedis(s *stage) {
	onset := time.Now()
	s.restart()
	s.suffer(avalanche{cause: triage.Restart}, onset, s.restock)
}

var redisDown = avalanche{cause: triage.RedisDown, nameless: true, lasting: true}

func killRedis(s *stage) {
	onset := time.Now()
	s.redis.Kill()
	a := redisDown
	a.pagesFail = s.profile.site == lab.LaravelSignedIn
	s.suffer(a, onset, func() {
		s.restart()
		s.restock()
	})
}

func freezeRedis(s *stage) {
	s.redis.Freeze()
	s.suffer(redisDown, time.Now(), func() {
		s.redis.Thaw()
		s.restock()
	})
}

func bypass(s *stage) {
	s.link.cut.Store(true)
	s.suffer(avalanche{variant: triage.Bypassed, nameless: true, lasting: true}, time.Now(), func() {
		s.link.cut.Store(false)
		s.restock()
	})
}

func nearlyFull(s *stage) {
	s.config("maxmemory-policy", pick(s.random, "allkeys-lru", "allkeys-random"))
	if s.profile.background.evicting {
		s.config("maxmemory-policy", "allkeys-lru")
	}
	s.capMemory(2 << 20)
}

// flood writes as much as Redis may hold at once, and then again every two seconds.
func flood(s *stage) {
	chunk := strings.Repeat("x", 60_000)
	chunks, written := s.stat("memory", "maxmemory")/len(chunk), 0
	export := func(n int) {
		for range n {
			// Redis refuses a write while it cannot evict fast enough.
			if err := s.cache.Set(s.ctx, "export:"+strconv.Itoa(written), chunk, 0).Err(); !redis.IsOOMError(err) {
				s.check(err)
			}
			written++
		}
	}
	onset := time.Now()
	for export(chunks); s.going(0); s.sleep(100 * time.Millisecond) {
		export(chunks/20 + 1)
	}
	s.suffer(avalanche{cause: triage.Eviction}, onset, func() {
		s.config("maxmemory", "0")
		s.pipeline(written, func(pipe redis.Pipeliner, n int) { pipe.Unlink(s.ctx, "export:"+strconv.Itoa(n)) })
		s.restock()
	})
}

func notEvicting(p *profile, _ *source)   { p.background.evicting = false }
func droppingFills(p *profile, _ *source) { p.dropArchive = true }

// readArchive looks like penetration in Redis: misses surge, hits stay level and no fill follows. But the rows exist.
func readArchive(s *stage) { s.readUncached(avalanche{variant: triage.NotRefilling}, func() {}) }

func (s *stage) readUncached(a avalanche, remedy func()) {
	a.nameless, a.lasting, a.rise = true, true, 1.5
	_, usual := s.calm()
	onset := time.Now()
	stop := s.stream(steady(max(s.attackRate(), usual)), func(r *source) request {
		id := firstArchived + r.IntN(archived)
		return func(ctx context.Context) { s.app.read(ctx, id) }
	})
	s.suffer(a, onset, func() {
		stop()
		remedy()
	})
}
