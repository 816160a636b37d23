package ui

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

// subjects are the findings that Tab moves between: those open, then the past ones, newest first.
func (m *model) subjects() []triage.Episode {
	s := m.shown()
	var all []triage.Episode
	for _, f := range s.Frame.Verdict.Findings {
		all = append(all, triage.Episode{Finding: f})
	}
	for _, e := range slices.Backward(s.Past) {
		if !e.Acknowledged || m.view == views.Events || m.view == views.Finding && e.Finding.ID == m.selected {
			all = append(all, e)
		}
	}
	return all
}

// subject is the selected finding; its End is zero while it is open.
func (m *model) subject() (e triage.Episode, ok bool) {
	all := m.subjects()
	if len(all) == 0 {
		return e, false
	}
	return all[max(0, slices.IndexFunc(all, func(e triage.Episode) bool { return e.Finding.ID == m.selected }))], true
}

func (m *model) selectNext(by int) {
	if m.view == views.Advice {
		m.selectNextItem(by)
		return
	}
	all := m.subjects()
	if len(all) == 0 {
		return
	}
	at := max(0, slices.IndexFunc(all, func(e triage.Episode) bool { return e.Finding.ID == m.selected }))
	m.selected = all[(at+by+len(all))%len(all)].Finding.ID
	if m.view == views.Finding {
		m.scroll = pane.Scroller{}
	}
}

// leaveThePastFor selects a new incident in place of a finding that has ended, so that a cure's key cannot go to the old one.
func (m *model) leaveThePastFor(next []triage.Finding) {
	if e, ok := m.subject(); ok && !e.End.IsZero() && m.paused == nil && m.view != views.Events {
		if i := slices.IndexFunc(next, m.isNewIncident); i >= 0 {
			m.selected = next[i].ID
			m.open(m.view)
		}
	}
}
