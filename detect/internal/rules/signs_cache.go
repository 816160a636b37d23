package rules

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signs of what the cache has lost, and of how it is being asked and filled.

var missesSurge = Sign{triage.M("sign.misses"), func(c Case) Answer {
	return measured(c.Misses, c.clear(c.Misses, sure, max(c.floor(), part*min(c.Reads.Extra(), c.Misses.Usual))), change(c.Misses))
}}

var missesDouble = Sign{triage.M("sign.misses-double"), func(c Case) Answer {
	// A cache that misses half the time cannot do so twice as often.
	return measured(c.Misses, c.clear(c.Misses, sure, max(2*c.floor(), min(most*c.Misses.Usual, half*c.Usual[triage.Hits].V))), change(c.Misses))
}}

var missesAreUsual = Sign{triage.M("sign.misses-usual"), func(c Case) Answer {
	return measured(c.Misses, !c.Misses.Clear(likely, c.floor()), change(c.Misses))
}}

var fillsSurge = Sign{triage.M("sign.fills"), func(c Case) Answer {
	return measured(c.Fills, c.clear(c.refilled(), likely, max(c.floor(), part*c.Misses.Extra())), change(c.Fills))
}}

// refilled is the extra keys that are cached. One call may write many, and counters make keys without a fill.
func (c Case) refilled() signal.Excess {
	if c.Fills.Clear(apparent, 0) && c.NewKeys.Extra() > c.Fills.Extra() {
		return c.NewKeys
	}
	return c.Fills
}

// missesOrFillsSurge takes fills too, since a missing field of a hash is a hit.
var missesOrFillsSurge = Sign{triage.M("sign.misses-or-fills"), func(c Case) Answer {
	if c.clear(c.Misses, sure, max(c.floor(), half*min(c.Misses.Usual, c.Usual[triage.Hits].V))) {
		return answer(true, triage.M("evidence.misses", triage.Rate(c.Misses.Before()), triage.Rate(c.Misses.Now)))
	}
	refilled := c.clear(c.Fills, likely, max(c.floor(), half*c.Reads.Extra())) && c.clear(c.Reads, sure, part*c.Fills.Extra())
	return measured(c.Misses, refilled, triage.M("evidence.refills", triage.Rate(max(0, c.Fills.Extra()))))
}}

var hitsTurnedToMisses = Sign{triage.M("sign.hits-lost"), func(c Case) Answer {
	// Where the hits are too unsteady to show it, lookups that did not rise do.
	turned := c.clear(c.LostHits, likely-1, half*c.Misses.Extra()) || c.LostHits.Extra() >= c.of(most)*c.Misses.Extra()
	return measured(c.LostHits, turned, triage.M("evidence.hits", triage.Rate(c.LostHits.Now), triage.Rate(c.LostHits.Usual)))
}}

var trafficWasAdded = Sign{triage.M("sign.added"), func(c Case) Answer {
	added := -c.LostLookups.Extra()
	return measured(c.LostLookups, added >= max(apparent*c.LostLookups.Sigma, most*c.Work().Extra()), triage.M("sign.more", triage.Rate(max(0, added))))
}}

var readsMatchMisses = Sign{triage.M("sign.reads-match"), func(c Case) Answer {
	return measured(c.Reads, c.clear(c.Work(), likely, half*c.Misses.Extra()) && c.Misses.Extra() >= c.of(0.2)*c.Reads.Extra(), change(c.Reads))
}}

var nothingIsCached = Sign{triage.M("sign.unfilled"), func(c Case) Answer {
	share := half
	if c.Open {
		share = most
	}
	return measured(c.Fills, c.refilled().Under(share*min(c.Misses.Extra(), c.Work().Extra())), triage.M("evidence.fills", triage.Rate(c.Fills.Before()), triage.Rate(c.Fills.Now)))
}}

var cacheIsAskedFirst = Sign{triage.M("sign.asked"), func(c Case) Answer {
	asked := c.clear(c.Misses, likely, 0.15*c.Reads.Extra()) || c.clear(c.Fills, likely, half*c.Reads.Extra())
	return measured(c.Misses, asked, triage.M("evidence.misses", triage.Rate(c.Misses.Before()), triage.Rate(c.Misses.Now)))
}}

// keysAreRewritten: entries that are stale by a tag or a version are hits, and are written over.
var keysAreRewritten = Sign{triage.M("sign.rewritten"), func(c Case) Answer {
	over := c.Fills.Less(max(0, c.NewKeys.Extra()))
	return measured(c.Fills, c.clear(over, likely, max(c.floor(), part*c.Reads.Extra())) && c.Fills.Extra() <= 2*c.Usual[triage.Hits].V, change(c.Fills))
}}

var rowsAreEdited = Sign{triage.M("sign.edited"), func(c Case) Answer {
	return measured(c.DBWrites, c.DBWrites.Clear(likely, part*c.Fills.Extra()), change(c.DBWrites))
}}

var newFamilyReplacesOld = Sign{triage.M("sign.new-family"), func(c Case) Answer {
	var all, fresh float64
	var seen triage.Msg
	for _, f := range c.Families {
		if all += f.Extra(); f.Replaces != "" {
			if fresh += f.Extra(); seen.Empty() {
				seen = triage.M("table.change", triage.Pattern(f.Replaces), triage.Pattern(f.Pattern))
			}
		}
	}
	return answer(fresh >= c.of(max(half*all, c.floor())), seen)
}}

func loss(claim triage.Msg, how triage.Cause) Sign {
	return Sign{claim, func(c Case) Answer {
		if c.Loss == nil || c.Loss.How != how {
			return answer(false, triage.Msg{})
		}
		if c.Loss.Keys == 0 {
			return answer(true, triage.M("sign.at", triage.Clock(c.Loss.At)))
		}
		return answer(true, triage.M("sign.keys-at", triage.About(c.Loss.Keys), triage.Clock(c.Loss.At)))
	}}
}

var (
	redisRestarted  = loss(triage.M("sign.restarted"), triage.Restart)
	redisWasFlushed = loss(triage.M("sign.flushed"), triage.Flush)
	manyKeysDeleted = loss(triage.M("sign.deleted"), triage.Invalidation)
	manyKeysEvicted = loss(triage.M("sign.evicted"), triage.Eviction)
	manyKeysExpired = loss(triage.M("sign.expired"), triage.MassExpiry)
)

// Few keys expire until they are read, and eviction may be a steady drain. Then the counter keeps pace with the misses.
var (
	evictionsKeepPace = Sign{triage.M("sign.evicting"), func(c Case) Answer {
		return measured(c.Evicted, c.clear(c.Evicted, likely, part*c.Misses.Extra()) && c.Evicted.Extra() > c.Expired.Extra(), change(c.Evicted))
	}}
	expiriesKeepPace = Sign{triage.M("sign.expiring"), func(c Case) Answer {
		return measured(c.Expired, c.clear(c.Expired, likely, part*c.Misses.Extra()), change(c.Expired))
	}}
)

var catchingUp = Sign{triage.M("sign.catching-up"), func(c Case) Answer {
	return answer(!c.Open && (c.SincePause < pauseEcho && c.SincePause > 0 || c.SinceJam < jamEcho), triage.Msg{})
}}

// Wave returns the largest cohort that is a wave.
func Wave(c Case) (observe.Wave, bool) {
	margin := 1.0
	if c.Open { // a cohort near a threshold would flicker from one survey to the next
		margin = most
	}
	at := slices.IndexFunc(c.Waves, func(w observe.Wave) bool {
		keys := w.Keys / margin
		large := keys >= waveShare*w.AllKeys || keys >= max(waveFamilyShare*w.FamilyKeys, largeShare*w.AllKeys, largeFamily)
		return large && keys >= max(leastWave, overAround*w.Around, overTurnover*w.Turnover) && float64(w.Sampled) >= margin*leastSampled
	})
	if at < 0 {
		return observe.Wave{}, false
	}
	return c.Waves[at], true
}

var manyKeysShareADeadline = Sign{triage.M("sign.wave"), func(c Case) Answer {
	w, ok := Wave(c)
	return answer(ok, triage.M("evidence.cohort", triage.Percent(min(1, w.Keys/max(1, w.FamilyKeys))), triage.Duration(max(time.Second, w.To.Sub(w.From).Round(time.Second)))))
}}

var waveIsWellSampled = Sign{triage.M("sign.well-sampled"), func(c Case) Answer {
	w, _ := Wave(c)
	return answer(w.Sampled >= wellSampled, triage.M("evidence.sampled", triage.Count(w.Sampled), triage.Count(w.AllSampled)))
}}

var surveyIsStale = Sign{triage.M("sign.stale-survey"), func(c Case) Answer {
	return answer(!c.Open && (c.Explained.Rebuilds || c.SinceLoss < surveyEcho), triage.Msg{})
}}
