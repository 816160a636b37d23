package observe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Pile is a statement of which more than usual are running.
type Pile struct {
	triage.Pile // its largest group with the same values
	// Same is how many ask for one id, alone or in lists, and All how many have the shape. Neither counts those that usually run.
	Same, All int
	// Value is that id; empty where the server hides the values.
	Value  string
	Locked bool
	Age    time.Duration // of the oldest, and never more than was measured
	Since  time.Time     // when the first of them began
	Polls  int           // that have seen it
	// Copies is nil unless they are reads of one thing, and wait for no lock.
	Copies *Copies

	seenAt  time.Time
	ended   bool
	drained int // how many of its copies are gone, of the most that there were
}

// Copies is the history of a pile of identical reads.
type Copies struct {
	Since time.Time
	Peak  int
	// Clue is the best that the cache has shown of them, and Key the key that it points to, if any.
	Clue Clue
	Key  string
	// AbsentFrom is the family in which the key that their id would have was looked up, and was absent.
	AbsentFrom string

	longest time.Duration // the greatest Age so far
	vague   time.Duration // by how much Since may be off
}

const maxPiles = 16

// Longest is how long the oldest has run. MySQL gives whole seconds, and Age can be finer.
func (p *Pile) Longest() time.Duration { return max(p.Oldest, p.Age.Truncate(time.Millisecond)) }

// Stuck reports whether many slow statements have been running for the second poll.
func (p *Pile) Stuck() bool {
	return p.All >= least.Pile && p.Polls > 1 && (p.Age >= least.Slow || p.Locked)
}

// arrivals is how many of the copies begin in a second.
func (c *Copies) arrivals() float64 { return float64(c.Peak) / max(c.longest, least.Slow).Seconds() }

// notePiles returns the piles that are running. It keeps those that have just ended too: their keys may show only as they come back.
func (o *Observer) notePiles(now *signal.Reading, p *profile.Profile) (running []*Pile) {
	if now.Detail.Processes != nil {
		running = pilesIn(now, p)
	} else if now.Values[signal.Running].V >= triage.LeastPile { // a large list is not read in every poll
		return slices.DeleteFunc(slices.Clone(o.piles), func(old *Pile) bool { return old.ended })
	}
	for _, pile := range running {
		if at := slices.IndexFunc(o.piles, func(old *Pile) bool { return old.Shape == pile.Shape }); at >= 0 {
			pile.follow(o.piles[at])
			o.piles = slices.Delete(o.piles, at, at+1)
		}
		if c := pile.Copies; c != nil {
			c.Peak, c.longest = max(c.Peak, pile.Same), max(c.longest, pile.Age)
			pile.drained = c.Peak - pile.Same
		}
	}
	over := slices.DeleteFunc(o.piles, func(old *Pile) bool { return now.At.Sub(old.seenAt).Abs() > max(2*time.Second, now.Span)+now.Span/2 })
	for _, old := range over {
		old.ended = true
		if old.Copies != nil {
			old.drained = old.Copies.Peak
		}
	}
	o.piles = slices.Concat(running, over[:min(len(over), maxPiles)])
	return running
}

func (p *Pile) follow(before *Pile) {
	if before.ended {
		return
	}
	p.Since, p.Polls = before.Since, before.Polls+1
	switch {
	case before.Locked:
		p.Copies = nil
	case p.Copies != nil && before.Copies != nil && p.Value == before.Value:
		p.Copies = before.Copies
	}
}

func pilesIn(now *signal.Reading, p *profile.Profile) (piles []*Pile) {
	groups := slices.Concat(now.Detail.Processes.Running, now.Detail.Processes.Further)
	for i, group := range groups {
		if max(group.Count, group.ShapeCount) < triage.LeastPile || slices.ContainsFunc(groups[:i], func(g triage.Pile) bool { return g.Shape == group.Shape }) {
			continue
		}
		usual := p.Statement(group.Shape).Running.Rise(0, 0, 1)
		pile := pileOf(group, groups, now, int(usual.Usual+2*usual.Sigma-2))
		if pile.All >= triage.LeastPile && (p.Learned() || profile.NeverUsual(group, pile.Age)) {
			piles = append(piles, pile)
		}
	}
	slices.SortStableFunc(piles, func(a, b *Pile) int { return b.All - a.All })
	return piles[:min(len(piles), maxPiles)]
}

// pileOf sums up the shape of its largest group, less so many that usually run.
func pileOf(largest triage.Pile, groups []triage.Pile, now *signal.Reading, usual int) *Pile {
	p := &Pile{Pile: largest, All: max(largest.Count, largest.ShapeCount) - usual, Value: idOf(largest), Same: largest.Count, Polls: 1, seenAt: now.At}
	if id, count := sharedID(groups, largest.Shape); count > p.Same {
		p.Value, p.Same = id, count
	}
	p.Same -= usual
	for _, group := range groups {
		if group.Shape == p.Shape {
			p.Age, p.Oldest = max(p.Age, profile.Age(group, now.At)), max(p.Oldest, group.Oldest)
		}
	}
	// A wait for a row has no state of its own.
	locksRows := !signal.IsRead(p.Shape) || strings.Contains(p.Shape, " FOR ") || strings.Contains(p.Shape, " LOCK IN ")
	p.Locked = 2*largest.Locked >= max(1, largest.Count) || locksRows && 2*now.Values[signal.LockWaits].V >= float64(p.All)
	p.Since = cmp.Or(p.Began, now.At.Add(-p.Oldest))
	if p.Same >= triage.LeastPile && signal.IsRead(p.Shape) && !p.Locked {
		p.Copies = &Copies{Since: p.Since}
		if p.Began.IsZero() {
			p.Copies.vague = time.Second
		}
	}
	return p
}

func idOf(group triage.Pile) string {
	if group.ID != "" || len(group.Values) == 0 {
		return group.ID
	}
	id, _ := sqltext.Parse(group.Example).ID()
	return cmp.Or(id, group.Values[0])
}

// sharedID finds the value that most of a shape's IN lists have in common.
func sharedID(running []triage.Pile, shape string) (id string, most int) {
	counts := map[string]int{}
	for _, group := range running {
		if group.Shape != shape || len(group.Values) < 2 {
			continue
		}
		sql := sqltext.Parse(group.Example)
		for i, value := range sql.Values {
			if sql.Columns[i] != cmp.Or(group.Column, sql.Column) || slices.Index(sql.Values, value) != i {
				continue
			}
			counts[value] += group.Count
			if counts[value] > most {
				id, most = value, counts[value]
			}
		}
	}
	return id, most
}
