package rules

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signs of how much MySQL reads, of what the reads find, and of statements that pile up.

// clear reports whether an excess is z standard deviations out and at least floor.
func (c *Case) clear(e signal.Excess, z, floor float64) bool { return e.Clear(c.of(z), c.of(floor)) }

// floor is the least excess that matters beside this much traffic.
func (c *Case) floor() float64 {
	const shareOfHits = 0.01
	return max(least.Extra, shareOfHits*c.Usual[triage.Hits].V)
}

// lasts reports whether an excess shows in both halves of the window, so that it is no blip and is not over.
func (c *Case) lasts(whole, earlier, later signal.Excess) bool {
	return c.clear(later, least.Apparent, least.Part*whole.Extra()) && (c.Open || earlier.Clear(least.Apparent, least.Some*later.Extra()))
}

func (c *Case) workLasts() bool { return c.lasts(c.Work(), c.Earlier.Work(), c.Later.Work()) }

// change gives the level that the charts call usual, and says so if more traffic explains the rise from it.
func change(e signal.Excess) triage.Msg {
	before, now := triage.Rate(e.Before()), triage.Rate(max(0, e.Now))
	if e.Usual-e.Before() > max(e.Extra(), least.Part*e.Before(), least.Extra) {
		return triage.M("sign.with-traffic", before, now)
	}
	return triage.M("table.change", before, now)
}

func more(e signal.Excess) triage.Msg { return triage.M("sign.more", triage.Rate(max(0, e.Extra()))) }

// moreWork is the figure that shows MySQL's extra work: its reads, unless they are held up and so pile up instead.
func (c *Case) moreWork() triage.Msg {
	if !c.Reads.Clear(least.Apparent, 0) && c.Left.Running >= least.Pile {
		return triage.M("sign.running", triage.Count(c.Running.V))
	}
	return triage.M("evidence.reads", triage.Rate(c.Reads.Before()), triage.Rate(c.Reads.Now))
}

// justLost reports whether keys that were in use went within the last minute. The hits are then no measure of the traffic.
func (c *Case) justLost() bool {
	return c.Loss != nil && c.Loss.InUse && c.At.Sub(c.Loss.At) < time.Minute
}

// sinceLoss measures MySQL's work from where it stood as the keys went, if that is lower: frequent jobs may have raised the usual level.
func (c *Case) sinceLoss(e signal.Excess) signal.Excess {
	e = e.WhateverTheTraffic()
	if c.Loss != nil && c.Loss.ReadsBefore.OK && c.Loss.ReadsBefore.V < c.Reads.Before()-c.Reads.Sigma/2 {
		e.Usual -= c.Reads.Before() - c.Loss.ReadsBefore.V
		e.Sigma = min(e.Sigma, math.Sqrt(max(0, e.Usual)+1))
	}
	return e
}

var moreReadsFindRows = Sign{triage.M("sign.more-work"), func(c *Case) Answer {
	z, found, later := float64(least.Likely), c.found(), c.Later.Work()
	if c.justLost() || c.RefusedWrites.Clear(least.Sure, 0) { // the cache's side is sure
		z, found, later = least.Apparent, c.sinceLoss(found), c.sinceLoss(later)
	}
	felt := found.Clear(c.of(z), max(least.Extra, c.of(max(c.floor(), least.Some*c.Left.Misses.Extra())))) && later.Extra() > 0
	// Beside much other work, it is enough that the reads have risen by about as many as the keys that come back.
	felt = felt || c.Loss.Emptied() && c.justLost() && c.NewKeys.Clear(least.Likely, least.Extra) && min(found.Extra(), later.Extra()) >= max(least.Extra, least.Half*c.NewKeys.Extra())
	// Slow reads fill the pool before they add much to the count.
	felt = felt || c.MoreRunning.Clear(least.Sure, least.Pile) && c.Misses.Clear(least.Sure, c.Misses.Usual) || c.stampedeFollowsLoss()
	if !felt && c.Unseen() {
		return Answer{Yes: c.Later.Misses.Clear(c.of(least.Sure), 0), Unseen: true}
	}
	return answer(felt, c.moreWork())
}}

// visitorsReadMore tells stale entries from a job that refreshes them, by who sends the statement that rose, or by whether a read comes before each write.
var visitorsReadMore = Sign{triage.M("sign.visitors"), func(c *Case) Answer {
	usual, visitors, rising := c.Reads.Usual, false, c.risingStatement()
	if rising != nil { // the cache's statement may be a small part of all
		usual, visitors = min(usual, rising.More.Usual), rising.Familiar && !rising.FromJob() && c.Queued() < least.Part*rising.More.Extra()
	}
	if asked, heard := c.readsLeadToWrites(); heard {
		usual, visitors = min(usual, c.Families[0].Written.Usual), asked && (rising == nil || rising.Familiar)
	}
	return answer((c.Open || visitors) && c.clear(c.found(), least.Sure, max(2*least.Extra, usual)) && c.workLasts(), change(c.Reads))
}}

// readsLeadToWrites reports, if the sampled commands can tell, whether much of the reading of the family that rose most
// ends in a write, and hardly any write comes without a read. A job's writes follow some reads by chance.
func (c *Case) readsLeadToWrites() (yes, heard bool) {
	if len(c.Families) == 0 {
		return false, false
	}
	family, unasked := c.Families[0], triage.Of(0)
	for _, r := range c.Window {
		unasked = unasked.Plus(r.Detail.Commands.Of(family.Pattern).Unasked)
	}
	use, written := c.Recent.Newest().Detail.Commands.Of(family.Pattern), min(family.Written.Extra(), c.Fills.Extra())
	return unasked.V <= least.Some*written*c.Window.Seconds() && written >= least.Part*use.Reads, unasked.OK && use.Role == triage.RoleCache
}

// risingStatement returns the one that has much of the extra reads, or nil.
func (c *Case) risingStatement() *observe.StatementRise {
	if len(c.Statements) == 0 || c.Statements[0].More.Extra() < least.Part*c.Reads.Extra() {
		return nil
	}
	return &c.Statements[0]
}

var readsMatchMisses = Sign{triage.M("sign.reads-match"), func(c *Case) Answer {
	found, misses := c.found().Less(2*c.Held+max(0, c.Chores()-c.Left.queued)), c.Left.Misses.Extra()
	matched := c.clear(found, least.Likely, max(c.floor(), least.Most*misses)) && c.of(c.Reads.Extra()-c.Left.jobs) <= mostPerRequest*misses
	atOnce := c.Open || together(c.Recent, signal.Rise{Signal: signal.Reads, Excess: c.Reads}, signal.Rise{Signal: signal.Misses, Excess: c.Misses})
	return answer(matched && atOnce && c.workLasts(), change(c.Reads))
}}

var readsFindNothing = Sign{triage.M("sign.empty"), func(c *Case) Answer {
	empties := c.Left.Empties
	if c.Open { // a full pool holds them back, while their misses go on
		// At the launch it may be open only in the history, and must be seen again first.
		heldBack := c.Clock > profile.LaunchSpan && len(c.Piles) > 0 && c.Later.Misses.Clear(least.Likely, 0)
		z := float64(least.Likely)
		if c.Left.Misses.Clear(least.Apparent, least.Part*empties.Extra()) {
			z = least.Apparent
		}
		return answer(heldBack || empties.Clear(z, c.of(least.Extra)) && c.clear(c.Later.Empties.Excess, z, least.Extra), more(empties))
	}
	rebuilt := slices.ContainsFunc(c.Stampedes, func(s *observe.Stampede) bool { return !s.Back.IsZero() && s.Pile != nil })
	byDigest, byRows := c.Empties.Shape != "", c.Empties.Shape == "" && !c.Recent.Newest().Values[signal.Empty].OK
	if byDigest && !rebuilt || byRows { // a rebuild that is killed or times out sends no row either
		empties = empties.Less(2 * c.Held)
	}
	z := least.Sure
	if c.Left.Misses.Clear(least.Sure, least.Half*empties.Extra()) && empties.Extra() >= least.Half*c.Left.Misses.Extra() {
		z = least.Likely - 1 // as many misses are a second witness
	}
	lasts := c.lasts(c.Empties.Excess, c.Earlier.Empties.Excess, c.Later.Empties.Excess) || (c.Jammed || !c.Empties.Counted) && c.missesLast()
	return answer(empties.Clear(z, min(c.floor(), least.Plenty)) && c.mostlyEmpty(empties.Extra()) && lasts, more(empties))
}}

// asManyReadsFindNothing makes no allowance for more traffic, since the extra hits are the penetration's own.
var asManyReadsFindNothing = Sign{triage.M("sign.empty"), func(c *Case) Answer {
	empties := c.Left.Empties.WhateverTheTraffic()
	empties.Sigma = min(empties.Sigma, math.Sqrt(empties.Usual+1))
	return answer(c.clear(empties, least.Sure, max(least.Extra, least.Half*c.Rewritten)), more(empties))
}}

// mostlyEmpty reports whether finding no row is what the extra requests mostly lead to. A page that exists may have an empty part.
func (c *Case) mostlyEmpty(empties float64) bool {
	const share = 0.4
	reads, misses := c.Reads.Less(c.Left.jobs), c.Misses.Less(c.Left.queued)
	ofReads := empties >= share*reads.Extra()
	switch {
	case !reads.WhateverTheTraffic().Clear(least.Apparent, least.Half*empties): // no reads were added; a queue has run dry, or lists have grown shorter
		return false
	case c.Jammed || c.isOpen(triage.Avalanche): // the misses are another trouble's too
		return ofReads && reads.Clear(least.Likely, 0) && empties >= least.Most*reads.Less(2*c.Held).Extra()
	case !misses.Clear(least.Likely, least.Part*empties):
		return ofReads
	}
	// Among many more other reads, a few empty ones are the empty parts of cold pages.
	return empties >= max(share*misses.Extra(), least.Plenty) || ofReads && mostPerRequest*empties >= misses.Extra()
}

func (c *Case) missesLast() bool { return c.lasts(c.Misses, c.Earlier.Misses, c.Later.Misses) }

var emptiesAreCounted = Sign{triage.M("sign.counted"), func(c *Case) Answer { return answer(c.Empties.Counted, triage.Msg{}) }}

var readsHaveFoundNothingFromTheStart = Sign{triage.M("sign.standing-empties"), func(c *Case) Answer {
	return answer(true, triage.M("sign.of", triage.Rate(c.Standing.Empties), triage.Rate(max(c.Standing.Reads, c.Standing.Empties))))
}}

var readsHaveFilledItFromTheStart = Sign{triage.M("sign.filling-reads"), func(c *Case) Answer {
	return answer(true, triage.M("table.value", triage.Rate(c.Filling.Reads)))
}}

var manyReadOneThing = Sign{triage.M("sign.duplicates"), func(c *Case) Answer {
	s := c.Left.Stampedes[0]
	if s.Running {
		return answer(true, running(s.Pile.Same, s.Pile))
	}
	return Answer{Yes: true, Seen: triage.M("table.value", triage.Count(s.Rebuilders)), Unseen: !c.Reads.OK && s.Pile == nil}
}}

func running(count int, p *observe.Pile) triage.Msg {
	return triage.M("sign.pile", triage.Count(count), triage.Duration(p.Longest()))
}

// stuckPile returns the largest pile that is left and stuck, or nil.
func (c *Case) stuckPile() *observe.Pile {
	for _, p := range c.Left.Piles {
		if p.Stuck() || c.isOpen(triage.Database) && p.Polls > 1 {
			return p
		}
	}
	return nil
}

var statementsAreStuck = Sign{triage.M("sign.stuck"), func(c *Case) Answer {
	p := c.stuckPile()
	if p == nil {
		return Answer{}
	}
	return answer(true, running(p.All, p))
}}

var theyWaitForALock = Sign{triage.M("sign.locked"), func(c *Case) Answer {
	return answer(c.stuckPile().Locked, triage.M("evidence.state", triage.Name(c.stuckPile().State)))
}}

var manyMoreRun = Sign{triage.M("sign.crowded"), func(c *Case) Answer {
	crowded := c.Crowded() || c.Open && c.MoreRunning.Clear(least.Apparent, least.Pile)
	return answer(!c.Left.shared && crowded, triage.M("table.change", triage.Count(math.Round(c.MoreRunning.Before())), triage.Count(c.Running.V)))
}}

var mySQLRefusesConnections = Sign{triage.M("sign.full"), func(c *Case) Answer {
	return answer(!c.Left.shared && c.Full(), triage.M("sign.of-connections", triage.Count(c.Connected.V), triage.Count(c.MaxConnected.V)))
}}

// readsDouble wants what is left to stand out beside what is explained too. The rush after a jam is only the usual work, done late.
var readsDouble = Sign{triage.M("sign.unexplained"), func(c *Case) Answer {
	const nearly = 0.8 // is as good as all, for a rate that is measured over a second or two
	enough := max(2*least.Extra, nearly*c.Reads.Usual, least.Most*c.Left.taken)
	if c.Jammed && !c.Open {
		return Answer{}
	}
	if c.Left.shared { // beside a cache fault, what looks like a job may be its own doing
		enough += c.Left.jobs
	}
	doubled := c.clear(c.Left.Reads, least.Likely, enough) && c.clear(c.Later.Reads.Less(c.Left.taken), least.Likely, enough)
	return answer(doubled && (c.Open || c.Earlier.Reads.Clear(least.Apparent, least.Some*c.Later.Reads.Extra())), change(c.Reads))
}}
