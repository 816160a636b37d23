package play

import (
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// shortenHotTTL cuts the hot key's hour to less than the time between two looks at it.
func shortenHotTTL(s *stage) {
	s.expireHotKey(time.Now().Add(seconds(between(s.random, 0.5, 2))))
	oneStampede(s)
}

// negativeTTL has Redis answer every fill with "ERR invalid expire time".
func negativeTTL(s *stage) {
	app := s.framework()
	app.askedTTL.Store(int64(-time.Second))
	before := s.errorCount("ERR")
	s.readUncached(avalanche{variant: triage.NotRefilling, refusal: "ERR"}, func() {
		app.askedTTL.Store(0)
		s.restock()
	})
	if failed := s.errorCount("ERR") - before; failed < 100 {
		s.void("only %d fills failed", failed)
	}
}

func (s *stage) errorCount(word string) (count int) {
	// The line is absent until the first such error.
	_, _ = fmt.Sscanf(s.cache.InfoMap(s.ctx, "errorstats").Item("Errorstats", "errorstat_"+word), "count=%d", &count)
	return count
}

// briefLives has few enough rows read that a TTL of 30 s caches them well.
func briefLives(p *profile, _ *source) {
	p.rate, p.ids, p.hotShare, p.ttl, p.length = 100, 200, 0.02, 30*time.Second, 30*time.Second
}

// mistakeUnit has the keys live for 300 ms in place of 30 s. Each gets that at its next fill, so the reads climb for 30 s.
func mistakeUnit(s *stage) {
	const lifetime = 300 * time.Millisecond
	app := s.framework()
	app.askedTTL.Store(int64(lifetime))
	s.suffer(avalanche{lasting: true, gradual: true}, time.Now(), func() {
		app.askedTTL.Store(int64(s.profile.ttl))
		s.restock()
	})
	f := &s.truth.Faults[0]
	f.Lifetime, f.Allowed = score.Seconds(lifetime.Seconds()), score.Seconds(s.profile.length.Seconds()/2)
}

// alignFieldExpiry gives one deadline to most fields of the forum's one hash.
func alignFieldExpiry(s *stage) {
	s.truth.WaveLoaded = true
	s.pipeline(s.profile.ids, func(pipe redis.Pipeliner, n int) {
		if id := n + 1; id != hotID && chance(s.random, 0.9) {
			pipe.HPExpireAt(s.ctx, s.app.key(id), s.onset, s.profile.keys.ID(id))
		}
	})
}
