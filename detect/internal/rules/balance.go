package rules

import (
	"slices"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Balance is what no row has explained yet.
type Balance struct {
	// Of the database: its extra reads, those of them that could be for absent rows, and its extra statements at once.
	Reads, Empties signal.Excess
	Running        float64
	Piles          []*observe.Pile
	// Of the cache.
	Misses    signal.Excess
	Stampedes []*observe.Stampede

	// jobs is the extra reads that are plainly a job's, and queued those of them that come with a miss. taken is those that are in an account.
	jobs, queued, taken float64
	// shared says that a row has taken its share. It also accounts for a database that is crowded or full.
	shared bool
}

// Share is what a row takes.
type Share struct {
	triage.Work
	// Matched is the reads a second that the cache's own figures vouch for, and Beside those that are made anyway.
	Matched, Beside float64
	Stampedes       []*observe.Stampede
	Pile            *observe.Pile
}

// mostPerRequest is how many keys a request may ask for to each statement that it runs, or the other way round.
const mostPerRequest = 4

// openingBalance sets aside the work that bears the mark of a job. A queue's worker may miss a key and read a row for each of
// its tasks, an import writes each row that it does not find, and a check has never found one.
func openingBalance(f *observe.Facts) Balance {
	b := Balance{Reads: f.Reads, Misses: f.Misses, Running: max(0, f.MoreRunning.Extra()), Piles: f.Piles, Stampedes: f.Stampedes}
	var piled, imported float64
	for _, pile := range f.Piles {
		piled += float64(pile.All)
	}
	b.Running = max(b.Running, piled)
	queued := min(f.Queued(), max(0, f.Misses.Extra()))
	if f.DBWrites.Clear(least.Likely, 0) {
		imported = f.DBWrites.Extra()
	}
	unasked := min(max(imported, f.Empties.Checks), max(0, f.Empties.Extra()))
	b.Misses, b.Empties, b.jobs, b.queued = b.Misses.Less(queued), f.Empties.Less(unasked), queued+unasked, queued
	if s := f.Standing; s != nil {
		b.Reads = b.Reads.Less(-s.Empties) // the usual level holds them
	}
	if cold := f.Filling; cold != nil {
		b.Reads.Usual = max(0, b.Reads.Now-cold.Misses)
	}
	return b
}

func (b *Balance) work() triage.Work {
	return triage.Work{Reads: max(0, b.Reads.Extra()), Running: b.Running}
}

// found is the extra work that finds its rows, and may be the visitors'. It counts the rows that are looked up,
// if those stand out more: one IN list may stand for many keys.
func (c *Case) found() signal.Excess {
	other := c.Left.jobs + c.Left.taken
	if c.Left.Empties.Clear(least.Apparent, 0) {
		other += c.Left.Empties.Extra()
	}
	return c.Work().Less(other)
}

// stampedeMisses is the misses a second, over the window, that are the stampedes' own.
func (c *Case) stampedeMisses() (misses float64) {
	const withUnseen = 2 // a pile leaves out the rebuilds that have ended, and those that wait for a connection
	for _, s := range c.Stampedes {
		misses += withUnseen * float64(s.Rebuilders) / c.Window.Seconds()
	}
	return min(misses, c.Held)
}

// take moves a row's share out of the balance.
func (c *Case) take(account triage.Account) Share {
	b := &c.Left
	s := Share{Beside: c.Reads.Before()}
	switch account {
	case triage.AccountRefill:
		c.takeRefill(&s)
	case triage.AccountDuplicate:
		c.takeDuplicate(&s)
	case triage.AccountAbsent:
		c.takeAbsent(&s)
	case triage.AccountSlow:
		s.Work, s.Pile = b.work(), c.stuckPile()
	case triage.AccountCold, triage.AccountUncached:
		s.Reads = b.work().Reads
	default:
		return Share{}
	}
	s.Reads, s.Running = min(max(0, s.Reads), b.work().Reads), min(max(0, s.Running), b.Running)
	b.Reads, b.taken, b.Running, b.shared = b.Reads.Less(s.Reads), b.taken+s.Reads, b.Running-s.Running, true
	if s.Work != (triage.Work{}) {
		c.entries = append(c.entries, triage.Entry{Account: account, Work: s.Work})
	}
	return s
}

// takeRefill takes all but the absent rows that were being asked for already, or that far outnumber the fills.
// A lost cache also loses what it knew to be absent, and holds its own stampedes.
func (c *Case) takeRefill(s *Share) {
	b := &c.Left
	absent := max(0, b.Empties.Extra())
	apart := c.Outage == nil && c.Empties.Counted && absent >= least.Most*max(b.Reads.Extra()-b.jobs, c.Fills.Extra())
	if !apart && !c.isOpen(triage.Penetration) {
		b.Empties, absent = b.Empties.Less(absent), 0
	}
	s.Reads, s.Running, s.Stampedes = b.Reads.Extra()-absent-b.jobs, b.Running, b.Stampedes
	demand := max(b.Misses.Extra(), c.Fills.Extra(), c.LostLookups.Extra())
	s.Matched = min(s.Reads, mostPerRequest*demand)
	if c.Unseen() {
		s.Matched, s.Beside = max(s.Matched, b.Misses.Extra()), max(s.Beside, c.Misses.Before())
	}
	b.Misses, b.Stampedes = b.Misses.Less(max(0, b.Misses.Extra()-absent)), nil
	b.keepPiles(func(p *observe.Pile) bool { return p.Locked })
	for _, pile := range b.Piles {
		s.Running -= float64(pile.All)
	}
}

// takeDuplicate takes the stampedes with their misses, and the rush of the requests that waited behind them.
func (c *Case) takeDuplicate(s *Share) {
	b := &c.Left
	s.Stampedes, b.Stampedes = b.Stampedes, nil
	for _, one := range s.Stampedes {
		if one.Running {
			s.Running += float64(one.Pile.All)
			b.keepPiles(func(p *observe.Pile) bool { return p != one.Pile })
		}
	}
	s.Reads = c.found().Extra()
	s.Matched = min(s.Reads, c.Held)
	b.Misses = b.Misses.Less(min(c.stampedeMisses(), max(0, b.Misses.Extra())))
}

// takeAbsent takes half as much again as the empty reads, since a request may make other reads on its way.
func (c *Case) takeAbsent(s *Share) {
	const withOtherReads = 1.5
	b := &c.Left
	s.Matched = max(0, b.Empties.Extra(), min(c.Rewritten, b.Empties.WhateverTheTraffic().Extra()))
	if standing := c.Standing; standing != nil {
		s.Matched, s.Beside = standing.Empties, standing.Reads-standing.Empties
	}
	s.Reads = withOtherReads * s.Matched
	if c.isOpen(triage.Load) { // those have shown that they come without it
		s.Reads = s.Matched
	}
	if len(b.Piles) == 0 || b.Piles[0].Shape == c.Empties.Shape && !b.Piles[0].Locked {
		s.Running = b.Running
		b.keepPiles(func(p *observe.Pile) bool { return p.Shape != c.Empties.Shape })
	}
	b.Misses, b.Empties = b.Misses.Less(max(0, b.Misses.Extra())), b.Empties.Less(max(0, b.Empties.Extra()))
}

func (b *Balance) keepPiles(keep func(*observe.Pile) bool) {
	b.Piles = slices.DeleteFunc(slices.Clone(b.Piles), func(p *observe.Pile) bool { return !keep(p) })
}
