package report

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

// cureRun is one cure and what came of it. Either event is nil if it is not in the period, or never came.
type cureRun struct {
	applied, proved *triage.Event
	episode         *export.Episode // nil if it was for none of those listed
}

func (c *cureRun) events() []*triage.Event {
	return slices.DeleteFunc([]*triage.Event{c.applied, c.proved}, func(e *triage.Event) bool { return e == nil })
}

func (c *cureRun) first() *triage.Event { return c.events()[0] }

// cureRuns pairs each cure with its proof, in the order of time.
func (r *Report) cureRuns() (runs []*cureRun) {
	for i := range r.events {
		e := &r.events[i]
		awaiting := slices.IndexFunc(runs, func(c *cureRun) bool {
			return c.proved == nil && c.applied.Label == e.Label && c.applied.By == e.By && (e.Finding == "" || c.applied.Finding == e.Finding)
		})
		switch {
		case e.Kind == triage.Cured:
			runs = append(runs, &cureRun{applied: e, episode: r.episodeOf(e)})
		case e.Kind == triage.Proved && awaiting >= 0:
			runs[awaiting].proved = e
		case e.Kind == triage.Proved:
			runs = append(runs, &cureRun{proved: e, episode: r.episodeOf(e)})
		}
	}
	return runs
}

// episodeOf finds the one finding that a cure was applied to. A cure from a script, or from a second watcher,
// has no id or another: it goes to a finding that was open then, and first to one that offered it.
func (r *Report) episodeOf(e *triage.Event) *export.Episode {
	var likeliest *export.Episode
	offers := func(ep *export.Episode) bool { return slices.Contains(ep.Worst.Actions, triage.Action(e.Label)) }
	for _, ep := range r.episodes.List {
		switch {
		case ep.Worst.ID == e.Finding:
			return ep
		case e.At.Before(ep.From) || e.At.After(ep.To):
		case likeliest == nil, offers(ep) && !offers(likeliest), offers(ep) == offers(likeliest) && graver(ep, likeliest):
			likeliest = ep
		}
	}
	return likeliest
}

func (w writer) curesOf(ep *export.Episode) (items []string) {
	for _, c := range w.cured {
		if c.episode == ep {
			items = append(items, lists.Map(c.events(), func(e *triage.Event) string { return w.stamp(e.At) + " " + w.msg(e.Signed()) })...)
		}
	}
	if len(items) == 0 && len(ep.Worst.Actions) > 0 {
		return []string{w.t("report.uncured", triage.List(triage.Name, lists.Map(ep.Worst.Actions, func(a triage.Action) string { return string(a) })))}
	}
	return items
}

func (w writer) cures() {
	var rows [][]string
	for _, c := range w.cured {
		for _, e := range c.events() {
			rows = append(rows, []string{w.stamp(e.At), w.p.Words(e.Label), w.p.Words(e.By), w.msg(e.Text)})
		}
	}
	if len(rows) > 0 {
		w.page.heading(2, "", w.t("report.all-cures"))
		w.page.table([]string{w.t("report.time"), w.t("report.cure"), w.t("report.by"), w.t("report.what")}, rows)
	}
}
