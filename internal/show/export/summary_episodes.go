package export

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Episode is one finding from its opening to its end.
type Episode struct {
	Worst     triage.Finding // under its settled diagnosis, at its worst
	From, To  time.Time
	StillOpen bool
	Usual     triage.Metrics // when it opened
	Extremes  Extremes

	course triage.Course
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
			e.open = append(e.open, e.episodeOf(found, f.Verdict.Usual))
		}
		ep := e.open[i]
		ep.course.Add(found, f.Sample.At)
		ep.Worst, ep.StillOpen = ep.course.Settled, true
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

// episodeOf goes on with an earlier one if the finding has outlasted a restart of the tool.
func (e *Episodes) episodeOf(found triage.Finding, usual triage.Metrics) *Episode {
	if i := slices.IndexFunc(e.List, func(ep *Episode) bool { return ep.Worst.ID == found.ID }); i >= 0 {
		return e.List[i]
	}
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
	ep := &Episode{Worst: found, Usual: usual}
	e.List = append(e.List, ep)
	return ep
}
