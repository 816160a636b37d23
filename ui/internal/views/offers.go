package views

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// cureLines groups the cures that can work by when they help, best first. It is helpless if none can ease the load now.
func cureLines(s *pane.Scene, f *triage.Finding, w int) (rows []grid.Line, helpless bool) {
	if s.Curer == nil {
		return nil, false
	}
	offers := slices.DeleteFunc(slices.Clone(s.Curer.Offers(*f)), func(o triage.Offer) bool { return !o.Unavailable.Empty() })
	helpless = f.HasImpact
	var groups []grid.Line
	for i, best := range offers {
		when := best.Helps
		if slices.ContainsFunc(offers[:i], func(o triage.Offer) bool { return o.Helps == when }) {
			continue
		}
		var keys []grid.Line
		for _, o := range offers {
			if o.Helps != when {
				continue
			}
			keys = append(keys, pane.Hint(o.Key, s.Msg(o.Label)))
			if o.Helps.Now() {
				helpless = false
			}
		}
		keys[0] = grid.Concat(grid.Muted(s.Msg(pane.WhenItHelps(when))+": "), keys[0])
		groups = append(groups, grid.Flow(keys, w, 2)...)
	}
	return grid.Flow(groups, w, 3), helpless
}

// whyHelpless does not tell a viewer without accounts that there is no cure.
func whyHelpless(s *pane.Scene, f *triage.Finding) string {
	if slices.ContainsFunc(s.Curer.Offers(*f), func(o triage.Offer) bool { return o.NeedsAccounts && o.Helps.Now() }) {
		return s.T("team.to-cure")
	}
	return s.T("screen.helpless")
}

// offerList gives each cure's key, what it does, when it helps, and why it would refuse.
func offerList(s *pane.Scene, offers []triage.Offer, w int) []grid.Line {
	width := 0
	for _, o := range offers {
		width = max(width, pane.Hint(o.Key, s.Msg(o.Label)).Width()+2)
	}
	var rows []grid.Line
	if slices.ContainsFunc(offers, func(o triage.Offer) bool { return o.NeedsAccounts }) {
		rows = grid.Styled(themes.Caution, s.T("team.to-cure")).Wrap(w)
	}
	for _, o := range offers {
		if o.NeedsAccounts {
			o.Unavailable = triage.Msg{} // said once, above
		}
		var when grid.Line
		if helps := s.Msg(pane.WhenItHelps(o.Helps)); helps != "" && o.Action != triage.Undo {
			when = grid.Muted("(" + helps + ")")
		}
		label, does := pane.Hint(o.Key, s.Msg(o.Label)), grid.Join(grid.Space(1), grid.Plain(s.Msg(o.Help)), when, grid.Styled(themes.Caution, s.Msg(o.Unavailable)))
		if width > w/2 {
			rows = append(append(rows, label), grid.Hang(grid.Space(4), does, w)...)
		} else {
			rows = append(rows, grid.Hang(label.Pad(width), does, w)...)
		}
	}
	return rows
}
