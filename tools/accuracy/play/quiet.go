package play

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/lab"
)

func quarterRate(p *profile, _ *source) {
	p.rate, p.length = max(p.rate/4, min(100, p.rate/2)), 12*time.Second
}

func ramp(s *stage) { s.glide(s.profile.rate, 4*s.profile.rate) }

// glide takes the visitors' rate evenly from one level to another over the length of the disturbance.
func (s *stage) glide(from, to float64) {
	for rate := rising(from, to, time.Until(s.until)); s.going(0); s.sleep(100 * time.Millisecond) {
		s.app.setRate(rate())
	}
}

func stopTraffic(s *stage) {
	s.app.setRate(0)
	s.hold()
	s.app.setRate(s.profile.rate)
}

func sixtyPercent(p *profile, _ *source) {
	p.missRatio, p.hotShare, p.skew, p.joins = 0.4, min(p.hotShare, 0.05), p.skew/2, false
	p.rate = max(MinRate, p.rate*min(1, 2*p.budget/p.behind()))
}

func trickle(p *profile, r *source) {
	p.rate, p.ids, p.missRatio, p.length = float64(2+r.IntN(5)), 500, between(r, 0.1, 0.3), 20*time.Second
}

// batchRate is up to ten times the cache's reads.
func (s *stage) batchRate() float64 { return max(min(10*s.profile.behind(), 3*s.profile.budget), 300) }

func batchJob(s *stage) { s.batch(s.batchRate()) }

// batch reads the back office's rows one by one and in ranges.
func (s *stage) batch(perSecond float64) {
	s.truth.Loaded = true
	n := 0
	s.during(perSecond, func(*source) request {
		if n++; n%50 == 0 {
			return s.office("SELECT id, total FROM orders WHERE id > ? ORDER BY id LIMIT 200", n%(orders/2))
		}
		return s.office("SELECT customer FROM orders WHERE id = ?", 1+n%orders)
	})
}

func unreadKeys(s *stage) { s.unread(s.onset) }

func (s *stage) unread(at time.Time) {
	s.truth.WaveLoaded = true
	s.pipeline(30_000, func(pipe redis.Pipeliner, n int) {
		pipe.Do(s.ctx, "set", "preview:"+strconv.Itoa(n), "{}", "pxat", at.UnixMilli())
	})
}

func locked(p *profile, r *source) {
	p.heatUp(between(r, 25, 80), time.Second)
	p.lock = true
}

func deleteBehindLock(s *stage) {
	s.tap.forget()
	deletes := 0
	for ; s.going(time.Second); s.sleep(3 * time.Second) {
		s.deleteHot()
		deletes++
	}
	locks := 1
	if s.profile.site != nil {
		locks = s.profile.site.Processes
	}
	if seen := s.tap.rebuilds(s.profile.hot); seen.ended == 0 || seen.ended > (locks+1)*deletes {
		s.void("%d deletes behind the lock led to %d rebuilds", deletes, seen.ended)
	}
}

func nullMarkers(p *profile, _ *source) { p.null = true }

func markedIDs(s *stage) { s.during(s.attackRate(), s.absent(triage.FewIDs)) }

func blacklist(s *stage) {
	s.during(between(s.random, 0.4, 0.8)*s.profile.rate, func(r *source) request {
		key := fmt.Sprintf("blocked:10.%d.%d.%d", r.IntN(256), r.IntN(256), r.IntN(256))
		return func(ctx context.Context) { s.others.Get(ctx, key) }
	})
}

func resetCounters(s *stage) {
	for ; s.going(time.Second); s.sleep(4300 * time.Millisecond) {
		s.check(s.cache.ConfigResetStat(s.ctx).Err())
		s.exec(`FLUSH STATUS; TRUNCATE performance_schema.events_statements_summary_by_digest;
			TRUNCATE performance_schema.events_statements_summary_global_by_event_name`)
	}
}

func loginSurge(s *stage) {
	s.during(max(0.6*s.profile.rate, 300), func(r *source) request {
		if chance(r, 0.5) {
			return countRequests(s.others, "attempts:")(r)
		}
		key := "token:" + sessionID(r.Uint64())
		return func(ctx context.Context) { s.others.Set(ctx, key, "user", sessionTTL) }
	})
}

func warmer(s *stage) {
	for ; s.going(time.Second); s.sleep(5 * time.Second) {
		s.restock()
	}
}

func writingThrough(p *profile, _ *source) { p.writeThrough = true }

func editBurst(s *stage) {
	app, ok := s.app.(*forumApp)
	if !ok {
		s.hold()
		return
	}
	s.during(max(0.15*s.profile.rate, 100), func(r *source) request {
		id := pick(r, hotID, 1+r.IntN(s.profile.ids), 1+r.IntN(s.profile.ids))
		return func(ctx context.Context) { app.Edit(ctx, id) }
	})
}

// protected is a careful application on a busy pair of servers. A framework has only the protections that it comes with.
func protected(p *profile, r *source) {
	if p.site == nil || p.site.SharesRebuilds {
		locked(p, r)
	}
	p.null, p.writeThrough = p.null || p.site == nil, true
	p.crowded = true
}

// mixed plays the harmless disturbances in a drawn order, with pauses between.
func mixed(s *stage) {
	end, rate := s.until, s.profile.rate
	peak := 2.5 * rate
	if s.profile.site == lab.Wiki { // More pages than that would take a whole core.
		peak = 1.5 * rate
	}
	swell := func(s *stage) {
		length := time.Until(s.until)
		s.glide(rate, peak)
		s.until = s.until.Add(length)
		s.glide(peak, rate)
		s.app.setRate(rate)
	}
	acts := []func(*stage){swell, stopTraffic, batchJob, blacklist, resetCounters, loginSurge, editBurst}
	if s.profile.site == nil || !s.profile.site.DatesValues { // Copies that hold an old deadline would all expire together.
		acts = append(acts, warmer)
	}
	if s.profile.lock {
		acts = append(acts, deleteBehindLock)
	}
	if s.profile.null {
		acts = append(acts, markedIDs)
	}
	if !s.profile.background.evicting { // In a full Redis the keys would push out the application's, which is no harmless thing.
		acts = append(acts, func(s *stage) { s.unread(s.until); s.hold() })
	}
	for s.ctx.Err() == nil && time.Now().Before(end) {
		s.until = time.Now().Add(seconds(between(s.random, 6, 15)))
		pick(s.random, acts...)(s)
		s.sleep(seconds(between(s.random, 3, 20)))
	}
}
