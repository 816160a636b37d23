package pane

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// gapIn returns why a kind of evidence is missing, if it is.
func (s *Scene) gapIn(evidence triage.Evidence) (triage.Gap, bool) {
	for _, g := range s.allGaps() {
		if g.Evidence == evidence {
			return g, true
		}
	}
	return triage.Gap{}, false
}

// allGaps includes the optional evidence, which the overview leaves out since most servers lack it.
func (s *Scene) allGaps() []triage.Gap { return slices.Concat(s.sample.Missing, s.sample.Optional) }

func (s *Scene) gapSign(g triage.Gap) grid.Line {
	role := themes.Caution
	if slices.Contains(triage.OptionalEvidence(), g.Evidence) {
		role = themes.Muted
	}
	if g.Partial {
		return grid.Styled(role, s.Glyphs.Partly+" ")
	}
	return grid.Styled(role, s.Glyphs.No+" ")
}

func (s *Scene) gapLines(g triage.Gap, w int) []grid.Line {
	words := grid.Join(grid.Muted(s.T("screen.gap.because")), grid.Plain(text.Word(s.Printer, g.Evidence)), grid.Muted(s.Msg(g.Why)))
	return grid.Hang(s.gapSign(g), grid.Join(grid.Muted(s.T("screen.gap.so")), words, grid.Styled(themes.Curve, s.Msg(g.Remedy))), w)
}
