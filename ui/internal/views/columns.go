package views

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// column is a column of a table of T. Its cell is nil where nothing is known.
type column[T any] struct {
	grid.Column
	cell func(*pane.Scene, T) grid.Line
}

// knownColumns makes a row of each item. It leaves out a column in which nothing is known, unless that is the first.
func knownColumns[T any](s *pane.Scene, items []T, all []column[T]) (columns []grid.Column, rows [][]grid.Line) {
	rows = make([][]grid.Line, len(items))
	for n, c := range all {
		if n > 0 && !slices.ContainsFunc(items, func(item T) bool { return c.cell(s, item).Width() > 0 }) {
			continue
		}
		columns = append(columns, c.Column)
		for i, item := range items {
			rows[i] = append(rows[i], s.OrNone(c.cell(s, item)))
		}
	}
	return columns, rows
}

func keyColumn(s *pane.Scene) grid.Column {
	return grid.Column{Title: s.T("screen.col.key"), Shrinks: true}
}

func familyColumn(s *pane.Scene) grid.Column {
	return grid.Column{Title: s.T("screen.col.family"), Shrinks: true}
}

// figure is empty if the value is not known.
func figure(v triage.Value, spell func(float64) string) grid.Line {
	if !v.OK {
		return nil
	}
	return grid.Plain(spell(v.V))
}

// knownDuration is empty for 0, which stands for a time that was not measured.
func knownDuration(s *pane.Scene, d time.Duration) grid.Line {
	if d <= 0 {
		return nil
	}
	return grid.Plain(s.Duration(d))
}
