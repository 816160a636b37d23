// Package track keeps each trouble as one finding, under one id, and revises it until its signs and its harm are gone.
package track

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/attribute"
	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// longestSeriesHold keeps a key's repeated stampedes one finding, and still lets it close within ten seconds.
const longestSeriesHold = 6500 * time.Millisecond

// Tracker holds the open findings. The zero value has none.
type Tracker struct {
	Attributor attribute.Attributor
	// Inherited were open in the history when the watching began, and have not been found again.
	Inherited []triage.Finding

	open   []*finding
	opened int
}

type finding struct {
	triage.Finding
	row *rules.Row
	// By the clock: when it became this kind, when it closes, and when it falls back to a warning.
	opened, lapses, eases time.Duration
}

// Rows returns the row of each finding that stays open in the poll at this clock, whatever that shows, and of those inherited.
func (t *Tracker) Rows(clock time.Duration) (list []*rules.Row) {
	for _, f := range t.open {
		if clock <= f.lapses {
			list = append(list, f.row)
		}
	}
	for i := range rules.Table {
		row := &rules.Table[i]
		if slices.ContainsFunc(t.Inherited, func(f triage.Finding) bool {
			return f.Kind == row.Kind && f.Cause == row.Cause && (row.Variant == "" || row.Variant == f.Variant)
		}) {
			list = append(list, row)
		}
	}
	return list
}

// Has reports whether a finding of the kind is open.
func (t *Tracker) Has(kind triage.Kind) bool {
	return slices.ContainsFunc(t.open, func(f *finding) bool { return f.Kind == kind })
}

// Update opens or revises a finding for each match, and closes those that have lapsed.
func (t *Tracker) Update(r rules.Result, facts *observe.Facts, p *profile.Profile) {
	for _, m := range r.Matches {
		t.renew(m, r, facts, p)
	}
	t.open = slices.DeleteFunc(t.open, func(f *finding) bool {
		return facts.Clock > f.lapses || f.Wave != nil && !f.Wave.From.After(facts.At)
	})
	for _, f := range t.open {
		if f.Until.Before(facts.At) {
			t.Attributor.Revise(&f.Finding, facts, p)
		}
		f.HasImpact = facts.Clock < f.eases
	}
	if facts.Clock > profile.LaunchSpan {
		t.Inherited = nil
	}
}

// predecessor returns the finding that a new one revises, or nil: its row has stopped holding, and the new one has taken over its work.
func (t *Tracker) predecessor(next triage.Finding, row *rules.Row, matches []rules.Match, facts *observe.Facts) *finding {
	for _, f := range t.open {
		holds := slices.ContainsFunc(matches, func(m rules.Match) bool { return m.Row.SameTrouble(f.row) })
		if !holds && f.passesTo(next, row, facts) {
			return f
		}
	}
	return nil
}

func (f *finding) passesTo(next triage.Finding, row *rules.Row, facts *observe.Facts) bool {
	switch {
	case rank(row) > rank(f.row): // the cache has recovered and the strain goes on, or the strain has ended and the load goes on
		outlasts := next.Kind == triage.Database && f.Kind.BlamesCache() || next.Kind == triage.Load && f.Kind == triage.Database
		return outlasts && facts.Clock > f.lapses
	case f.Kind == triage.Load && next.Kind == triage.Database:
		return !f.Until.Before(facts.Recent.Newest().Began().Add(-time.Second))
	case f.Kind == triage.Load: // a job that was at work well before is another trouble
		return f.Since.After(next.Since.Add(-rules.Hold/2)) || facts.Reads.Crept
	}
	return f.Kind == triage.Database || f.Kind == triage.Breakdown
}

func (t *Tracker) renew(m rules.Match, r rules.Result, facts *observe.Facts, p *profile.Profile) {
	// Load that had ended, and begins anew, is another job's.
	t.open = slices.DeleteFunc(t.open, func(f *finding) bool {
		return f.Kind == triage.Load && f.row == m.Row && facts.Onset().After(f.Until) && facts.At.Sub(f.Until) > 2*facts.Recent.Newest().Span
	})
	var old *finding
	var earlier *triage.Finding
	if at := slices.IndexFunc(t.open, func(f *finding) bool { return f.row.SameTrouble(m.Row) }); at >= 0 {
		old, earlier = t.open[at], &t.open[at].Finding
	}
	f := t.Attributor.Describe(m, facts, p, earlier)
	if old == nil {
		old = t.predecessor(f, m.Row, r.Matches, facts)
	}
	if old == nil {
		old = t.begin(f, facts)
	}
	if earlier == nil {
		old.opened = facts.Clock
	}
	f.ID, f.Since, f.Earlier, f.Until = old.ID, old.Since, old.Earlier, facts.At
	if f.Kind != triage.ExpiryWave {
		f.Ledger = r.Ledger
	}
	if f.Earlier {
		f.Summary = triage.M("finding.earlier", triage.Sub(f.Summary))
	}
	hold := max(rules.Hold, min(3*facts.Recent.Newest().Span/2, time.Minute))
	if len(f.Keys) > 0 {
		hold = max(hold, min(t.Attributor.Period(f.Keys[0]), longestSeriesHold))
	}
	old.Finding, old.row, old.lapses = f, m.Row, facts.Clock+hold
	if m.Harms {
		old.eases = old.lapses + time.Nanosecond
	}
}

func (t *Tracker) begin(f triage.Finding, facts *observe.Facts) *finding {
	t.opened++
	f.ID = fmt.Sprintf("%s-%s-%d", f.Kind, f.Since.UTC().Format("20060102T150405Z"), t.opened)
	// The first poll has no rates, so what shows from the second on was there before.
	if launch := facts.Recent[0]; launch.Clock == 0 && f.Kind != triage.ExpiryWave {
		f.Earlier = f.Earlier || !f.Since.After(launch.At)
	}
	same := func(old triage.Finding) bool {
		return old.Kind == f.Kind || f.Kind == triage.Database && old.Kind == triage.Breakdown
	}
	if i := slices.IndexFunc(t.Inherited, same); i >= 0 {
		f.ID, f.Since, f.Earlier = t.Inherited[i].ID, t.Inherited[i].Since, t.Inherited[i].Earlier
		t.Inherited = slices.Delete(t.Inherited, i, i+1)
	}
	t.open = append(t.open, &finding{Finding: f})
	return t.open[len(t.open)-1]
}

// Calm reports whether the poll may teach what is usual.
func (t *Tracker) Calm() bool {
	fault := func(kind triage.Kind) bool { return kind != triage.ExpiryWave }
	return !slices.ContainsFunc(t.open, func(f *finding) bool { return fault(f.Kind) }) &&
		!slices.ContainsFunc(t.Inherited, func(f triage.Finding) bool { return fault(f.Kind) })
}

// LoneLoad returns how long a load finding has been open, if it does no harm and nothing graver is open.
func (t *Tracker) LoneLoad(clock time.Duration) (lasted time.Duration) {
	for _, f := range t.open {
		switch {
		case f.Kind == triage.Load && !f.HasImpact:
			lasted = clock - f.opened
		case f.Kind != triage.ExpiryWave:
			return 0
		}
	}
	return lasted
}

// Close ends every finding. Ids go on counting.
func (t *Tracker) Close() { t.open, t.Inherited = nil, nil }

// gravestFirst is also the order from the account that explains most to the one that explains least.
var gravestFirst = []triage.Account{
	triage.AccountRefill, triage.AccountDuplicate, triage.AccountAbsent, triage.AccountSlow, triage.AccountCold, triage.AccountUncached, "",
}

func rank(row *rules.Row) int { return slices.Index(gravestFirst, row.Account) }

// Findings lists the incidents first, and the gravest of each first, in an order that holds still while they last.
func (t *Tracker) Findings() (list []triage.Finding) {
	place := func(f *finding) int {
		if f.HasImpact {
			return rank(f.row)
		}
		return len(gravestFirst) + rank(f.row)
	}
	sorted := slices.SortedStableFunc(slices.Values(t.open), func(a, b *finding) int { return cmp.Compare(place(a), place(b)) })
	for _, f := range sorted {
		list = append(list, f.Finding)
	}
	return list
}
