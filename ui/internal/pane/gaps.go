package pane

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// GapIn returns why a kind of evidence is missing, if it is.
func (s *Scene) GapIn(evidence triage.Evidence) (triage.Gap, bool) {
	for _, g := range s.AllGaps() {
		if g.Evidence == evidence {
			return g, true
		}
	}
	return triage.Gap{}, false
}

// AllGaps includes the optional evidence, which the overview leaves out since most servers lack it.
func (s *Scene) AllGaps() []triage.Gap { return slices.Concat(s.Sample.Missing, s.Sample.Optional) }

// GapSign marks evidence that is missing, in whole or in part.
func (s *Scene) GapSign(g triage.Gap) grid.Line {
	role := themes.Caution
	if g.Evidence.Row().Optional {
		role = themes.Muted
	}
	if g.Partial {
		return grid.Styled(role, s.Glyphs.Partly+" ")
	}
	return grid.Styled(role, s.Glyphs.No+" ")
}

// GapLines says what is missing, why, and what would bring it.
func (s *Scene) GapLines(g triage.Gap, w int) []grid.Line {
	words := grid.Join(grid.Muted(s.T("screen.gap.because")), grid.Plain(text.Word(s.Printer, g.Evidence)), grid.Muted(s.Msg(g.Why)))
	return grid.Hang(s.GapSign(g), grid.Join(grid.Muted(s.T("screen.gap.so")), words, grid.Styled(themes.Curve, s.Msg(g.Remedy))), w)
}
