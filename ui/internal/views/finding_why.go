package views

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// whyInFull gives the ledger of the selected finding, and its signs: what was seen, and what that points to.
func whyInFull(s *pane.Scene, w int) []grid.Line {
	return reasons(s, w, func(mark, seen, figures, so grid.Line) []grid.Line {
		return grid.Hang(mark, grid.Concat(seen, figures, so), w)
	})
}

// whyInBrief gives each sign one row, and leaves out the parts that do not fit.
func whyInBrief(s *pane.Scene, w int) []grid.Line {
	return reasons(s, w, func(mark, seen, figures, so grid.Line) []grid.Line {
		seen = grid.Concat(mark, seen)
		return []grid.Line{grid.FirstFit(w, grid.Concat(seen, figures, so), grid.Concat(seen, figures), grid.Concat(seen, so), seen).Cut(w, s.Glyphs.Cut)}
	})
}

// headOfWhy is whyInBrief in h rows, the last of which says where the rest is.
func headOfWhy(s *pane.Scene, w, h int) []grid.Line {
	rows := whyInBrief(s, w)
	if len(rows) <= h || h < 2 {
		return rows
	}
	return append(rows[:h-1], pane.Hint("enter", s.T("screen.more", triage.Count(len(rows)-h+1))))
}

func reasons(s *pane.Scene, w int, layOut func(mark, seen, figures, so grid.Line) []grid.Line) []grid.Line {
	f := &s.Subject.Finding
	if len(f.Table) == 0 {
		return nil
	}
	rows := []grid.Line{s.Heading(s.T("screen.finding.why", triage.Sub(triage.Term(f.Kind))), asOf(s), w)}
	rows = append(rows, ledgerRows(s, f.Ledger, w)...)
	for _, c := range text.WithoutRepeats(f.Table) {
		r := text.ReasonOf(c)
		mark, seen := grid.Styled(themes.Good, s.Glyphs.Yes+" "), grid.Plain(s.Msg(r.Seen))
		switch c.Support {
		case triage.Against:
			mark = grid.Styled(themes.Caution, s.Glyphs.No+" ")
		case triage.Unknown:
			mark, seen = grid.Muted(s.Glyphs.Maybe+" "), seen.As(themes.Muted)
		case triage.For:
		}
		rows = append(rows, layOut(mark, seen, grid.Strong(s.BriefMsg(r.Figures)), grid.Muted(s.Msg(r.So)))...)
	}
	return append(rows, suspicionRows(s, f.Suspect, w)...)
}

// ledgerRows puts the accounts under the whole, with their amounts in a column.
func ledgerRows(s *pane.Scene, l *triage.Ledger, w int) (rows []grid.Line) {
	lines, width := text.LedgerLines(l), 0
	for _, line := range lines {
		width = max(width, grid.Plain(s.Msg(line.Amount)).Width())
	}
	for i, line := range lines {
		amount, what := grid.Plain(s.Msg(line.Amount)), grid.Muted(s.Msg(line.What))
		if i == 0 {
			amount, what = grid.Strong(s.Msg(line.Amount)), grid.Plain(s.Msg(line.What))
		}
		rows = append(rows, grid.Concat(grid.Space(2), amount.Pad(width+2), what).Cut(w, s.Glyphs.Cut))
	}
	return rows
}

// suspicionRows says what a finding may really be, and how to find out. The suspect may be nil.
func suspicionRows(s *pane.Scene, suspect *triage.Suspicion, w int) []grid.Line {
	if suspect == nil {
		return nil
	}
	said := grid.Plain(s.Msg(suspect.Why))
	switch settles := text.Settles(suspect); {
	case suspect.SettledBy == triage.EvidenceCommands && s.HasControls && !s.Sample.Sampling && !s.InPast():
		said = grid.Concat(said, grid.Space(1), pane.Hint("L", s.T("suspect.key")))
	case !settles.Empty():
		said = grid.Concat(said, grid.Space(1), grid.Muted(s.Msg(settles)))
	}
	return grid.Hang(grid.Muted(s.Glyphs.Maybe+" "), said, w)
}

// asOf says which moment the selected finding's figures are from, unless it is the one on the charts.
func asOf(s *pane.Scene) string {
	switch until := s.Subject.Finding.Until; {
	case !s.Subject.End.IsZero():
		return s.T("screen.finding.at-worst")
	case !until.IsZero() && until.Before(s.At):
		return s.T("screen.finding.last-seen", triage.Name(s.TimeOfDay(until)))
	default:
		return ""
	}
}
