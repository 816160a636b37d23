package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Pile is the statement of which most more than usual are running.
type Pile struct {
	triage.Pile // its largest group with the same values
	// Same is how many ask for one id, alone or in lists, and All how many have the shape. Neither counts those that usually run.
	Same, All int
	// Value is that id; empty where the server hides the values.
	Value  string
	Locked bool
	Age    time.Duration // of the oldest, and never more than was measured
	// Familiar says that the statement ran in calm, for many ids or to fill a family.
	Familiar bool
	// Misses is the extra misses a second since it began.
	Misses signal.Excess
	// Family is the one that the statement fills, if known.
	Family *profile.Family
	PileHistory

	seenAt time.Time
}

// PileHistory is what a pile keeps from one poll to the next.
type PileHistory struct {
	Since time.Time // when the first of them began
	Polls int       // that have seen it
	// Key is a key that was seen, that is absent, and that goes with it. KeyBy says how.
	Key   string
	KeyBy KeyClue
	// AbsentFrom is a family in which the key that Value would have was looked up, and was absent.
	AbsentFrom string

	longest time.Duration // the greatest Age so far
}

// Longest is how long the oldest has run. MySQL gives whole seconds, and Age can be finer.
func (p *Pile) Longest() time.Duration { return max(p.Oldest, p.Age.Truncate(time.Millisecond)) }

// leastPile is how many statements at once are worth following.
const leastPile = 3

// notePile returns the pile-up, and the one that has just ended: its key may show only as it comes back.
func (o *Observer) notePile(recent signal.Window, p *profile.Profile, burst *Stampede) (pile, ended *Pile) {
	now, before := recent.Newest(), o.pile
	if before != nil && now.At.Sub(before.seenAt) > max(2*time.Second, now.Span)+now.Span/2 {
		before = nil
	}
	if now.Detail.Processes != nil {
		pile = largestPile(now, p)
	} else if before != nil && now.Values[signal.Running].V >= leastPile { // a large list is not read in every poll
		pile = new(*before)
	}
	if pile == nil || before != nil && pile.All < before.All/2 && pile.Shape != before.Shape {
		if o.pile = before; before != nil {
			o.pile = new(*before)
			o.pile.findKey(recent, burst, o.Recalled)
		}
		return pile, o.pile
	}
	if before != nil && before.Shape == pile.Shape && before.Value == pile.Value && !before.seenAt.Before(now.Began().Add(-now.Span/2)) {
		pile.PileHistory = before.PileHistory
		pile.Polls++
	}
	usual := p.Statement(pile.Shape)
	pile.Family, pile.longest, pile.seenAt = p.Filled(pile.Shape), max(pile.longest, pile.Age), now.At
	pile.Familiar = usual.RanBefore(pile.Since.Add(-time.Second)) && (usual.Varies || pile.Family != nil)
	if p.Learned() {
		pile.Misses = p.Rise(signal.Misses, recent.Since(pile.Since).Last(4*time.Second))
	}
	pile.findKey(recent, burst, o.Recalled)
	o.pile = pile
	return pile, nil
}

func largestPile(now *signal.Reading, p *profile.Profile) (best *Pile) {
	running := now.Detail.Processes.Running
	for _, group := range running {
		usual := p.Statement(group.Shape).Running.Rise(0, 0, 1)
		spare := int(usual.Usual + 2*usual.Sigma - 2)
		pile := &Pile{Pile: group, All: max(group.Count, group.ShapeCount) - spare, Value: idOf(group), Same: group.Count}
		if id, count := sharedID(running, group.Shape); count > pile.Same {
			pile.Value, pile.Same = id, count
		}
		pile.Same -= spare
		if pile.All < leastPile || best != nil && cmp.Or(pile.All-best.All, pile.Same-best.Same) <= 0 {
			continue
		}
		best = pile
	}
	if best == nil {
		return nil
	}
	var waiting int
	for _, group := range running {
		if group.Shape == best.Shape {
			best.Age, waiting = max(best.Age, profile.Age(group, now.At)), waiting+group.Locked
			best.Oldest = max(best.Oldest, group.Oldest)
		}
	}
	// A wait for a row has no state of its own, and only the largest groups are listed.
	best.Locked = 2*best.Pile.Locked >= best.Count && waiting > 0 || 2*now.Values[signal.LockWaits].V >= float64(best.All)
	best.Polls = 1
	best.Since = cmp.Or(best.Began, now.At.Add(-best.Oldest))
	return best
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
			if sql.Columns[i] == cmp.Or(group.Column, sql.Column) && slices.Index(sql.Values, value) == i {
				if counts[value] += group.Count; counts[value] > most {
					id, most = value, counts[value]
				}
			}
		}
	}
	return id, most
}
