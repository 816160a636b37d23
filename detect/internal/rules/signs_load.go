package rules

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signs of how much MySQL reads, and of what the reads find.

// change gives the level that the charts call usual, and says so if more traffic explains the rise from it.
func change(e signal.Excess) triage.Msg {
	before, now := triage.Rate(e.Before()), triage.Rate(max(0, e.Now))
	if e.Usual-e.Before() > max(e.Extra(), part*e.Before(), leastExtra) {
		return triage.M("sign.with-traffic", before, now)
	}
	return triage.M("table.change", before, now)
}

// moreWork is the figure that shows MySQL's extra work: its reads, unless they are held up and so pile up instead.
func (c Case) moreWork(reads signal.Excess) triage.Msg {
	if !reads.Clear(apparent, 0) && c.MoreRunning.Clear(sure, leastPile) {
		return triage.M("sign.running", triage.Count(c.Running.V))
	}
	return triage.M("evidence.reads", triage.Rate(reads.Before()), triage.Rate(reads.Now))
}

func more(e signal.Excess) triage.Msg { return triage.M("sign.more", triage.Rate(max(0, e.Extra()))) }

// floor is the least excess that matters beside this much traffic.
func (c Case) floor() float64 { return max(leastExtra, leastShareOfHits*c.Usual[triage.Hits].V) }

// found is the extra work that finds its rows.
func (c Case) found() signal.Excess {
	if c.Empties.Clear(apparent, 0) {
		return c.Work().Less(c.Empties.Extra())
	}
	return c.Work()
}

// lasts reports whether an excess shows in both halves of the window.
func (c Case) lasts(of func(*observe.Surge) signal.Excess) bool {
	whole, earlier, later := of(&c.Surge), of(&c.Earlier), of(&c.Later)
	return later.Clear(c.of(apparent), c.of(part*whole.Extra())) && (c.Open || earlier.Clear(apparent, some*later.Extra()))
}

var itLasts = Sign{triage.M("sign.lasts"), func(c Case) Answer {
	if !c.Reads.OK {
		return measured(c.Misses, c.lasts(func(s *observe.Surge) signal.Excess { return s.Misses }), triage.Msg{})
	}
	return answer(c.lasts(func(s *observe.Surge) signal.Excess { return s.Work() }), triage.Msg{})
}}

var beganWhileWatched = Sign{triage.M("sign.watched"), func(c Case) Answer { return answer(c.Learned, triage.Msg{}) }}

var mySQLIsBusier = Sign{triage.M("sign.busier"), func(c Case) Answer {
	return measured(c.Reads, c.clear(c.Work(), likely, c.floor()), change(c.Reads))
}}

// mySQLIsSpared is not known without MySQL, and then rules nothing out.
var mySQLIsSpared = Sign{triage.M("sign.spared"), func(c Case) Answer {
	least := max(c.floor(), some*c.Misses.Extra(), part*c.Work().Extra())
	// Slow reads fill the pool before they add much to the count.
	crowded := c.MoreRunning.Clear(sure, leastPile) && c.Misses.Clear(sure, c.Misses.Usual) && c.SincePile > jamEcho
	z := float64(likely)
	if c.SinceLoss == 0 { // a flush or a restart is sure
		z = apparent
	}
	felt := c.clear(c.found(), z, least) && c.Later.Work().Clear(c.of(apparent), 0) || crowded
	return measured(c.Reads, !felt, c.moreWork(c.Reads))
}}

var rowsAreFound = Sign{triage.M("sign.rows"), func(c Case) Answer {
	return measured(c.Reads, c.clear(c.found(), likely, max(c.floor(), half*c.Work().Extra())), triage.Msg{})
}}

var readsDouble = Sign{triage.M("sign.reads-double"), func(c Case) Answer {
	usual := c.Reads.Usual
	if len(c.Statements) > 0 && c.Statements[0].Familiar { // the cache's statement may be a small part of all
		usual = min(usual, c.Statements[0].More.Usual)
	}
	return measured(c.Reads, c.clear(c.Reads, sure, max(leastExtraLoad, usual)), change(c.Reads))
}}

var unexplainedReadsDouble = Sign{triage.M("sign.unexplained"), func(c Case) Answer {
	doubles := func(s *observe.Surge) bool {
		return c.clear(s.Reads.Less(c.Explained.Reads), likely, max(leastExtraLoad, s.Reads.Usual, c.Explained.Reads))
	}
	return measured(c.Reads, doubles(&c.Surge) && doubles(&c.Later), change(c.Reads))
}}

// tooEarlyToSay gives the cache's rules, which need two polls, their turn.
var tooEarlyToSay = Sign{triage.M("sign.early"), func(c Case) Answer {
	begun := c.Earlier.Reads.Clear(apparent, some*c.Later.Reads.Extra())
	rush := c.SinceJam < jamEcho || c.Pile != nil && c.Pile.Polls == 1 && c.Pile.Same >= leastPile
	return answer(!c.Open && (!begun || rush), triage.Msg{})
}}

var usualStatementRose = Sign{triage.M("sign.familiar"), func(c Case) Answer {
	if len(c.Statements) == 0 || c.Statements[0].More.Extra() < part*c.Reads.Extra() {
		return unknown
	}
	return answer(c.Statements[0].Familiar, change(c.Statements[0].More))
}}

var readsFindNothing = Sign{triage.M("sign.empty"), func(c Case) Answer {
	e := c.Empties
	// As many extra misses are a second witness.
	vouched := c.Misses.Clear(c.of(sure), half*e.Extra()) && e.Extra() >= c.of(half)*c.Misses.Extra()
	z := sure
	if vouched {
		z = likely - 1
	}
	return measured(e.Excess, c.clear(e.Excess, z, min(c.floor(), 3*leastExtra)), more(e.Excess))
}}

// mostAddedReadsAreEmpty tells absent ids from a batch job with some, and from a queue that has run dry.
var mostAddedReadsAreEmpty = Sign{triage.M("sign.mostly-empty"), func(c Case) Answer {
	e := c.Empties
	added := e.Among+2*c.Reads.Sigma >= half*e.Extra() && (e.Among >= half*e.Extra() || c.Misses.Clear(likely, half*e.Extra()))
	mostly := e.Extra() >= c.of(0.4)*min(e.Among, c.Reads.Extra()) || c.Open && c.Explained.Rebuilds
	return measured(e.Excess, (added || c.Open) && mostly, triage.M("sign.of", triage.Rate(max(0, e.Extra())), triage.Rate(max(0, e.Among, e.Extra()))))
}}

var someFindNothing = Sign{triage.M("sign.some-empty"), func(c Case) Answer {
	return measured(c.Empties.Excess, c.Empties.Clear(apparent, 0.4*min(c.Reads.Extra(), c.Misses.Extra())), triage.Msg{})
}}

var emptiesLast = Sign{triage.M("sign.lasts"), func(c Case) Answer {
	inferred := !c.Empties.Counted && c.Misses.Clear(likely, 0) // too noisy to be seen in half a window
	return answer(c.lasts(func(s *observe.Surge) signal.Excess {
		if inferred {
			return s.Misses
		}
		return s.Empties.Excess
	}), triage.Msg{})
}}

var emptiesAreCounted = Sign{triage.M("sign.counted"), func(c Case) Answer { return answer(c.Empties.Counted || c.Empties.Shape != "", triage.Msg{}) }}

var missesMatchEmpties = Sign{triage.M("sign.misses-match"), func(c Case) Answer {
	return measured(c.Misses, c.Misses.Clear(likely, some*c.Empties.Extra()), change(c.Misses))
}}

// emptiesAreARefill: a lost cache also loses what it knew to be absent, and a page that is built again asks for what it may not have.
var emptiesAreARefill = Sign{triage.M("sign.refill"), func(c Case) Answer {
	cold := c.Explained.Rebuilds || c.SinceLock < jamEcho
	beyondRefill := c.Empties.Counted && c.Empties.Extra() >= max(most*c.Reads.Extra(), c.Fills.Extra()/1.5)
	return answer(!c.Open && (cold && !beyondRefill || c.Outage != nil), triage.Msg{})
}}

// rebuildsAreFailing: a read that is killed or times out sends no row either.
var rebuildsAreFailing = Sign{triage.M("sign.failing"), func(c Case) Answer {
	pile := cmp.Or(c.Pile, c.EndedPile)
	if pile == nil || c.Open || c.Explained.Pile == "" {
		return answer(false, triage.Msg{})
	}
	// The empty reads are a mean over the window, in which a pile that is now draining was larger.
	peak := pile.Same
	for _, r := range c.Recent.Since(c.Window[0].Began().Add(-c.Window[0].Span)) {
		if seen := r.Detail.Processes; seen != nil && len(seen.Running) > 0 && seen.Running[0].Shape == pile.Shape {
			peak = max(peak, seen.Running[0].Count)
		}
	}
	return answer(c.Empties.Extra() <= 2*float64(peak)/max(pile.Age, slowFor).Seconds(), triage.Msg{})
}}

// onePollRepeats is a worker that has begun to ask an empty queue for work.
var onePollRepeats = Sign{triage.M("sign.polling"), func(c Case) Answer {
	if c.Misses.Clear(likely, half*c.Empties.Extra()) { // a worker does not ask the cache
		return answer(false, triage.Msg{})
	}
	var calls []triage.Execution
	for _, r := range c.Window {
		calls = append(calls, r.Detail.Executions...)
	}
	calls = slices.DeleteFunc(calls, func(e triage.Execution) bool { return e.Shape != c.Empties.Shape || len(e.Values) == 0 })
	if len(calls) < leastPile {
		return unknown
	}
	varies := slices.ContainsFunc(calls, func(e triage.Execution) bool { return !slices.Equal(e.Values, calls[0].Values) })
	return answer(!varies && c.LostLookups.OK && -c.LostLookups.Extra() < part*c.Empties.Extra() && c.Misses.Under(half*c.Empties.Extra()), triage.Msg{})
}}

func shape(claim triage.Msg, is func(signal.Curves) bool) Sign {
	return Sign{claim, func(c Case) Answer {
		if c.Clock < profile.LearnFor {
			return unknown
		}
		return answer(is(c.Curves), triage.Msg{})
	}}
}

var (
	hitRateCliff    = shape(triage.M("sign.cliff"), func(c signal.Curves) bool { return c.HitRateCliff })
	hitRateDeclines = shape(triage.M("sign.decline"), func(c signal.Curves) bool { return c.HitRateDown })
	readsClimb      = shape(triage.M("sign.climb"), func(c signal.Curves) bool { return c.ReadsHigh })
	readsSpike      = shape(triage.M("sign.spike"), func(c signal.Curves) bool { return c.ReadsSpike })
)
