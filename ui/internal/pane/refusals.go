package pane

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// refusals has a row for each Redis that refuses writes. Such a node is up, so nothing else marks it.
func (s *Scene) refusals(w int) (rows []grid.Line) {
	for i := range s.sample.Nodes {
		if n := &s.sample.Nodes[i]; len(n.Refusals) > 0 {
			rows = append(rows, s.refusal(n).Cut(w, s.Glyphs.Cut))
		}
	}
	return rows
}

// refusalNote is the overview's row for the first of them.
func (s *Scene) refusalNote(w int) []grid.Line {
	i := slices.IndexFunc(s.sample.Nodes, func(n triage.Node) bool { return len(n.Refusals) > 0 })
	if i < 0 {
		return nil
	}
	key := Hint("5", s.T("screen.tab.nodes"))
	return []grid.Line{grid.Join(grid.Space(2), s.refusal(&s.sample.Nodes[i]).Cut(w-key.Width()-2, s.Glyphs.Cut), key)}
}

func (s *Scene) refusal(n *triage.Node) grid.Line {
	var errors []grid.Line
	for _, e := range n.Refusals {
		errors = append(errors, grid.Concat(grid.Strong(s.Words(e.Error)), grid.Plain(" "+text.Rate(e.Rate))))
	}
	return grid.Concat(grid.Styled(themes.Caution, s.Glyphs.Alarm+" "), grid.Plain(s.T("screen.refuses", triage.Name(n.Addr))+" "), grid.Join(grid.Plain(", "), errors...))
}
