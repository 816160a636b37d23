// Package rules is the decision table, and the ledger that it keeps.
//
// The ledger opens with all of the database's extra work. The rows are tried from the top. Each needs signs from both
// servers, and one that holds takes its share of the work into its account. The rows below see only what is left,
// so no row has to rule another out.
package rules

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Row is one way in which a trouble shows.
type Row struct {
	Kind    triage.Kind
	Cause   triage.Cause
	Variant triage.Variant
	Account triage.Account // empty if it is no work yet
	// It holds when every sign of Cache and of Database says yes.
	Cache, Database []Sign
	// Direct is the sign that the trouble was seen itself, and not only by what it moves.
	Direct Sign
}

// Sign is one thing that the facts may show.
type Sign struct {
	// Claim says that they do. The message that says they do not has the same id, and .not after it.
	Claim triage.Msg
	Read  func(*Case) Answer
}

// Answer is yes or no, with what was seen.
type Answer struct {
	Yes  bool
	Seen triage.Msg
	// Unseen says that the sign is taken for granted, since the server that would show it is not watched.
	Unseen bool
}

func answer(yes bool, seen triage.Msg) Answer { return Answer{Yes: yes, Seen: seen} }

// Case is what a sign may read.
type Case struct {
	*observe.Facts
	Left Balance
	// Open says that this row's finding is open. It then stays open on half of each threshold.
	Open    bool
	open    []*Row
	entries []triage.Entry
}

// of lowers a threshold for a finding that is open.
func (c *Case) of(threshold float64) float64 {
	if c.Open {
		return threshold / 2
	}
	return threshold
}

func (c *Case) isOpen(kind triage.Kind) bool {
	return slices.ContainsFunc(c.open, func(r *Row) bool { return r.Kind == kind })
}

// Match is a row that holds.
type Match struct {
	Row        *Row
	Confidence triage.Confidence
	Checks     []triage.Check
	Share      Share
	Harms      bool
}

// Result is one poll's ledger, and the rows that hold.
type Result struct {
	Matches []Match
	Ledger  *triage.Ledger // nil if the database's work was not measured
}

// Hold is how long a finding outlasts its signs, and an incident its harm. It rides out a quiet poll or two.
const Hold = 4 * time.Second

// Evaluate returns the rows that hold, one for each trouble at most. Open has the row of each finding that is still open.
func Evaluate(f *observe.Facts, open []*Row) (r Result) {
	c := &Case{Facts: f, Left: openingBalance(f), open: open}
	extra := c.Left.work()
	var lapsing *Row
	for i := range Table {
		row := &Table[i]
		// A finding keeps its share through a quiet poll, so that no other row makes a second finding of it.
		if lapsing != nil && !lapsing.SameTrouble(row) {
			c.take(lapsing.Account)
			lapsing = nil
		}
		if slices.ContainsFunc(r.Matches, func(m Match) bool { return m.Row.SameTrouble(row) }) {
			continue
		}
		c.Open = slices.Contains(open, row)
		switch m, holds := row.match(c); {
		case holds:
			left := c.Left.work()
			m.Share, lapsing = c.take(row.Account), nil
			m.weigh(c, left)
			r.Matches = append(r.Matches, m)
		case c.Open:
			lapsing = row
		}
	}
	if f.Reads.OK || len(c.entries) > 0 {
		r.Ledger = &triage.Ledger{Extra: extra, Entries: c.entries}
	}
	return r
}

// SameTrouble reports whether the two rows make one finding. A crawler and a batch job are two.
func (r *Row) SameTrouble(other *Row) bool { return r.Kind == other.Kind && r.Account == other.Account }

func (r *Row) match(c *Case) (Match, bool) {
	m := Match{Row: r}
	for _, side := range [...][]Sign{r.Cache, r.Database} {
		for _, sign := range side {
			a := sign.Read(c)
			if !a.Yes {
				return m, false
			}
			m.Checks = append(m.Checks, check(sign, a))
		}
	}
	if r.Direct.Read != nil {
		m.Checks = append(m.Checks, check(r.Direct, r.Direct.Read(c)))
	}
	return m, true
}

// weigh sets the confidence, by how directly the trouble was seen, and by how much of the work that was left it accounts for.
func (m *Match) weigh(c *Case, left triage.Work) {
	points := 0
	if !slices.ContainsFunc(m.Checks, func(check triage.Check) bool { return check.Support != triage.For }) {
		points++
	}
	if share := m.Share.Work; share.Reads >= least.Most*left.Reads || share.Running >= max(least.Pile, least.Most*left.Running) || m.Row.Account == "" {
		points++
	}
	m.Confidence, m.Harms = []triage.Confidence{triage.Low, triage.Medium, triage.High}[points], c.harms(m)
}

// harms reports whether a finding is an incident: Redis is lost, the database is strained, pages suffer, or a cache fault has multiplied the reads.
func (c *Case) harms(m *Match) bool {
	const multiplied, leastReads = 1.5, 30
	switch row := m.Row; {
	case row.Kind == triage.ExpiryWave:
		return false
	case row.Kind == triage.Database, c.Strained(), c.PagesSuffer():
		return true
	case row.Cause == triage.RedisDown, row.Cause == triage.RedisRefusing, row.Cause == triage.Restart && c.Outage != nil:
		return true
	}
	return m.Row.Kind.BlamesCache() && m.Share.Matched >= max(leastReads, multiplied*m.Share.Beside)
}

func check(sign Sign, a Answer) triage.Check {
	switch {
	case a.Unseen:
		return triage.Check{Question: triage.M("reason.unknown", triage.Sub(sign.Claim))}
	case a.Yes:
		return triage.Check{Question: sign.Claim, Seen: a.Seen, Support: triage.For}
	}
	return triage.Check{Question: sign.Claim.Negated(), Seen: a.Seen, Support: triage.Against}
}
