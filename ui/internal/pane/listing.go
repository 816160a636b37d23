package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// caption is the words around a table.
type caption struct {
	title, remark string
	evidence      triage.Evidence // what the rows come from, if it can be missing
	ifEmpty       string
}

// listing is a heading over a table, or over the reason why the table is empty. If the
// evidence is missing now, it says so, and what was seen earlier loses its colour.
func (s *Scene) listing(w int, c caption, columns []grid.Column, rows [][]grid.Line) []grid.Line {
	out := []grid.Line{s.heading(c.title, c.remark, w)}
	g, lacking := s.gapIn(c.evidence)
	if lacking {
		out = append(out, s.gapLines(g, w)...)
	}
	lost := lacking && !g.Partial
	if len(rows) == 0 {
		if !lost {
			out = append(out, grid.Muted(c.ifEmpty).Wrap(w)...)
		}
		return out
	}
	for i := range columns {
		if columns[i].Shrinks {
			columns[i].Abridge = s.Abridge
		}
	}
	for _, l := range grid.Table(w, columns, rows, s.Glyphs.Cut) {
		if lost {
			l = l.As(themes.Muted)
		}
		out = append(out, l)
	}
	return out
}
