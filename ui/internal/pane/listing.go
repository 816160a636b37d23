package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Caption is the words around a table.
type Caption struct {
	Title, Remark string
	Evidence      triage.Evidence // what the rows come from, if it can be missing
	IfEmpty       string
}

// Listing is a heading over a table, or over the reason why the table is empty. If the
// evidence is missing now, it says so, and what was seen earlier loses its colour.
func (s *Scene) Listing(w int, c Caption, columns []grid.Column, rows [][]grid.Line) []grid.Line {
	out := []grid.Line{s.Heading(c.Title, c.Remark, w)}
	g, lacking := s.GapIn(c.Evidence)
	if lacking {
		out = append(out, s.GapLines(g, w)...)
	}
	lost := lacking && !g.Partial
	if len(rows) == 0 {
		if !lost {
			out = append(out, grid.Muted(c.IfEmpty).Wrap(w)...)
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
