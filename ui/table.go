package ui

// column describes one column of a table. When room runs out, the last columns go first.
type column struct {
	title string
	right bool // aligned to the right, as figures are
	gives bool // cut short before any column is dropped
}

func figures(title string) column { return column{title: title, right: true} }

func (s *scene) table(w int, columns []column, rows [][]line) []line {
	const least = 24
	space := 2
	head := make([]line, len(columns))
	widths := make([]int, len(columns))
	for i, c := range columns {
		head[i] = muted(c.title)
	}
	rows = append([][]line{head}, rows...)
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.width())
		}
	}
	over := func(shrunk bool) int {
		total := -space
		for i, width := range widths {
			if shrunk && columns[i].gives {
				width = min(width, max(least, w*2/5))
			}
			total += width + space
		}
		return total - w
	}
	for len(widths) > 2 && over(true) > 0 {
		widths = widths[:len(widths)-1]
	}
	for i := range widths {
		if columns[i].gives {
			widths[i] = max(widths[i]-max(over(false), 0), min(widths[i], 8))
		}
	}

	// Spare room steadies the columns while names come and go, and then spaces them out.
	for i := range widths {
		if columns[i].gives {
			widths[i] = max(widths[i], min(widths[i]-over(false), least))
		}
	}
	space = clamp(space-over(false)/len(widths), space, 4)

	lines := make([]line, len(rows))
	for y, row := range rows {
		for i, cell := range row[:min(len(row), len(widths))] {
			cell = cell.cut(widths[i], s.g.Cut)
			if i > 0 {
				lines[y] = append(lines[y], gap(space)...)
			}
			switch padding := gap(widths[i] - cell.width()); {
			case columns[i].right:
				lines[y] = append(append(lines[y], padding...), cell...)
			case i == len(widths)-1:
				lines[y] = append(lines[y], cell...)
			default:
				lines[y] = append(append(lines[y], cell...), padding...)
			}
		}
	}
	return lines
}
