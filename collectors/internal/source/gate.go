package source

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Row is what a source says of itself, whatever the server.
type Row struct {
	// Evidence is what goes missing with it. Without one, its refusal is no gap.
	Evidence triage.Evidence
	Name     string // the command or table, as a gap names it
	Grants   string // the remedy for a refusal: ACL rules, or a privilege and its object
	// Helpful is what else the documented least grants give it.
	Helpful string
	// OnRequest sources are read only when the user asks, so the least grants leave them out.
	OnRequest bool
	// Budget is a share of one of the server's cores, or 0 for a read that is always cheap.
	Budget float64
}

// Gate says when a source may be read on one node, and why it is not.
type Gate struct {
	Row
	Permit
	env   *Env
	pacer Pacer
}

// NewGate returns a gate that is open.
func NewGate(env *Env, row Row) *Gate { return &Gate{Row: row, env: env} }

// PerPoll is how much of the server's time the source may take in a mean poll.
func (g *Gate) PerPoll() time.Duration { return Fraction(g.env.Period(), g.Budget) }

// Ready reports whether the source is allowed, and within its budget.
func (g *Gate) Ready(r *Round) bool { return g.ReadyWithin(r, 1) }

// ReadyWithin is Ready with so many times the budget.
func (g *Gate) ReadyWithin(r *Round, budgets float64) bool {
	return g.Allowed(r.At) && (g.Budget == 0 || g.pacer.Due(r.Seq, Fraction(g.PerPoll(), budgets)))
}

// Ran notes what a read cost the server.
func (g *Gate) Ran(r *Round, cost time.Duration) { g.pacer.Ran(r.Seq, cost) }

// Cost is the best guess of what one read costs.
func (g *Gate) Cost() time.Duration { return g.pacer.Least() }

// Spacing is the time from one read to the next.
func (g *Gate) Spacing() time.Duration {
	if g.Budget == 0 {
		return g.env.Interval
	}
	return time.Duration(g.pacer.Every(g.PerPoll())) * g.env.Interval
}

// AddGap adds the first reason that holds: the source's own, if it has that step; its refusal; or its spacing.
func (g *Gate) AddGap(gaps []triage.Gap, own func() triage.Gap) []triage.Gap {
	var gap triage.Gap
	if own != nil {
		gap = own()
	}
	switch {
	case g.Evidence == "":
		return gaps
	case !gap.Why.Empty():
	case g.Denied():
		gap = g.Gap
	case g.Spacing() > g.env.Interval:
		gap = triage.Gap{Partial: true, Why: triage.M("gap.spaced", triage.Duration(g.Spacing()))}
	default:
		return gaps
	}
	gap.Evidence = g.Evidence
	return append(gaps, gap)
}
