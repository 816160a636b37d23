package triage

import (
	"slices"
	"time"
)

// settleAfter is how long a new diagnosis must hold to replace an older one that it does not refine.
const settleAfter = 10 * time.Second

// Course follows one finding while it is revised. The zero value is ready.
type Course struct {
	// Settled is the diagnosis that stood, as it was at its worst. It is an incident if the finding ever was one.
	Settled Finding

	settled, rival diagnosis // the rival differs from the settled one, and holds now
	latest         time.Time
}

// diagnosis is a finding at its worst while it said one thing.
type diagnosis struct {
	worst Finding
	held  time.Duration
}

// Add takes the finding as it stands in one more poll.
func (c *Course) Add(f Finding, at time.Time) {
	span := max(at.Sub(c.latest), 0)
	switch {
	case c.latest.IsZero():
		c.settled = diagnosis{worst: f}
	case agree(&f, &c.settled.worst):
		c.settled.add(f, span)
		c.rival = diagnosis{}
	case agree(&f, &c.rival.worst):
		c.rival.add(f, span)
	default:
		c.rival = diagnosis{worst: f}
	}
	if c.rival.worst.Kind != "" && c.rival.replaces(&c.settled) {
		c.settled, c.rival = c.rival, diagnosis{}
	}
	everImpact := c.Settled.HasImpact || f.HasImpact
	c.Settled, c.latest = c.settled.worst, at
	c.Settled.HasImpact, c.Settled.Until = everImpact, f.Until
}

func (d *diagnosis) add(f Finding, span time.Duration) {
	d.held += span
	if !Milder(f, d.worst) {
		d.worst = f
	}
}

func (d *diagnosis) replaces(old *diagnosis) bool {
	switch cache, wasCache := d.worst.Kind.BlamesCache(), old.worst.Kind.BlamesCache(); {
	case cache && !wasCache:
		return true
	case wasCache && !cache && old.worst.HasImpact && !d.worst.HasImpact:
		return false // the tail of an incident does not rename it
	}
	return d.held >= settleAfter || d.held > old.held
}

// BlamesCache reports whether the kind is a cache fault.
func (k Kind) BlamesCache() bool { return k == Penetration || k == Breakdown || k == Avalanche }

// agree reports whether two states of a finding contradict each other in nothing. One may say more.
func agree(a, b *Finding) bool {
	cause := a.Cause == b.Cause || a.Cause == "" || b.Cause == ""
	key := len(a.Keys) == 0 || len(b.Keys) == 0 || slices.Contains(b.Keys, a.Keys[0])
	return a.Kind == b.Kind && cause && key
}

// Milder reports whether f says less than another finding. What counts first is naming the cause, a key and a family,
// then having an impact, then naming a variant and a statement, and last the extra reads.
func Milder(f, than Finding) bool {
	rank := func(f *Finding) []int {
		return []int{min(len(f.Cause), 1), min(len(f.Keys), 1), min(len(f.Families), 1), f.impact(), min(len(f.Variant), 1), min(len(f.Queries), 1)}
	}
	if order := slices.Compare(rank(&f), rank(&than)); order != 0 {
		return order < 0
	}
	return f.ExtraReads < than.ExtraReads
}

func (f *Finding) impact() int {
	if f.HasImpact {
		return 1
	}
	return 0
}
