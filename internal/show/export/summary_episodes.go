package export

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Episode is one finding from its opening to its end.
type Episode struct {
	Worst     triage.Finding // as it stood at its worst
	From, To  time.Time
	StillOpen bool
	Usual     triage.Metrics // when it opened
	Extremes  Extremes
}

// Episodes follows findings through frames.
type Episodes struct {
	Limit   int // past it the oldest closed warning is dropped, or else the oldest closed incident
	List    []*Episode
	open    []*Episode
	Dropped int
}

// Add follows the findings of one more frame.
func (e *Episodes) Add(f *triage.Frame, totals *triage.Metrics) {
	e.open = slices.DeleteFunc(e.open, func(ep *Episode) bool {
		ep.StillOpen = slices.ContainsFunc(f.Verdict.Findings, func(found triage.Finding) bool { return found.ID == ep.Worst.ID })
		return !ep.StillOpen
	})
	for _, found := range f.Verdict.Findings {
		i := slices.IndexFunc(e.open, func(ep *Episode) bool { return ep.Worst.ID == found.ID })
		if i < 0 {
			i = len(e.open)
			e.begin(&Episode{Worst: found, StillOpen: true, Usual: f.Verdict.Usual})
		}
		ep := e.open[i]
		if !Milder(found, ep.Worst) {
			ep.Worst = found
		}
		ep.From, ep.To = found.Since, found.Until
		if ep.To.IsZero() {
			ep.To = f.Sample.At
		}
		if ep.From.IsZero() || ep.From.After(ep.To) {
			ep.From = ep.To
		}
		ep.Extremes.Add(totals)
	}
}

func (e *Episodes) begin(ep *Episode) {
	if len(e.List) >= e.Limit {
		drop := slices.IndexFunc(e.List, func(ep *Episode) bool { return !ep.StillOpen && !ep.Worst.HasImpact })
		if drop < 0 {
			drop = slices.IndexFunc(e.List, func(ep *Episode) bool { return !ep.StillOpen })
		}
		if drop >= 0 {
			e.List = slices.Delete(e.List, drop, drop+1)
			e.Dropped++
		}
	}
	e.List, e.open = append(e.List, ep), append(e.open, ep)
}

// Milder compares two findings. The graver is the one with an impact on MySQL, then the one that names more,
// then the one that costs more reads.
func Milder(f, than triage.Finding) bool {
	if f.HasImpact != than.HasImpact {
		return than.HasImpact
	}
	if a, b := named(f), named(than); a != b {
		return a < b
	}
	return f.ExtraReads < than.ExtraReads
}

// named counts the kinds of detail that a finding has.
func named(f triage.Finding) (n int) {
	for _, has := range []int{len(f.Cause), len(f.Variant), len(f.Keys), len(f.Families), len(f.Queries)} {
		n += min(has, 1)
	}
	return n
}
