package pane

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// TwoColumns is the width from which panes stand side by side.
const TwoColumns = 150

// Section is a pane of a page: its rows at a width, or none if it has nothing to say.
type Section func(s *Scene, w int) []grid.Line

// Page is the usual layout of a view: sections, which scroll, and charts in the room they leave.
type Page struct {
	Head               func(s *Scene, b grid.Box) (rows int) // draws at the top of b what does not scroll; may be nil
	Above, Left, Right []Section                             // on a narrow screen, one under the other
	Narrow             []Section                             // if set, Left and Right in the order for a narrow screen
	Charts             []triage.Metric                       // none, or three
}

// Draw serves as a View's Draw.
func (p Page) Draw(s *Scene, b grid.Box, scroll *Scroller) {
	if b.H >= 16 {
		b.Top(1)
	}
	if p.Head != nil {
		b.Top(p.Head(s, b))
		b.Top(1)
	}
	rows := s.Stack(slices.Concat(p.Above, []Section{p.columns}), b.W)
	// In steps, so that the charts do not change size with each row that comes and goes.
	if room := min((b.H-len(rows)-1)/6*6, b.H/2, 24); room >= 6 && len(p.Charts) > 0 && b.W >= 60 {
		across := ChartsAcross(b.W)
		s.Charts(b.Bottom(room), p.Charts[:across], across)
	}
	scroll.Draw(s, b, rows)
}

func (p Page) columns(s *Scene, w int) []grid.Line {
	if half := (w - 4) / 2; w >= TwoColumns {
		return grid.Beside(s.Stack(p.Left, half), s.Stack(p.Right, half), half, 4, s.Glyphs.Cut)
	}
	if p.Narrow != nil {
		return s.Stack(p.Narrow, w)
	}
	return s.Stack(slices.Concat(p.Left, p.Right), w)
}

// Stack puts the sections that have something to say one under the other.
func (s *Scene) Stack(sections []Section, w int) []grid.Line {
	var rows []grid.Line
	for _, draw := range sections {
		if more := draw(s, w); len(more) > 0 {
			if len(rows) > 0 {
				rows = append(rows, nil)
			}
			rows = append(rows, more...)
		}
	}
	return rows
}
