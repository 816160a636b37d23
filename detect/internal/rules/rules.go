// Package rules is the decision table, as data. A row names the signs that a fault needs and those that rule it out.
package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Row is one way in which a fault shows. Of each kind, the first row that holds is the finding.
type Row struct {
	Kind    triage.Kind
	Cause   triage.Cause
	Variant triage.Variant
	// It holds when every sign of Needs says yes, and none of Unless does. Each yes in Supports raises its confidence.
	Needs, Unless, Supports []Sign
	// Hold is how long the finding outlasts its signs.
	Hold time.Duration
}

// Sign is one thing that the facts may show.
type Sign struct {
	// Claim says that they do. The message that says they do not has the same id, and .not after it.
	Claim triage.Msg
	Read  func(Case) Answer
}

// Answer is yes, no or not known, with what was seen.
type Answer struct {
	Is   triage.Support // For is yes
	Seen triage.Msg
}

var unknown = Answer{}

func answer(yes bool, seen triage.Msg) Answer {
	if yes {
		return Answer{triage.For, seen}
	}
	return Answer{triage.Against, seen}
}

// measured is answer, for a sign that rests on an excess which may not have been measured.
func measured(e signal.Excess, yes bool, seen triage.Msg) Answer {
	if !e.OK {
		return unknown
	}
	return answer(yes, seen)
}

// Case is what a sign may read.
type Case struct {
	*observe.Facts
	// Open says that this row's finding is open. It then stays open on half of each threshold.
	Open bool
	// Explained is what the kinds earlier in the table account for.
	Explained Explained
}

// Explained is the part of MySQL's trouble that has a finding.
type Explained struct {
	Reads    float64 // a second
	Crowding bool    // many statements running, and refused connections
	Rebuilds bool    // every pile-up and stampede, as an avalanche brings them
	Pile     string  // the shape of one pile-up
}

// of lowers a threshold for a finding that is open.
func (c Case) of(threshold float64) float64 {
	if c.Open {
		return threshold / 2
	}
	return threshold
}

// clear reports whether an excess is z standard deviations out and at least floor.
func (c Case) clear(e signal.Excess, z, floor float64) bool { return e.Clear(c.of(z), c.of(floor)) }

// Match is a row that holds.
type Match struct {
	Row        *Row
	Confidence triage.Confidence
	Checks     []triage.Check // every sign that was read: those needed, those that support, then those ruled out
	Explains   Explained
}

// Evaluate returns the rows that hold, one of each kind at most. Open has the last match of each finding that is still open.
func Evaluate(f *observe.Facts, open []Match) (matches []Match) {
	var explained Explained
	for _, kind := range Kinds() {
		at := slices.IndexFunc(open, func(m Match) bool { return m.Row.Kind == kind })
		var latest Match
		if at >= 0 {
			latest = open[at]
		}
		for i := range Table {
			row := &Table[i]
			if row.Kind != kind {
				continue
			}
			c := Case{Facts: f, Open: latest.Row == row, Explained: explained}
			if m, ok := row.match(c); ok {
				latest, matches = m, append(matches, m)
				break
			}
		}
		explained = explained.plus(latest.Explains)
	}
	return matches
}

// Kinds lists the kinds in the order of the table, which is from the gravest down.
func Kinds() (kinds []triage.Kind) {
	for i := range Table {
		kinds = append(kinds, Table[i].Kind)
	}
	return slices.Compact(kinds)
}

func (e Explained) plus(more Explained) Explained {
	if more.Pile != "" {
		e.Pile = more.Pile
	}
	return Explained{Reads: e.Reads + more.Reads, Crowding: e.Crowding || more.Crowding, Rebuilds: e.Rebuilds || more.Rebuilds, Pile: e.Pile}
}

func (r *Row) match(c Case) (Match, bool) {
	m := Match{Row: r}
	for _, sign := range r.Needs {
		a := sign.Read(c)
		if a.Is != triage.For {
			return m, false
		}
		m.Checks = append(m.Checks, check(sign, a, a.Is))
	}
	var ruledOut []triage.Check
	for _, sign := range r.Unless {
		a := sign.Read(c)
		if a.Is == triage.For {
			return m, false
		}
		ruledOut = append(ruledOut, check(sign, a, -a.Is))
	}
	supports := 0
	for _, sign := range r.Supports {
		a := sign.Read(c)
		if a.Is == triage.For {
			supports++
		}
		if !slices.ContainsFunc(r.Needs, func(needed Sign) bool { return needed.Claim.SamePhrase(sign.Claim) }) {
			m.Checks = append(m.Checks, check(sign, a, a.Is))
		}
	}
	m.Checks = append(m.Checks, ruledOut...)
	m.Confidence = []triage.Confidence{triage.Low, triage.Medium, triage.High}[min(supports, 2)]
	m.Explains = explains(r.Kind, c)
	return m, true
}

func check(sign Sign, a Answer, support triage.Support) triage.Check {
	says := sign.Claim
	switch a.Is {
	case triage.Against:
		says = says.Negated()
	case triage.Unknown:
		says = triage.M("reason.unknown", triage.Sub(says))
	case triage.For:
	}
	return triage.Check{Question: says, Seen: a.Seen, Support: support}
}

// explains says what a finding of each kind accounts for.
func explains(kind triage.Kind, c Case) (e Explained) {
	extra, empty := max(0, c.Reads.Extra()), max(0, c.Empties.Extra())
	if pile := cmp.Or(c.Pile, c.EndedPile); pile != nil {
		e.Pile = pile.Shape
	}
	switch kind {
	case triage.Avalanche:
		return Explained{Reads: max(extra-empty, extra/2), Crowding: true, Rebuilds: true}
	case triage.Breakdown:
		e.Reads, e.Crowding = max(0, extra-empty), true
	case triage.Penetration:
		return Explained{Reads: max(empty, min(extra, 2*empty)), Crowding: true} // a request may make other reads on its way
	case triage.Database, triage.Load:
		e.Reads = max(0, extra-c.Explained.Reads)
	default:
		return Explained{}
	}
	return e
}
