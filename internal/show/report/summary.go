package report

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

// maxSummedCures is how many cures the summary names, the latest ones.
const maxSummedCures = 3

// summary is the three lines that open a report: what happened, what it cost, and what was done.
func (r *Report) summary() []triage.Msg {
	var worst *export.Episode
	for _, ep := range r.episodes.List {
		if worst == nil || graver(ep, worst) {
			worst = ep
		}
	}
	return []triage.Msg{r.whatHappened(worst), r.whatItCost(worst), r.whatWasDone()}
}

// graver prefers an incident, then a fault to a wave that is only coming, then the longer one.
func graver(ep, than *export.Episode) bool {
	a, b := &ep.Worst, &than.Worst
	switch {
	case a.HasImpact != b.HasImpact:
		return a.HasImpact
	case (a.Kind == triage.ExpiryWave) != (b.Kind == triage.ExpiryWave):
		return b.Kind == triage.ExpiryWave
	}
	return ep.To.Sub(ep.From) > than.To.Sub(than.From)
}

func (r *Report) whatHappened(worst *export.Episode) triage.Msg {
	if blind := r.times[triage.Blind]; worst == nil && blind > 0 {
		return triage.M("report.summary.blind", triage.Duration(blind))
	}
	if worst == nil {
		return triage.M("report.no-findings")
	}
	f := worst.Worst
	what := f.Title()
	if len(f.Keys) > 0 {
		what = triage.M("report.summary.on", triage.Sub(what), triage.Key(f.Keys[0]))
	} else if len(f.Families) > 0 {
		what = triage.M("report.summary.on", triage.Sub(what), triage.Pattern(f.Families[0]))
	}
	lasted := triage.Duration(worst.To.Sub(worst.From))
	if worst.StillOpen {
		lasted = triage.Sub(triage.M("report.still-open", lasted))
	}
	story := triage.Sub(triage.M("report.summary.finding", triage.Sub(what), triage.Name(r.stamp(worst.From)), lasted))
	severity := triage.Sub(triage.Term(f.Severity()))
	if all := len(r.episodes.List) + r.episodes.Dropped; all > 1 {
		return triage.M("report.summary.several", triage.Count(all), severity, story)
	}
	return triage.M("report.summary.one", severity, story)
}

func (r *Report) whatItCost(worst *export.Episode) triage.Msg {
	sentence, extremes, usual := triage.Phrase("report.summary.period"), r.plot.overall(), triage.Metrics{}
	if worst != nil && worst.Worst.Kind != triage.ExpiryWave {
		sentence, extremes, usual = "report.summary.impact", worst.Extremes, worst.Usual
	}
	figures := triage.Arg{Kind: triage.ArgList}
	for _, m := range []triage.Metric{triage.DBReads, triage.HitRate} {
		title, value := triage.Sub(export.Titles[m]), extremes[slices.Index(export.Headline[:], m)].Worst(m)
		switch {
		case value.OK && usual[m].OK:
			figures.List = append(figures.List, triage.Sub(triage.M("report.summary.against", title, triage.Measure(m, value.V), triage.Measure(m, usual[m].V))))
		case value.OK:
			figures.List = append(figures.List, triage.Sub(triage.M("report.summary.figure", title, triage.Measure(m, value.V))))
		}
	}
	if len(figures.List) == 0 {
		return triage.M("report.summary.unmeasured")
	}
	return triage.M(sentence, figures)
}

func (r *Report) whatWasDone() triage.Msg {
	state := triage.Sub(triage.Term(r.lastState))
	applied := slices.DeleteFunc(slices.Clone(r.cured), func(c *cureRun) bool { return c.applied == nil })
	if len(applied) == 0 {
		return triage.M("report.summary.uncured", state)
	}
	latest := triage.Arg{Kind: triage.ArgList, List: lists.Map(applied[max(0, len(applied)-maxSummedCures):], func(c *cureRun) triage.Arg {
		e := *c.applied
		e.Text = triage.M("report.summary.cure", triage.Name(e.Label), triage.Name(r.stamp(e.At)))
		return triage.Sub(e.Signed())
	})}
	if len(applied) > maxSummedCures {
		return triage.M("report.summary.cured.many", triage.Count(len(applied)), latest, state)
	}
	return triage.M("report.summary.cured", latest, state)
}
