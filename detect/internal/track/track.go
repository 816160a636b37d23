// Package track keeps findings open, under one id each, until their signs have been gone for a while.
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
const longestSeriesHold = 7500 * time.Millisecond

// Tracker holds one finding of each kind at most. The zero value has none.
type Tracker struct {
	Attributor attribute.Attributor
	// Inherited were open in the history when the watching began, and have not been found again.
	Inherited []triage.Finding

	open   []*finding
	opened int
}

type finding struct {
	triage.Finding
	match          rules.Match
	opened, lapses time.Duration // by the clock
}

// Matches returns the last match of each open finding.
func (t *Tracker) Matches() (list []rules.Match) {
	for _, f := range t.open {
		list = append(list, f.match)
	}
	return list
}

func (t *Tracker) get(kind triage.Kind) *finding {
	if i := slices.IndexFunc(t.open, func(f *finding) bool { return f.Kind == kind }); i >= 0 {
		return t.open[i]
	}
	return nil
}

// Update opens or renews a finding for each match, and closes those that have lapsed.
func (t *Tracker) Update(matches []rules.Match, facts *observe.Facts, p *profile.Profile) {
	for _, m := range matches {
		t.renew(m, facts, p)
	}
	t.open = slices.DeleteFunc(t.open, func(f *finding) bool {
		return facts.Clock > f.lapses || f.Wave != nil && !f.Wave.From.After(facts.At) || f.Until.Before(facts.At) && t.isSuperseded(f, matches)
	})
	for _, f := range t.open {
		if f.Until.Before(facts.At) {
			t.Attributor.Revise(&f.Finding, facts, p)
		}
	}
	if facts.Clock > profile.LaunchSpan {
		t.Inherited = nil
	}
}

// isSuperseded reports whether a finding of what nothing explained has since been explained.
func (t *Tracker) isSuperseded(f *finding, matches []rules.Match) bool {
	cacheFault := slices.ContainsFunc(matches, func(m rules.Match) bool {
		return m.Row.Kind == triage.Avalanche || m.Row.Kind == triage.Breakdown || m.Row.Kind == triage.Penetration && f.Kind == triage.Load
	})
	return cacheFault && (f.Kind == triage.Load || f.Kind == triage.Database)
}

func (t *Tracker) renew(m rules.Match, facts *observe.Facts, p *profile.Profile) {
	old := t.get(m.Row.Kind)
	var earlier *triage.Finding
	if old != nil {
		earlier = &old.Finding
	}
	f := t.Attributor.Describe(m, facts, p, earlier)
	if old == nil {
		old = t.begin(f, facts, p)
	}
	f.ID, f.Since, f.Earlier, f.Until, f.HasImpact = old.ID, old.Since, old.Earlier, facts.At, f.HasImpact || old.HasImpact
	if confidences := []triage.Confidence{triage.Low, triage.Medium, triage.High}; slices.Index(confidences, old.Confidence) > slices.Index(confidences, f.Confidence) {
		f.Confidence = old.Confidence
	}
	if f.Earlier {
		f.Summary = triage.M("finding.earlier", triage.Sub(f.Summary))
	}
	hold := m.Row.Hold
	if len(f.Keys) > 0 {
		hold = max(hold, min(t.Attributor.Period(f.Keys[0]), longestSeriesHold))
	}
	old.Finding, old.match, old.lapses = f, m, facts.Clock+max(hold, min(3*facts.Recent.Newest().Span/2, time.Minute))
}

func (t *Tracker) begin(f triage.Finding, facts *observe.Facts, p *profile.Profile) *finding {
	t.opened++
	f.ID = fmt.Sprintf("%s-%s-%d", f.Kind, f.Since.UTC().Format("20060102T150405Z"), t.opened)
	// The first poll has no rates, so what shows from the second on was there before.
	if launch := facts.Recent[0]; launch.Clock == 0 && facts.Clock <= profile.LaunchSpan && f.Kind != triage.ExpiryWave {
		f.Earlier = f.Earlier || !f.Since.After(launch.At) || p.Guessed && len(t.open) == 0
	}
	if i := slices.IndexFunc(t.Inherited, func(old triage.Finding) bool { return old.Kind == f.Kind }); i >= 0 {
		f.ID, f.Since, f.Earlier = t.Inherited[i].ID, t.Inherited[i].Since, t.Inherited[i].Earlier
		t.Inherited = slices.Delete(t.Inherited, i, i+1)
	}
	t.open = append(t.open, &finding{Finding: f, opened: facts.Clock})
	return t.open[len(t.open)-1]
}

// Calm reports whether the poll may teach what is usual.
func (t *Tracker) Calm() bool {
	fault := func(kind triage.Kind) bool { return kind != triage.ExpiryWave }
	return !slices.ContainsFunc(t.open, func(f *finding) bool { return fault(f.Kind) }) &&
		!slices.ContainsFunc(t.Inherited, func(f triage.Finding) bool { return fault(f.Kind) })
}

// LoneLoad returns how long a load finding has been open, if nothing graver is and MySQL is not strained by it.
func (t *Tracker) LoneLoad(clock time.Duration) time.Duration {
	load := t.get(triage.Load)
	if load == nil || slices.ContainsFunc(t.open, func(f *finding) bool { return f != load && f.Kind != triage.ExpiryWave }) {
		return 0
	}
	return clock - load.opened
}

// Close ends every finding. Ids go on counting.
func (t *Tracker) Close() { t.open, t.Inherited = nil, nil }

// Findings lists the gravest first, in an order that holds still while they last.
func (t *Tracker) Findings() (list []triage.Finding) {
	for _, f := range t.open {
		list = append(list, f.Finding)
	}
	kinds := rules.Kinds()
	rank := func(f triage.Finding) int {
		if f.HasImpact {
			return slices.Index(kinds, f.Kind)
		}
		return len(kinds) + slices.Index(kinds, f.Kind)
	}
	slices.SortStableFunc(list, func(a, b triage.Finding) int { return cmp.Compare(rank(a), rank(b)) })
	return list
}
