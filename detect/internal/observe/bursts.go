package observe

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// burst is a key that is seldom written, and that many have just written.
type burst struct {
	key   string
	fills int
	// went is its last event before them, if a silence came between; otherwise it is zero. back and last are the first fill and the latest.
	went, back, last time.Time
	// asked says that the writers were seen to look for the key first.
	asked bool
	// common says that other keys of its family are written as often, so that only a pile can single it out.
	common bool
	field  bool // it is of some field of a hash, whose other fields are written all the time
	loss   triage.Loss
}

const (
	// burstGap is the longest pause inside one burst. A small pool works through its queue in waves.
	burstGap = 700 * time.Millisecond
	// A silence is this many of the burst's mean gaps, and no shorter than leastSilence.
	silenceGaps  = 5
	leastSilence = 30 * time.Millisecond
	// longestRebuild is how far back a key's last event can be its loss.
	longestRebuild = 30 * time.Second
	// overHabit is how many times its own habit a key must be written, and overFamily that of its family's busiest.
	overHabit, overFamily = 3, 2.5
	// habitMemory is how long a key is remembered to be written all the time, as a counter is.
	habitMemory = 10 * time.Second
	maxHabits   = 256
)

// bursts follows the keys that are written again and again.
type bursts struct{ keys signal.Table[busyKey] }

type busyKey struct {
	burst
	// habit is its writes a second of late, and before what that was as the burst began. Stampedes do not count.
	habit, before float64
	at            time.Duration // by the clock
}

// note returns the keys whose writes stand out from their habits, the most written first.
func (b *bursts) note(f *Facts, p *profile.Profile) []burst {
	now := f.Recent.Newest()
	all := slices.Concat(heardBursts(now), missedBursts(now), b.written(f, p))
	found := all[:0]
	for _, one := range all {
		pattern, _ := f.Recent.Patterns().Of(one.key)
		at := slices.IndexFunc(found, func(other burst) bool { return other.key == one.key })
		switch {
		case one.fills < least.Pile || b.busy(one.key) && !one.field || p.Family(pattern).HoldsOther() || keyname.IsLock(one.key):
		case at < 0:
			found = append(found, one)
		default:
			same := &found[at]
			same.fills, same.went, same.loss = max(same.fills, one.fills), cmp.Or(same.went, one.went), cmp.Or(same.loss, one.loss)
		}
	}
	slices.SortStableFunc(found, func(a, b burst) int { return b.fills - a.fills })
	return found
}

// written finds them among the key events.
func (b *bursts) written(f *Facts, p *profile.Profile) (found []burst) {
	now := f.Recent.Newest()
	writes := now.Detail.Writes
	if writes == nil || writes.Span <= 0 {
		return nil
	}
	for _, k := range writes.Top {
		if len(k.Times) < 2 {
			continue
		}
		key := b.keys.Touch(k.Key, maxHabits)
		key.habit *= math.Exp(-(now.Clock - key.at).Seconds() / habitMemory.Seconds())
		key.follow(k)
		key.habit, key.at = key.habit+float64(k.Events)/max(habitMemory, now.Span).Seconds(), now.Clock

		pattern, _ := f.Recent.Patterns().Of(k.Key)
		family := cmp.Or(p.Family(pattern), &profile.Family{})
		lasted := max(time.Second, key.last.Sub(key.back)).Seconds()
		switch {
		case !f.Learned:
			key.before = float64(key.fills) / lasted
		case !family.Restless():
			key.common = float64(key.fills) < overFamily*family.Busiest.Median()*lasted || family.Large() && hasPeers(k, writes, f.Recent.Patterns())
			if float64(key.fills) >= overHabit*key.before*lasted {
				found = append(found, key.burst)
			}
		case family.Type == "hash": // it holds many entries, so it is never quiet
			if more := family.Busiest.Rise(float64(k.Events)/writes.Span.Seconds(), 0, writes.Span.Seconds()); more.Clear(least.Likely, 0) {
				found = append(found, burst{key: k.Key, fills: int(more.Extra() * writes.Span.Seconds()), back: now.Began(), last: k.Last, field: true})
			}
		}
	}
	return found
}

// hasPeers reports whether other keys of its family were just written nearly as often, as they are when a database holds every request up.
func hasPeers(key triage.KeyWrites, writes *triage.Writes, patterns keyname.Set) bool {
	pattern, _ := patterns.Of(key.Key)
	peers := 0
	for _, other := range writes.Top {
		if other.Key != key.Key && 2*other.Events >= key.Events && other.Events >= least.Pile && patterns.Has(pattern, other.Key) {
			peers++
		}
	}
	return peers > 1
}

// busy reports whether the key is written so often that it will have been at any moment.
func (b *bursts) busy(key string) bool {
	k := b.keys.Get(key)
	return k != nil && k.before >= 1
}

// confirm keeps a stampede from becoming its key's habit.
func (b *bursts) confirm(key string) {
	if k := b.keys.Get(key); k != nil {
		k.habit = k.before
	}
}

// follow adds a poll's events to the key's burst, or begins another at the last silence.
func (key *busyKey) follow(k triage.KeyWrites) {
	silence := func(from time.Time, at int) bool {
		gap, lasted := k.Times[at].Sub(from), k.Last.Sub(k.Times[at])
		return gap >= leastSilence && gap <= longestRebuild && gap*time.Duration(max(1, k.Events-at-1)) >= silenceGaps*lasted
	}
	if pause := k.Times[0].Sub(key.last); pause <= burstGap && (key.fills >= triage.LeastPile || !silence(key.last, 0)) {
		key.fills, key.last = key.fills+k.Events, k.Last
		if key.back.Sub(key.went)*time.Duration(key.fills) < silenceGaps*key.last.Sub(key.back) {
			key.went = time.Time{} // it was only a pause among the writes
		}
		return
	}
	key.burst, key.before = burst{key: k.Key, fills: k.Events, back: k.Times[0], last: k.Last}, key.habit
	var longest time.Duration
	for at, from := range append([]time.Time{k.Before}, k.Times[:min(2, len(k.Times)-1)]...) {
		// A silence before the key's loss is only its life.
		if gap := k.Times[at].Sub(from); silence(from, at) && (at == 1 || gap > longest) {
			key.fills, key.went, key.back, longest = k.Events-at, from, k.Times[at], gap
		}
	}
}

// heardBursts are those that the sampled commands show.
func heardBursts(now *signal.Reading) (found []burst) {
	if now.Detail.Commands == nil {
		return nil
	}
	for _, s := range now.Detail.Commands.Stampedes {
		if !s.Last.Before(now.Began().Add(-clockSlack)) {
			found = append(found, burst{key: s.Key, fills: s.Writes, went: s.Began, back: s.Filled, last: s.Last, asked: true})
		}
	}
	return found
}

// missedBursts are the keys that many missed before one filled them.
func missedBursts(now *signal.Reading) (found []burst) {
	if now.Detail.Misses == nil {
		return nil
	}
	for _, k := range now.Detail.Misses.Top {
		if !k.Filled.IsZero() && k.Filled.Sub(k.First) <= longestRebuild {
			found = append(found, burst{key: k.Key, fills: k.Misses, went: k.First, back: k.Filled, last: k.Filled, asked: true, loss: k.Loss})
		}
	}
	return found
}
