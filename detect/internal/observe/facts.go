// Package observe turns readings into facts: what MySQL is doing beyond its usual work, and what the cache has been through. It judges nothing.
package observe

import (
	"cmp"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Facts is one poll, in the field's words. Nothing changes it once it is made.
type Facts struct {
	At     time.Time
	Clock  time.Duration
	Recent signal.Window // the last minute
	Usual  triage.Metrics
	// Learned says that there are usual levels. Until then no Surge is measured.
	Learned bool

	// Surge covers the shortest recent window in which MySQL's work stands out. Earlier and Later are its halves.
	Surge
	Earlier, Later Surge
	// Statements and Families are those that rose in it, by most first.
	Statements []StatementRise
	Families   []FamilyRise
	Curves     signal.Curves

	Running, Connected, MaxConnected triage.Value
	MoreRunning, DBRefused           signal.Excess
	Pile, EndedPile                  *Pile     // nil without one
	Stampede                         *Stampede // nil without one

	Outage   *Outage   // nil while every shard serves
	Failover *Failover // the latest, for a minute
	Loss     *Loss     // nil unless many keys went lately
	Stall    *Stall    // the latest, for a minute
	Waves    []Wave    // the largest first

	// How long ago the traffic last stopped; requests were last held up; and that by a lock or by Redis. A rush follows each.
	SincePause, SinceJam, SinceLock time.Duration
	// SinceLoss and SincePile are how long ago a Loss was last felt, and many identical reads last ran.
	SinceLoss, SincePile time.Duration
	// HottestMissShare is the share of the extra misses that one key has, where there are miss events.
	HottestMissShare float64
}

// Observer holds what the facts need of earlier polls. The zero value is ready.
type Observer struct {
	// Recalled is a key that an earlier watch saw.
	Recalled string

	shards                                       shards
	loss                                         *Loss
	stall                                        *Stall
	markers                                      float64
	bursts                                       bursts
	pile                                         *Pile
	pausedAt                                     time.Time
	stuckAt, jammedAt, lockedAt, lostAt, piledAt time.Time
}

const (
	// pauseShare of the usual lookups, or less, is a pause in the traffic.
	pauseShare = 0.2
	manyAtOnce = 5
	never      = time.Duration(1<<63 - 1)
)

// Observe returns the facts of the newest reading.
func (o *Observer) Observe(recent signal.Window, p *profile.Profile) *Facts {
	now := recent.Newest()
	f := &Facts{At: now.At, Clock: now.Clock, Recent: recent, Usual: p.Usual(), Learned: p.Learned()}
	f.Running, f.Connected, f.MaxConnected = now.Values[signal.Running], now.Values[signal.Connected], now.Values[signal.MaxConnected]
	if f.Learned {
		f.Surge, f.Earlier, f.Later = surge(recent, p)
		f.Statements, f.Families = statementRises(f.Window, p), familyRises(f.Window, p)
		f.Curves = recent.Curves(p.Level(signal.HitRate), p.Level(signal.Reads))
		f.MoreRunning, f.DBRefused = p.Rise(signal.Running, recent.Polls(1)), p.Rise(signal.DBRefused, recent.Last(time.Second))
	}
	f.Outage, f.Failover = o.shards.note(recent, p)
	f.Loss, f.Stall = o.noteLoss(f, p), o.noteStall(recent)
	f.Stampede = o.bursts.stampede(recent, p)
	f.Pile, f.EndedPile = o.notePile(recent, p, f.Stampede)
	f.Waves = waves(recent, p, o.countMarkers(f))

	f.HottestMissShare = hottestMissShare(&f.Later)
	o.noteTimes(f, p)
	return f
}

func (o *Observer) noteTimes(f *Facts, p *profile.Profile) {
	const longestDrain = 15 * time.Second
	mark := func(at *time.Time, now bool) time.Duration {
		if now {
			*at = f.At
		}
		return since(*at, f.At)
	}
	lookups := f.Recent.Newest().Values[signal.Lookups]
	f.SincePause = mark(&o.pausedAt, lookups.OK && lookups.V < pauseShare*p.Level(signal.Lookups).Median() && !f.Later.Reads.Clear(3, 0))
	// The requests that queued behind a full pool go on missing until the queue is gone.
	pile := cmp.Or(f.Pile, &Pile{})
	locked := f.Outage != nil || pile.Locked
	stuck := locked || pile.jams()
	draining := mark(&o.stuckAt, stuck) < longestDrain && f.Later.Misses.Clear(4, 0)
	stillSo := func(at time.Time) bool { return draining && since(at, f.At) <= 2*f.Recent.Newest().Span }
	f.SinceJam, f.SinceLock = mark(&o.jammedAt, stuck || stillSo(o.jammedAt)), mark(&o.lockedAt, locked || stillSo(o.lockedAt))
	f.SinceLoss = mark(&o.lostAt, f.Loss != nil && f.Loss.emptied())
	f.SincePile = mark(&o.piledAt, pile.asksForOneID())
}

// jams reports whether a pile-up holds enough connections, for long enough, to make requests queue.
func (p *Pile) jams() bool {
	const stuckFor = 300 * time.Millisecond
	return p.All >= manyAtOnce && (p.Age >= stuckFor || p.Polls > 1)
}

func (p *Pile) asksForOneID() bool { return p.Same >= manyAtOnce && IsRead(p.Shape) && p.Value != "" }

func hottestMissShare(s *Surge) float64 {
	if len(s.Window) == 0 || !s.Misses.Clear(3, 0) {
		return 0
	}
	misses := s.Window.Newest().Detail.Misses
	if misses == nil || len(misses.Top) == 0 {
		return 0
	}
	return float64(misses.Top[0].Recent) / misses.Span.Seconds() / s.Misses.Extra()
}

func since(then, now time.Time) time.Duration {
	if then.IsZero() {
		return never
	}
	return now.Sub(then).Abs()
}

// Forget drops what rests on the usual levels.
func (o *Observer) Forget() { *o = Observer{shards: o.shards} }

// Shards lists each part of the cache, with the node that should serve it.
func (o *Observer) Shards() []Shard { return o.shards.list }
