package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// cureKey opens the plan of the cure on this key, if there is one.
func (m *model) cureKey(key string) tea.Cmd {
	if m.Curer == nil {
		return nil
	}
	actions := m.Curer.Actions()
	at := slices.IndexFunc(actions, func(o triage.Offer) bool { return o.Key == key })
	if at < 0 {
		return nil
	}
	if m.held != nil {
		m.refuse(triage.M("screen.cure.paused"))
		return nil
	}
	offer, finding := m.aim(actions[at])
	if !offer.Unavailable.Empty() {
		m.refuse(offer.Unavailable)
		return nil
	}
	d := &planDialog{label: offer.Label, request: triage.Request{Action: offer.Action, Finding: finding}}
	m.dialog = d
	return d.ask(m)
}

// aim picks the finding for a cure: the selected one if the cure fits it, else another that it fits, else none.
// A past finding counts only if the operator chose it or no finding is open.
func (m *model) aim(general triage.Offer) (triage.Offer, *triage.Finding) {
	candidates := m.live.Frame.Verdict.Findings
	if e, ok := m.subject(); ok {
		candidates = append([]triage.Finding{e.Finding}, candidates...)
	}
	for _, f := range candidates {
		for _, offer := range m.Curer.Offers(f) {
			if offer.Action == general.Action {
				return offer, &f
			}
		}
	}
	return general, nil
}

// progress follows the latest cure, and keeps its outcome on the screen for a while.
type progress struct {
	run     triage.Run
	changed time.Time // when its outcome last did
	ticking bool
}

type progressTick struct{}

const outcomeStays = 90 * time.Second

func (p *progress) working() bool { return p.run.Outcome == triage.Applying }

func (m *model) followCure() tea.Cmd {
	if m.Curer == nil {
		return nil
	}
	runs := m.Curer.Runs()
	if len(runs) == 0 {
		return nil
	}
	latest := runs[len(runs)-1]
	if at := slices.IndexFunc(runs, func(r triage.Run) bool { return r.Outcome == triage.Applying }); at >= 0 && m.now().Sub(latest.Began) > outcomeStays {
		latest = runs[at] // a long one, which the operator must still be able to see and stop
	}
	p := &m.progress
	if latest.ID != p.run.ID || latest.Outcome != p.run.Outcome {
		p.changed = m.now()
	}
	if p.run = latest; !p.working() || p.ticking || m.now().Sub(p.changed) > time.Minute {
		return nil
	}
	p.ticking = true
	return m.after(250*time.Millisecond, progressTick{})
}

func (p *progress) lines(s *scene, w int) []line {
	run := &p.run
	if run.ID == "" || !p.working() && run.Outcome != triage.Measuring && s.now.Sub(p.changed) > outcomeStays {
		return nil
	}
	sign, role := s.g.Maybe, themes.Caution
	switch run.Outcome {
	case triage.Applying, triage.Measuring:
		sign, role = s.g.Cure, themes.Accent
	case triage.Worked:
		sign, role = s.g.Yes, themes.Good
	case triage.NoEffect, triage.Stopped:
		sign = s.g.No
	case triage.Failed:
		sign, role = s.g.No, themes.Critical
	}
	label := in(role, sign+" "+s.p.Words(string(run.Action))+"  ")
	if !p.working() {
		return atMost(hang(label, strong(s.p.Msg(run.Text)), w), 3, s.g.Cut)
	}
	if run.Total > 0 {
		share := float64(run.Done) / float64(run.Total)
		label = cat(label, s.meter(share, w/6, themes.Accent), plain(" "+text.Percent(share)+"  "))
	}
	stop := hint("S", s.p.T("screen.key.stop"))
	return []line{cat(cat(label, plain(s.p.Msg(run.Text))).cut(w-stop.width()-1, s.g.Cut).pad(w-stop.width()), stop)}
}
