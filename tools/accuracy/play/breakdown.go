package play

import (
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// fewestRebuilds is the least that counts as a stampede. It is what a pool of 10 lets through at once, less two.
const fewestRebuilds = 8

// starvedRebuild is the least that a starved rebuild takes in any application.
const starvedRebuild = 400 * time.Millisecond

func stampede(p *profile, r *source)      { p.heatUp(between(r, 30, 150), 3*time.Second) }
func shortStampede(p *profile, r *source) { p.heatUp(between(r, 20, 50), 600*time.Millisecond) }

// blink needs a key that is read some 400 times a second, and a pool that lets every rebuild run at once.
func blink(p *profile, r *source) {
	p.rate, p.hotShare, p.pool, p.rebuild = max(p.rate, 800), 0.5, 100, seconds(between(r, 0.1, 0.15))
}

func recurring(p *profile, r *source) {
	p.heatUp(between(r, 25, 80), 1500*time.Millisecond)
	p.length = 11 * time.Second
}

// starving leaves the cost of a rebuild to the fault.
func starving(p *profile, r *source) {
	stampede(p, r)
	p.rebuild = 0
}

func expireAtOnset(s *stage) { s.expireHotKey(s.onset) }

func (s *stage) deleteHot() {
	if app, ok := s.app.(*forumApp); ok {
		s.check(app.Drop(s.ctx, s.cache, hotID))
		return
	}
	s.check(s.cache.Del(s.ctx, s.hotKey()).Err())
}

// lostKey is the key that a breakdown must name. Where only a field of it was lost, none is owed.
func (s *stage) lostKey() score.Bytes {
	if s.profile.access == forum.Field {
		return ""
	}
	return score.Bytes(s.hotKey())
}

// rebuilt waits until the hot key's rebuilds have stopped, and returns them as a fault.
func (s *stage) rebuilt(variant triage.Variant) score.Fault {
	const lull = 700 * time.Millisecond
	var seen rebuilds
	if !s.await(12*time.Second, func() bool {
		seen = s.tap.rebuilds(s.profile.hot)
		return seen.ended > 0 && seen.running == 0 && time.Since(seen.last) > lull
	}) {
		s.void("the stampede did not end: %d rebuilds done, %d running", seen.ended, seen.running)
	}
	if seen.ended < fewestRebuilds {
		s.void("only %d requests rebuilt the hot key", seen.ended)
	}
	return score.Fault{
		Kind: triage.Breakdown, Variant: variant, Key: s.lostKey(), Table: s.app.hotTables()[0],
		Onset: seen.first, Refilled: seen.refilled, Recovery: seen.last,
		Measured: fmt.Sprintf("%d rebuilds, %d at once, over %.2f s", seen.ended, seen.peak, seen.last.Sub(seen.first).Seconds()),
	}
}

func oneStampede(s *stage) { s.due(s.rebuilt("")) }

func deleteHotKey(s *stage) {
	s.deleteHot()
	oneStampede(s)
}

func keepExpiring(s *stage) {
	stop, err := s.app.shorten(s.ctx)
	s.check(err)
	s.hold()
	// A rebuild in flight would bring the short TTL back.
	s.await(5*time.Second, func() bool {
		seen := s.tap.rebuilds(s.profile.hot)
		return seen.running == 0 && time.Since(seen.last) > 200*time.Millisecond
	})
	s.check(stop())
	s.due(s.rebuilt(triage.Recurring))
}

func keepDeleting(s *stage) {
	for s.deleteHot(); s.going(3 * time.Second); s.deleteHot() {
		s.sleep(3 * time.Second)
	}
	s.await(time.Second, func() bool { return s.tap.rebuilds(s.profile.hot).running > 0 })
	s.due(s.rebuilt(triage.Deleted))
}

func starved(s *stage) { s.due(s.starveUntil(s.hold)) }

func (s *stage) starveUntil(wait func()) score.Fault {
	stop, err := s.app.starve(s.ctx)
	if s.check(err); err != nil {
		return score.Fault{}
	}
	wait()
	return s.relieve(stop)
}

// relieve ends a stampede that no fill has reached.
func (s *stage) relieve(stop func() error) score.Fault {
	if s.cache.Exists(s.ctx, s.hotKey()).Val() == 1 {
		s.void("a fill arrived while the rebuilds were meant to starve")
	}
	remedy := time.Now()
	s.check(stop())
	f := s.rebuilt(triage.Starved)
	f.Remedy, f.Refilled = remedy, remedy
	return f
}

func stuck(s *stage) {
	s.check(s.setRebuild(time.Hour))
	s.expireHotKey(time.Now().Add(time.Millisecond))
	s.hold()
	s.due(s.relieve(func() error {
		s.check(s.setRebuild(0))
		return s.sql.kill(s.ctx, "QUERY", "USER = 'app' AND STATE = 'User sleep'")
	}))
}

// textbook lets the attack begin first, as absent ids could not get past a pool that the stampede has filled.
func textbook(s *stage) {
	rate := s.attackRate()
	stop := s.startAttack(triage.FewIDs, steady(rate))
	s.sleep(3 * time.Second)
	felt := s.felt(score.Fault{Remedy: time.Now()}, rate)
	s.tap.forget()
	s.until = s.until.Add(3 * time.Second)
	var attack score.Fault
	s.due(s.starveUntil(func() {
		s.hold()
		attack = stop()
	}))
	// The requests that queued for the pool go out as the stampede ends; until then few may have.
	attack.Remedy, attack.Recovery, attack.Measured = time.Time{}, s.truth.Faults[0].Recovery, attack.Measured+felt.Measured
	s.due(attack)
}
