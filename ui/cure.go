package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/dialog"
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
	if m.paused != nil {
		m.refuse(triage.M("screen.cure.paused"))
		return nil
	}
	offer, finding := m.findingFor(actions[at])
	if !offer.Unavailable.Empty() {
		m.refuse(offer.Unavailable)
		return nil
	}
	var ask tea.Cmd
	m.dialog, ask = dialog.NewPlan(m.ctx, m.dialogHost(), m.Curer, offer, finding)
	return ask
}

// findingFor picks the finding for a cure: the selected one if the cure fits it, else another that it fits, else none.
// A past finding counts only if the operator chose it or no finding is open. Advice on show comes before them all.
func (m *model) findingFor(general triage.Offer) (triage.Offer, *triage.Finding) {
	for _, f := range m.advisedFindings() {
		for _, offer := range m.Curer.Offers(f) {
			if offer.Action == general.Action && offer.Unavailable.Empty() {
				return offer, &f
			}
		}
	}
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
	// A cure for keys that the operator chose unasked still starts from the key on the screen.
	takesKeys := general.Action == triage.Warm || general.Action == triage.Hold || general.Action == triage.Kill
	if takesKeys && len(candidates) > 0 && len(candidates[0].Keys) > 0 {
		return general, &candidates[0]
	}
	return general, nil
}

// progress follows the latest cure, and keeps its outcome on the screen for a while.
type progress struct {
	run       triage.Run
	changed   time.Time // when its outcome last changed
	ticking   bool
	elsewhere bool // another process applies it
}

type progressTick struct{}

// working reports whether this process is applying a cure.
func (p *progress) working() bool { return p.run.Outcome == triage.Applying && !p.elsewhere }

// onShow returns the run while it is at work or being measured, and for OutcomeStays after; else nil.
func (p *progress) onShow(now time.Time) *triage.Run {
	if p.run.ID == "" || p.run.Outcome.Final() && now.Sub(p.changed) > triage.OutcomeStays {
		return nil
	}
	return &p.run
}

// followCure reads the latest run, and redraws four times a second during a run's first minute.
func (m *model) followCure() tea.Cmd {
	if m.Curer == nil {
		return nil
	}
	latest, elsewhere, ok := runToShow(m.Curer.Runs(), m.live.Team.Runs, m.now())
	if !ok {
		m.progress = progress{} // someone else's has gone with its collector
		return nil
	}
	p := &m.progress
	if latest.ID != p.run.ID || latest.Outcome != p.run.Outcome {
		p.changed = m.now()
	}
	p.run, p.elsewhere = latest, elsewhere
	if !p.working() || p.ticking || m.now().Sub(p.changed) > time.Minute {
		return nil
	}
	p.ticking = true
	return m.after(250*time.Millisecond, progressTick{})
}

// runToShow picks among this process's runs and the team's: the latest, unless that would hide one that is still at work.
func runToShow(own, team []triage.Run, now time.Time) (run triage.Run, elsewhere, ok bool) {
	isOwn := func(r triage.Run) bool {
		return slices.ContainsFunc(own, func(o triage.Run) bool { return o.ID == r.ID })
	}
	applying := func(r triage.Run) bool { return r.Outcome == triage.Applying }
	runs := append(slices.DeleteFunc(slices.Clone(team), isOwn), own...)
	if len(runs) == 0 {
		return run, false, false
	}
	slices.SortStableFunc(runs, func(a, b triage.Run) int { return a.Began.Compare(b.Began) })
	run = runs[len(runs)-1]
	if at := slices.IndexFunc(runs, applying); at >= 0 && now.Sub(run.Began) > triage.OutcomeStays {
		run = runs[at] // a long one, which the operator must still be able to see and stop
	}
	if at := slices.IndexFunc(own, applying); at >= 0 && !isOwn(run) {
		run = own[at] // never hidden by someone else's
	}
	return run, !isOwn(run), true
}
