package rules

import (
	"cmp"
	"math"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signs of statements that pile up in MySQL, and of one key that many rebuild.

// ofPile makes a sign that says no without a pile-up.
func ofPile(claim triage.Msg, read func(Case, *observe.Pile) Answer) Sign {
	return Sign{claim, func(c Case) Answer {
		if c.Pile == nil {
			return answer(false, triage.Msg{})
		}
		return read(c, c.Pile)
	}}
}

func running(count int, p *observe.Pile) triage.Msg {
	return triage.M("sign.pile", triage.Count(count), triage.Duration(p.Longest()))
}

var statementsPileUp = ofPile(triage.M("sign.piled"), func(_ Case, p *observe.Pile) Answer {
	return answer(p.All >= leastPile && p.Age >= slowFor, running(p.All, p))
})

var identicalReadsPileUp = ofPile(triage.M("sign.identical"), func(c Case, p *observe.Pile) Answer {
	// Before the usual is known, only slow ones count: an application may always have many quick ones running.
	settled := c.Learned || p.Age >= slowFor
	return answer(observe.IsRead(p.Shape) && float64(p.Same) >= c.of(leastPile) && settled, running(p.Same, p))
})

var statementsAreStuck = ofPile(triage.M("sign.stuck"), func(c Case, p *observe.Pile) Answer {
	return answer(float64(p.All) >= c.of(leastPile) && (p.Age >= stuckFor || c.Open), running(p.All, p))
})

var pileLasts = ofPile(triage.M("sign.lasts"), func(_ Case, p *observe.Pile) Answer { return answer(p.Polls > 1, triage.Msg{}) })

var theyWaitForALock = ofPile(triage.M("sign.locked"), func(_ Case, p *observe.Pile) Answer {
	if !p.Locked {
		return answer(false, triage.Msg{})
	}
	return answer(true, triage.M("evidence.state", triage.Name(p.State)))
})

var theirKeyIsMissing = ofPile(triage.M("sign.key-missing"), func(_ Case, p *observe.Pile) Answer {
	if p.KeyIsSure() {
		return answer(true, triage.M("table.value", triage.Key(p.Key)))
	}
	return answer(p.AbsentFrom != "", triage.Msg{})
})

var keyWasSeen = ofPile(triage.M("sign.key-seen"), func(_ Case, p *observe.Pile) Answer { return answer(p.Key != "", triage.Msg{}) })

var missesMatchThePile = ofPile(triage.M("sign.misses-match"), func(c Case, p *observe.Pile) Answer {
	arrivals := float64(p.Same) / max(p.Age, time.Second).Seconds()
	z := sure
	if p.Polls > 1 && p.Misses.Extra() >= p.Misses.Usual { // at a low rate, even twice the misses are few
		z = likely
	}
	return measured(p.Misses, c.clear(p.Misses, z, max(half*arrivals, 0.15*p.Misses.Usual)), change(p.Misses))
})

// unfilledMissesFeedThePile is for a pile-up from before the launch, whose misses have been learned as usual.
var unfilledMissesFeedThePile = ofPile(triage.M("sign.standing"), func(c Case, p *observe.Pile) Answer {
	w := c.Recent.Last(2 * time.Second)
	unfilled, arrivals := w.Mean(signal.Misses).Minus(w.Mean(signal.Fills)), float64(p.Same)/max(p.Age, slowFor).Seconds()
	fromLaunch := c.Open || c.Clock < profile.LaunchSpan && p.Polls >= len(c.Recent)
	return answer(fromLaunch && c.Learned && p.Same >= manyRunning && unfilled.V >= c.of(half)*arrivals, more(signal.Excess{Now: unfilled.V}))
})

// cacheQueryOnOneID is all that shows where a missing entry is a hit, as a field of a hash is.
var cacheQueryOnOneID = ofPile(triage.M("sign.one-id"), func(c Case, p *observe.Pile) Answer {
	if p.Value == "" || !p.Familiar || float64(p.Same) < most*float64(p.All) || p.Age < slowFor {
		return answer(false, triage.Msg{})
	}
	return answer(true, triage.M("table.value", triage.ID(p.Value)))
})

var anAvalancheExplainsIt = Sign{triage.M("sign.avalanche"), func(c Case) Answer { return answer(c.Explained.Rebuilds || c.Outage != nil, triage.Msg{}) }}

var afterAJam = Sign{triage.M("sign.catching-up"), func(c Case) Answer { return answer(c.SinceLock < jamEcho, triage.Msg{}) }}

var pileIsExplained = ofPile(triage.M("sign.explained"), func(c Case, p *observe.Pile) Answer {
	return answer(c.Explained.Rebuilds || c.Outage != nil || c.Explained.Pile == p.Shape, triage.Msg{})
})

// keyIsBeingSought waits, at the launch, for the survey and the lookups that would show a missing key.
var keyIsBeingSought = ofPile(triage.M("sign.early"), func(c Case, p *observe.Pile) Answer {
	const pollsToSeek = 4
	return answer(!c.Open && !c.Learned && observe.IsRead(p.Shape) && p.Same >= leastPile && p.Polls <= pollsToSeek, triage.Msg{})
})

var crowdingIsExplained = Sign{triage.M("sign.explained"), func(c Case) Answer { return answer(c.Explained.Crowding || c.Outage != nil, triage.Msg{}) }}

var manyMoreRun = Sign{triage.M("sign.crowded"), func(c Case) Answer {
	least := max(manyRunning, half*c.MoreRunning.Usual)
	before := c.Earlier.Window.Mean(signal.Running).V - c.MoreRunning.Usual
	return measured(c.MoreRunning, c.clear(c.MoreRunning, sure, least) && before >= c.of(least), triage.M("table.change", triage.Count(math.Round(c.MoreRunning.Before())), triage.Count(c.Running.V)))
}}

var mySQLRefusesConnections = Sign{triage.M("sign.full"), func(c Case) Answer {
	refused := c.Recent.Last(time.Second).Mean(signal.DBRefused).V > c.Usual[triage.DBRefused].V
	return answer(refused && c.Connected.V >= fullShare*c.MaxConnected.V, triage.M("sign.of-connections", triage.Count(c.Connected.V), triage.Count(c.MaxConnected.V)))
}}

// ofStampede makes a sign that says no unless one key stands out.
func ofStampede(claim triage.Msg, read func(Case, *observe.Stampede) Answer) Sign {
	return Sign{claim, func(c Case) Answer {
		if c.Stampede == nil {
			return answer(false, triage.Msg{})
		}
		return read(c, c.Stampede)
	}}
}

func times(n int) triage.Msg {
	if n < 2 {
		return triage.Msg{}
	}
	return triage.M("sign.times", triage.Count(n))
}

func about(e signal.Excess) triage.Msg {
	if e.Extra() < 1 {
		return triage.Msg{}
	}
	return triage.M("sign.about", triage.About(e.Extra()))
}

var oneKeyFilledByMany = ofStampede(triage.M("sign.filled-by-many"), func(_ Case, s *observe.Stampede) Answer {
	return answer(s.Fills >= leastRebuilders, times(s.Fills))
})

var oneKeyWantedByMany = ofStampede(triage.M("sign.wanted-by-many"), func(_ Case, s *observe.Stampede) Answer {
	return answer(s.Rebuilders() >= leastRebuilders, times(s.Rebuilders()))
})

var silenceThenBurst = ofStampede(triage.M("sign.silence"), func(_ Case, s *observe.Stampede) Answer {
	if !s.Silence && 2*s.Missed < s.Fills {
		return answer(false, triage.Msg{})
	}
	return answer(true, triage.M("sign.after", triage.Duration(s.Back.Sub(s.Went))))
})

// burstIsNoChance asks for a second witness, unless the silence is too long for a counter or a queue to have by chance.
var burstIsNoChance = ofStampede(triage.M("sign.no-chance"), func(c Case, s *observe.Stampede) Answer {
	least, reads := half*float64(s.Fills), c.rebuildReads(s)
	rose := reads.Clear(likely, least) || s.Misses.Clear(likely, least) || reads.Clear(apparent, least) && s.Misses.Clear(apparent, least)
	witnessed := rose || s.Missed >= leastRebuilders || c.justPiled()
	return answer(witnessed || s.Gaps >= sureSilence, triage.Msg{})
})

// rebuildReads is the extra reads since the key went, less those that found nothing.
func (c Case) rebuildReads(s *observe.Stampede) signal.Excess {
	return s.Reads.Less(max(0, c.Empties.Extra()) * s.Seconds)
}

// justPiled reports whether as many identical reads as the burst needs are running, or have just been. The server may hide their ids.
func (c Case) justPiled() bool {
	pile := cmp.Or(c.Pile, c.EndedPile)
	return c.Explained.Pile != "" || c.SincePile < 2*time.Second || pile != nil && observe.IsRead(pile.Shape) && pile.Same >= max(leastRebuilders, c.Stampede.Fills/2)
}

var readsMatchRebuilds = ofStampede(triage.M("sign.reads-match"), func(c Case, s *observe.Stampede) Answer {
	// Far more reads than that are another fault's, and say nothing of this key.
	const mostPerRebuild = 8
	n, reads := float64(s.Rebuilders()), c.rebuildReads(s)
	return measured(reads, reads.Clear(likely, max(leastRebuilders, half*n)) && reads.Extra() <= mostPerRebuild*n, about(reads))
})

var missesMatchRebuilds = ofStampede(triage.M("sign.misses-match"), func(_ Case, s *observe.Stampede) Answer {
	return measured(s.Misses, s.Missed >= leastRebuilders || s.Misses.Clear(likely-1, half*float64(s.Rebuilders())), about(s.Misses))
})

// tooFewReads is a rebuild behind a lock, or a key that is written for another reason.
var tooFewReads = ofStampede(triage.M("sign.few-reads"), func(_ Case, s *observe.Stampede) Answer {
	return measured(s.Reads, s.Reads.Extra()+apparent*s.Reads.Sigma < half*float64(s.Fills), about(s.Reads))
})

// tooFewMisses holds only for a burst without its silence: where a missing entry is a hit, a true one has none.
var tooFewMisses = ofStampede(triage.M("sign.few-misses"), func(c Case, s *observe.Stampede) Answer {
	return measured(s.Misses, s.Missed == 0 && !c.justPiled() && !s.Misses.Clear(apparent, part*float64(s.Fills)), about(s.Misses))
})

// asManyOtherKeysFilled is an index or a tag's set, which is written with every fill.
var asManyOtherKeysFilled = ofStampede(triage.M("sign.index"), func(c Case, s *observe.Stampede) Answer {
	var others float64
	for _, f := range c.Families {
		others += max(0, f.Written.Extra()) * c.Window.Seconds()
	}
	return answer(s.Missed < leastRebuilders && !c.justPiled() && others >= half*float64(s.Fills), triage.Msg{})
})

var keyIsEdited = ofStampede(triage.M("sign.edited"), func(_ Case, s *observe.Stampede) Answer {
	return measured(s.DBWrites, s.Missed < leastRebuilders && s.DBWrites.Clear(likely, most*float64(s.Fills)), triage.Msg{})
})

// oneKeyExplainsIt keeps a large stampede from being taken for many keys.
var oneKeyExplainsIt = Sign{triage.M("sign.one-key"), func(c Case) Answer {
	extra := max(c.Work().Extra(), 0) * c.Window.Seconds()
	stampede := c.Stampede != nil && float64(c.Stampede.Rebuilders()) >= part*extra && c.Stampede.Silence
	return answer(stampede || c.SincePile < 2*time.Second || c.HottestMissShare >= half, triage.Msg{})
}}

// aLaterStampede keeps a loss that is no longer felt, though its last keys are still missed, from taking the blame for one key.
var aLaterStampede = Sign{triage.M("sign.later-stampede"), func(c Case) Answer {
	passed := !c.Open && c.Loss != nil && c.At.Sub(c.Loss.At) > lossIsPast
	return answer(passed && c.SincePile < jamEcho && (c.Pile == nil || float64(c.Pile.Same) >= half*float64(c.Pile.All)), triage.Msg{})
}}
