package audit

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/outage"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// shownFamilies is how many families the estimate names.
	shownFamilies = 5
	// The peak of less than tellingSpan is only the present load, which every working cache would exceed.
	tellingSpan = time.Hour
)

// estimate is nil if there is nothing to estimate from.
func (s *seen) estimate(env Env) *outage.Estimate {
	e, ok := outage.Of(env.History, s.frame.Sample.At, triage.Detail{Survey: s.survey, Hot: s.hot, Patterns: s.families})
	if !ok {
		return nil
	}
	e.Peak = outage.Peak{Reads: max(e.Peak.Reads, env.EarlierPeak.Reads), Span: max(e.Peak.Span, env.EarlierPeak.Span)}
	return &e
}

// withoutCache never fails: that MySQL has not been seen to serve so much does not show that it cannot.
func (a *auditor) withoutCache(e *outage.Estimate) []Line {
	for _, source := range []triage.Source{triage.Redis, triage.MySQL} {
		if len(a.seen.up(source)) == 0 {
			return without(source)
		}
	}
	if e == nil {
		return []Line{unknown("", triage.M("no-cache.idle"), triage.M("no-cache.idle.fix"))}
	}
	text := triage.M("no-cache.audit", triage.Sub(e.Summary()), triage.Sub(e.Caveat()))
	if len(e.Families) > 1 {
		costliest := triage.Arg{Kind: triage.ArgList}
		for _, f := range e.Families[:min(len(e.Families), shownFamilies)] {
			costliest.List = append(costliest.List, triage.Sub(triage.M("no-cache.family", triage.Pattern(f.Pattern), triage.About(f.Extra))))
		}
		text = triage.M("no-cache.families", triage.Sub(text), costliest)
	}
	switch {
	case e.WithinPeak():
		return []Line{pass("", text)}
	case e.Peak.Span < tellingSpan:
		return []Line{unknown("", text, triage.M("no-cache.brief.fix"))}
	}
	return []Line{warn("", text, triage.M("no-cache.fix"))}
}
