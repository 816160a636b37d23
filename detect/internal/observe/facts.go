// Package observe turns readings into facts: what MySQL is doing beyond its usual work, and what the cache has been through. It judges nothing.
package observe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Facts is one poll, in the field's words. It holds until the next.
type Facts struct {
	At     time.Time
	Clock  time.Duration
	Recent signal.Window // the last minute
	Usual  triage.Metrics
	// Learned says that there are usual levels. Until then no Surge is measured.
	Learned bool
	// Sampling says that Redis's commands are being sampled.
	Sampling bool

	// Surge covers the shortest recent window in which the extra work stands out. Earlier and Later are its halves.
	Surge
	Earlier, Later Surge
	// Families are those that rose in it, by most first.
	Families []FamilyRise
	// Rewritten is how many writes a second go to a few keys of a cache, again and again, poll after poll.
	Rewritten float64
	Curves    signal.Curves

	Running, Connected, MaxConnected triage.Value
	// MoreRunning is of this poll, and WereRunning of the one before.
	MoreRunning, WereRunning        signal.Excess
	DBRefused, PageTime, PageErrors signal.Excess
	Piles                           []*Pile     // that are running, the largest first
	Stampedes                       []*Stampede // the surest first
	// Held is how many reads a second went into piles or stampedes lately.
	Held float64
	// Jammed says that requests are being held up, or have just been: by a pile-up or by Redis.
	Jammed      bool
	JammedSince time.Time

	Outage   *Outage   // nil while every shard serves
	Failover *Failover // the latest, for a minute
	Loss     *Loss     // nil unless keys went lately
	Stall    *Stall    // the latest, for a minute
	Standing *Standing // nil unless the watching began in a penetration that is still going on
	// Doubt is like Standing, but nothing has shown that the reads are the cache's.
	Doubt   *Standing
	Filling *Filling // nil unless the watching began with a cold cache that is still warming
	Waves   []Wave   // the largest first
	// Lifetime is how long the keys that are being written live, if that is only a moment. Otherwise it is 0.
	Lifetime time.Duration
}

// Observer holds what the facts need of earlier polls. The zero value is ready.
type Observer struct {
	// Recalled is a key that an earlier watch saw.
	Recalled string

	shards                shards
	loss                  *Loss
	stall                 *Stall
	standing, doubt       *Standing
	filling               *Filling
	deadlines             signal.Table[deadline]
	markers               float64
	bursts                bursts
	piles                 []*Pile // running, or just ended
	jammedSince, jammedAt time.Time
	draining              bool
	emptiedAt             time.Time
}

// Observe returns the facts of the newest reading. A loss is remembered for as long as the cache is refilling.
func (o *Observer) Observe(recent signal.Window, p *profile.Profile, refilling bool) *Facts {
	now := recent.Newest()
	f := &Facts{At: now.At, Clock: now.Clock, Recent: recent, Usual: p.Usual(), Learned: p.Learned(), Sampling: now.Detail.Commands != nil}
	f.Running, f.Connected, f.MaxConnected = now.Values[signal.Running], now.Values[signal.Connected], now.Values[signal.MaxConnected]
	if f.Learned {
		f.Surge, f.Earlier, f.Later = surge(recent, p, o.loss)
		f.Families, f.Rewritten = familyRises(f.Window, p), rewritten(recent, p)
		f.Curves = recent.Curves(p.Level(signal.HitRate), p.Level(signal.Reads))
		before, last := recent.Halves(time.Second)
		f.MoreRunning, f.WereRunning = p.Rise(signal.Running, last), p.Rise(signal.Running, before)
		f.DBRefused, f.PageTime, f.PageErrors = p.Rise(signal.DBRefused, last), p.Rise(signal.PageTime, last), p.Rise(signal.PageErrors, last)
	}
	f.Outage, f.Failover = o.shards.note(recent, p)
	f.Loss, f.Stall = o.noteLoss(f, p, refilling), o.noteStall(recent)
	f.Piles = o.notePiles(now, p)
	f.Jammed, f.JammedSince = o.noteJam(f)
	f.Stampedes, f.Held = o.stampedes(f, p)
	o.noteStanding(f, p)
	f.Standing, f.Doubt, f.Lifetime = o.standing, o.doubt, lifetime(f, p)
	f.Filling, f.Waves = o.noteFilling(f, p), o.waves(f, p)
	return f
}

// Onset is the start of the run of polls in which the extra work shows.
func (f *Facts) Onset() time.Time {
	if f.Standing != nil {
		return f.Recent[0].At
	}
	rise := signal.Rise{Signal: signal.Reads, Excess: f.Reads}
	if !rise.Clear(least.Likely, 0) && f.Misses.OK {
		rise = signal.Rise{Signal: signal.Misses, Excess: f.Misses}
	}
	return f.Recent.Onset(rise)[0].Began()
}

// Unseen reports whether reads may go to a database that is not watched, so that only the cache can tell of them.
func (f *Facts) Unseen() bool { return !f.Reads.OK || f.Recent.Newest().Unwatched }

// Strained reports whether statements crowd the database, or it turns clients away.
func (f *Facts) Strained() bool {
	for _, pile := range f.Piles {
		if pile.All >= least.Crowd && pile.Age >= least.Slow || pile.Stuck() {
			return true
		}
	}
	return f.Crowded() || f.Full()
}

// Crowded reports whether far more statements than usual are running, for the second poll.
func (f *Facts) Crowded() bool {
	return f.MoreRunning.Clear(least.Likely, max(least.Crowd, least.Half*f.MoreRunning.Usual)) && f.WereRunning.Clear(least.Likely, least.Pile)
}

// Full reports whether the database refuses connections for want of room.
func (f *Facts) Full() bool {
	const nearlyAll = 0.9
	refused := f.Recent.Last(time.Second).Mean(signal.DBRefused).V > f.Usual[triage.DBRefused].V
	return refused && f.Connected.V >= nearlyAll*f.MaxConnected.V
}

// PagesSuffer reports whether the site's pages have turned slow, or fail.
func (f *Facts) PagesSuffer() bool {
	const slowPage, failingShare = 300 * time.Millisecond, 0.05
	return f.PageTime.Extra() >= max(slowPage.Seconds(), f.PageTime.Usual) || f.PageErrors.Extra() >= failingShare
}

// noteJam remembers a jam for as long as the requests that queued behind it take to get through.
func (o *Observer) noteJam(f *Facts) (bool, time.Time) {
	const drains, longestDrain = 4 * time.Second, 15 * time.Second
	jammed := f.Outage != nil
	for _, pile := range f.Piles {
		jammed = jammed || pile.All >= least.Pile && (pile.Age >= least.Slow || pile.Polls > 1)
	}
	ago := f.At.Sub(o.jammedAt).Abs()
	draining := ago < drains || ago < longestDrain && o.draining && f.Later.Misses.Clear(least.Likely, 0)
	if jammed && !draining {
		o.jammedSince = f.Recent.Newest().Began()
	}
	if jammed {
		o.jammedAt = f.At
	}
	o.draining = jammed || draining
	return o.draining, o.jammedSince
}

// Recall takes up what an earlier watch saw of a finding that was open: its key, or what took the keys.
func (o *Observer) Recall(f triage.Finding) {
	if len(f.Keys) > 0 {
		o.Recalled = f.Keys[0]
	}
	if slices.Contains([]triage.Cause{triage.Flush, triage.Invalidation, triage.Eviction, triage.MassExpiry, triage.Restart}, f.Cause) {
		o.loss = &Loss{How: f.Cause, At: cmp.Or(f.KeysLost, f.Since), InUse: true, Node: strings.Join(f.Nodes, ", "), until: lossSpan}
	}
}

// Forget drops what rests on the usual levels.
func (o *Observer) Forget() { *o = Observer{shards: o.shards} }

// Shards lists each part of the cache, with the node that should serve it.
func (o *Observer) Shards() []Shard { return o.shards.list }
