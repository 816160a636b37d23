package rules

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signs of what the cache has lost, and of how it is being asked and filled.

func loss(claim triage.Msg, how triage.Cause) Sign {
	return Sign{claim, func(c *Case) Answer {
		l := c.Loss
		if l == nil || l.How != how {
			return Answer{}
		}
		if l.Keys == 0 {
			return answer(true, triage.M("sign.at", triage.Clock(l.At)))
		}
		// Some keys are always going. A loss counts if its keys were in use, or if it explains the misses.
		return answer(c.Open || l.InUse || c.explainsMisses(l), triage.M("sign.keys-at", triage.About(l.Keys), triage.Clock(l.At)))
	}}
}

// explainsMisses reports whether the lost keys are enough for the hits that have become misses, and nothing else caused those.
func (c *Case) explainsMisses(l *observe.Loss) bool {
	enough := l.Keys >= least.Part*c.Misses.Extra()*c.Window.Seconds()
	refilled := c.refilled().Clear(least.Likely, least.Part*c.Left.Misses.Extra())
	// Keys that go during a jam are missed again and again because of the jam.
	byJam := c.Jammed && l.At.Sub(c.JammedSince) > time.Second
	// The misses of a stampede are of one key, so they do not show that many are wanted.
	byStampede := len(c.Stampedes) > 0 && !c.Left.Misses.Less(c.stampedeMisses()).Clear(least.Likely, c.floor())
	return enough && c.hitsTurned() && refilled && !byJam && !byStampede
}

var (
	redisRestarted  = loss(triage.M("sign.restarted"), triage.Restart)
	redisWasFlushed = loss(triage.M("sign.flushed"), triage.Flush)
	manyKeysDeleted = loss(triage.M("sign.deleted"), triage.Invalidation)
	manyKeysEvicted = loss(triage.M("sign.evicted"), triage.Eviction)
	manyKeysExpired = loss(triage.M("sign.expired"), triage.MassExpiry)
)

var missesAreUp = Sign{triage.M("sign.misses"), func(c *Case) Answer {
	return answer(c.clear(c.Left.Misses, least.Likely, c.floor()), change(c.Misses))
}}

var keysLiveAMoment = Sign{triage.M("sign.short-lived"), func(c *Case) Answer {
	expiring := c.Loss != nil && c.Loss.How == triage.MassExpiry
	return answer(c.Lifetime > 0 && expiring, triage.M("table.value", triage.Duration(c.Lifetime)))
}}

var newFamilyReplacesOld = Sign{triage.M("sign.new-family"), func(c *Case) Answer {
	var all, fresh float64
	var seen triage.Msg
	for _, f := range c.Families {
		all += f.Extra()
		if !f.ReplacesMany {
			continue
		}
		fresh += f.Extra()
		if seen.Empty() {
			seen = triage.M("table.change", triage.Pattern(f.Replaces), triage.Pattern(f.Pattern))
		}
	}
	return answer(fresh >= c.of(max(least.Part*all, c.floor())), seen)
}}

// hitsTurned reports whether the hits fell as the misses rose, so that the same traffic now misses.
func (c *Case) hitsTurned() bool {
	missed := least.Half * c.Left.Misses.Extra()
	return c.LostHits.Clear(least.Apparent, missed) && c.Later.LostHits.Extra() >= missed && c.Left.Misses.Clear(least.Likely, 0)
}

// refilled is the extra keys that are cached. One call may write many, and counters make keys without a fill.
func (c *Case) refilled() signal.Excess {
	if c.Fills.Clear(least.Apparent, 0) && c.NewKeys.Extra() > c.Fills.Extra() {
		return c.NewKeys
	}
	return c.Fills
}

// stampedeFollowsLoss reports whether identical reads began to pile up as the cache was emptied. They fill the pool, so that no count need rise.
func (c *Case) stampedeFollowsLoss() bool {
	return c.Loss.Emptied() && slices.ContainsFunc(c.Piles, func(p *observe.Pile) bool {
		return p.Copies != nil && p.All >= least.Pile && p.Since.Sub(c.Loss.At).Abs() <= 2*time.Second
	})
}

// lostKeysAreWanted takes fills too, since a missing field of a hash is a hit.
var lostKeysAreWanted = Sign{triage.M("sign.misses-or-fills"), func(c *Case) Answer {
	misses := c.Left.Misses
	if c.Loss.Emptied() { // a hash that is refilled is written as often as a queue
		misses = c.Misses
	}
	if c.justLost() {
		misses = misses.WhateverTheTraffic()
	}
	if c.clear(misses, least.Sure, max(c.floor(), least.Half*min(misses.Usual, c.Usual[triage.Hits].V))) || c.stampedeFollowsLoss() {
		return answer(true, triage.M("evidence.misses", triage.Rate(c.Misses.Before()), triage.Rate(c.Misses.Now)))
	}
	// A job that refreshes the cache writes many keys, and a hash that is refilled is one.
	inHash := !c.Repeats.OK || c.Repeats.Clear(least.Apparent, least.Part*c.Fills.Extra())
	refilled := inHash && c.clear(c.Fills, least.Likely, max(c.floor(), least.Some*c.Reads.Extra())) && c.clear(c.Reads, least.Sure, least.Part*c.Fills.Extra())
	return answer(refilled && c.Misses.Under(least.Half*c.Fills.Extra()), triage.M("evidence.refills", triage.Rate(max(0, c.Fills.Extra()))))
}}

// hitsHaveTurnedToMisses takes longer than the visitors thin out by chance.
var hitsHaveTurnedToMisses = Sign{triage.M("sign.hits-lost"), func(c *Case) Answer {
	const chanceDip = 5 * time.Second
	far := c.clear(c.Left.Misses, least.Sure, max(2*c.floor(), min(c.Misses.Usual, least.Half*c.Usual[triage.Hits].V)))
	turned := far && c.hitsTurned() && c.clear(c.refilled(), least.Likely, least.Part*c.Left.Misses.Extra())
	lasted := !slices.ContainsFunc(c.Recent.Last(chanceDip), func(r *signal.Reading) bool {
		return r.Values[signal.Hits].V > c.LostHits.Now-least.Half*c.LostHits.Extra() || r.Values[signal.Misses].V < c.Misses.Usual+least.Half*c.Misses.Extra()
	})
	return answer(turned && (c.Open || lasted), triage.M("evidence.hits", triage.Rate(c.LostHits.Now), triage.Rate(c.LostHits.Usual)))
}}

var causeWasSeen = Sign{triage.M("sign.cause"), func(*Case) Answer { return Answer{} }}

var hitRateIsDown = Sign{triage.M("sign.decline"), func(c *Case) Answer {
	return answer(c.Curves.HitRateDown || c.hitsTurned(), triage.Msg{})
}}

// rewritten is the extra writes of keys that exist, which no edit of a row explains. An entry that is stale by a tag or a version is a hit.
func (c *Case) rewritten() signal.Excess {
	over := c.Fills
	if c.Written.OK {
		over = over.Less(max(0, over.Extra()-c.Written.Extra()))
	}
	return over.Less(max(0, c.NewKeys.Extra()) + max(0, c.DBWrites.Extra()))
}

var keysAreRewritten = Sign{triage.M("sign.rewritten"), func(c *Case) Answer {
	return answer(c.clear(c.rewritten(), least.Likely, max(c.floor(), least.Part*c.found().Extra())) && c.Fills.Extra() <= c.Lookups.Now && c.lasts(c.Fills, c.Earlier.Fills, c.Later.Fills), change(c.Fills))
}}

var missesGoUncached = Sign{triage.M("sign.unfilled"), func(c *Case) Answer {
	// With no entry being stored, a few keys that are written again and again are a queue's, and no tag's.
	misses := c.Left.Misses.Less(2*c.Held + max(0, c.Repeats.WhateverTheTraffic().Extra()-c.Left.queued))
	share := least.Half
	if c.Open {
		share = least.Most
	}
	fills := share * min(misses.Extra(), c.Work().Extra())
	// Sessions make the count of fills unsteady, and counters that of new keys.
	unfilled := c.refilled().Under(fills) || c.NewKeys.Under(fills) && !c.Fills.Clear(least.Likely, fills) || c.FailedWrites.Clear(least.Likely, fills)
	filled := c.NewKeys.WhateverTheTraffic().Clear(least.Likely, least.Most*c.Misses.WhateverTheTraffic().Extra())
	return answer(c.clear(misses, least.Sure, c.floor()) && unfilled && !filled, triage.M("evidence.fills", triage.Rate(c.Fills.Before()), triage.Rate(c.Fills.Now)))
}}

var fillsFail = Sign{triage.M("sign.fills-fail"), func(c *Case) Answer {
	if !c.FailedWrites.Clear(least.Likely, least.Part*c.Left.Misses.Extra()) {
		return Answer{}
	}
	return answer(true, more(c.FailedWrites))
}}

// loadingAnew is the misses that found their rows and filled a new family, as those of a service that starts do. They are not for absent rows.
func (c *Case) loadingAnew() float64 {
	var filled float64
	for _, f := range c.Families {
		if f.New && f.Written.Clear(least.Likely, 0) {
			filled += f.Written.Extra()
		}
	}
	return max(0, min(filled, c.found().Extra()))
}

// asManyMoreLookups takes hits too, since a missing field of a hash is one, and so is a note of absence that nobody heeds.
var asManyMoreLookups = Sign{triage.M("sign.lookups-match"), func(c *Case) Answer {
	empties := signal.Rise{Signal: signal.Empty, Excess: c.Empties.Excess}
	if !c.Recent.Newest().Values[signal.Empty].OK {
		empties = signal.Rise{Signal: signal.Reads, Excess: c.Reads}
	}
	absent := c.Left.Empties.Extra()
	if c.Empties.Crept && c.Left.Misses.Clear(least.Apparent, least.Half*absent) { // too slowly for either to have a start
		return answer(true, change(c.Misses))
	}
	if c.clear(c.Left.Misses.Less(c.loadingAnew()), least.Likely, least.Part*absent) {
		return answer(c.Open || c.Jammed || c.missesLast() && together(c.Recent, empties, signal.Rise{Signal: signal.Misses, Excess: c.Misses}), change(c.Misses))
	}
	if c.Open {
		return answer(c.Lookups.Extra() >= least.Part*absent || c.Lookups.Sigma >= least.Part*absent, more(c.Lookups))
	}
	step := c.Recent.Step(signal.Lookups, c.Recent.Onset(empties)).V
	lasts := c.lasts(c.Lookups, c.Earlier.Lookups, c.Later.Lookups) && c.Later.Lookups.Extra() >= least.Half*absent
	// Hits come and go far more than misses do, so a few more are no witness.
	lasts = lasts && absent >= max(least.Plenty, least.Some*c.Lookups.Extra())
	return answer(c.Lookups.Less(c.Queued()+c.loadingAnew()).Clear(least.Likely, least.Most*absent) && lasts && !c.Empties.NeverFound && step >= max(least.Most*absent, 2*c.Lookups.Sigma), more(c.Lookups))
}}

// fewKeysAreRewritten sees an application that caches an empty result, takes it for a miss, and caches it again. Redis counts hits.
var fewKeysAreRewritten = Sign{triage.M("sign.few-rewritten"), func(c *Case) Answer {
	return answer(c.Rewritten >= c.of(least.Extra) && (c.Open || !c.Jammed), triage.M("table.value", triage.Rate(c.Rewritten)))
}}

var missesHaveMatchedFromTheStart = Sign{triage.M("sign.standing-misses"), func(c *Case) Answer {
	if c.Standing == nil {
		return Answer{}
	}
	return answer(true, triage.M("table.value", triage.Rate(c.Standing.Misses)))
}}

var cacheIsStillFilling = Sign{triage.M("sign.filling"), func(c *Case) Answer {
	if c.Filling == nil {
		return Answer{}
	}
	return answer(true, triage.M("sign.at", triage.Clock(c.Filling.Started)))
}}

var calmWasSeen = Sign{triage.M("sign.calm"), func(*Case) Answer { return Answer{} }}

var oneKeyIsRebuilt = Sign{triage.M("sign.one-key-rebuilt"), func(c *Case) Answer {
	if len(c.Left.Stampedes) == 0 {
		return Answer{}
	}
	switch s := c.Left.Stampedes[0]; {
	case !s.Back.IsZero():
		return answer(true, triage.M("clue.written"))
	case s.Key == "":
		return answer(true, triage.M("clue.counted"))
	}
	return answer(true, triage.M("clue.went"))
}}

var keyWasSeen = Sign{triage.M("sign.key-seen"), func(c *Case) Answer { return answer(c.Left.Stampedes[0].Key != "", triage.Msg{}) }}

var cacheIsAskedFirst = Sign{triage.M("sign.asked"), func(c *Case) Answer {
	reads := c.Left.Reads.Extra() - c.Left.jobs
	filled := c.clear(c.Fills, least.Likely, least.Half*reads) && c.clear(c.Lookups, least.Likely, least.Half*reads) && c.Left.jobs == 0 && !c.Left.shared
	return answer(c.clear(c.Left.Misses, least.Likely, least.Part*reads) || filled, triage.M("evidence.misses", triage.Rate(c.Misses.Before()), triage.Rate(c.Misses.Now)))
}}

var missesAreUsual = Sign{triage.M("sign.misses-usual"), func(c *Case) Answer {
	return Answer{Yes: !c.Left.Misses.Clear(least.Likely, c.floor()), Seen: change(c.Misses), Unseen: !c.Misses.OK}
}}

// Wave returns the largest cohort that is a wave: a tenth of all keys, or half of a large family, at five times the rate around it.
func Wave(waves []observe.Wave, open bool) (observe.Wave, bool) {
	const largeFamily, leastKeys, leastSampled, overAround, overTurnover = 2000, 200, 30, 5, 2
	margin := 1.0
	if open { // a cohort near a threshold would flicker from one survey to the next
		margin = least.Most
	}
	at := slices.IndexFunc(waves, func(w observe.Wave) bool {
		keys := w.Keys / margin
		large := keys >= least.Some*w.AllKeys || keys >= max(least.Half*w.FamilyKeys, least.Many(w.AllKeys), largeFamily)
		return large && keys >= max(leastKeys, overAround*w.Around, overTurnover*w.Turnover) && float64(w.Sampled) >= margin*leastSampled
	})
	if at < 0 {
		return observe.Wave{}, false
	}
	return waves[at], true
}

// manyKeysShareADeadline waits for an avalanche to end, since the survey is of the cache as it was.
var manyKeysShareADeadline = Sign{triage.M("sign.wave"), func(c *Case) Answer {
	w, ok := Wave(c.Waves, c.Open)
	seen := triage.M("evidence.cohort", triage.Percent(min(1, w.Keys/max(1, w.FamilyKeys))), triage.Duration(max(time.Second, w.To.Sub(w.From).Round(time.Second))))
	return answer(ok && (c.Open || !c.isOpen(triage.Avalanche)), seen)
}}

var waveIsWellSampled = Sign{triage.M("sign.well-sampled"), func(c *Case) Answer {
	const wellSampled = 100
	w, _ := Wave(c.Waves, c.Open)
	return answer(w.Sampled >= wellSampled, triage.M("evidence.sampled", triage.Count(w.Sampled), triage.Count(w.AllSampled)))
}}
