package grid

import "strings"

// Beside puts two blocks of rows side by side, the left one cut to w cells.
func Beside(left, right []Line, w, space int, cut string) []Line {
	rows := make([]Line, max(len(left), len(right)))
	copy(rows, left)
	for i, r := range right {
		rows[i] = Concat(rows[i].Cut(w, cut).Pad(w+space), r)
	}
	return rows
}

// Wrap breaks l into rows of w cells: at spaces or between wide characters, else anywhere.
func (l Line) Wrap(w int) []Line {
	w = max(w, 2)
	var rows []Line
	for !l.Empty() {
		var head Line
		head, l = l.Split(l.breakAt(w))
		rows = append(rows, head)
		for len(l) > 0 {
			l[0].text = strings.TrimLeft(l[0].text, " ")
			if l[0].text != "" {
				break
			}
			l = l[1:]
		}
	}
	return rows
}

func (l Line) breakAt(w int) int {
	x, best, previous := 0, 0, 'a'
	for _, s := range l {
		for _, r := range s.text {
			wide := runeWidth(r) == 2 || runeWidth(previous) == 2
			if r == ' ' || wide && !strings.ContainsRune("，。、；：）！？", r) && previous != '（' {
				best = x
			}
			x += runeWidth(r)
			if x > w {
				if best <= w/3 {
					return w
				}
				return best
			}
			previous = r
		}
	}
	return w
}

// Hang wraps body beside label, and indents its later rows as far.
func Hang(label, body Line, w int) []Line {
	indent := label.Width()
	rows := body.Wrap(w - indent)
	for i := range rows {
		rows[i], label = Concat(label, rows[i]), Space(indent)
	}
	return rows
}

// Flow fills rows of w cells with whole items, wrapping only an item that is wider than a row.
func Flow(items []Line, w, space int) []Line {
	var rows []Line
	used := 0
	for _, item := range items {
		switch n := item.Width(); {
		case n == 0:
		case len(rows) > 0 && used+space+n <= w:
			rows[len(rows)-1] = Concat(rows[len(rows)-1], Space(space), item)
			used += space + n
		default:
			rows = append(rows, item.Wrap(w)...)
			used = rows[len(rows)-1].Width()
		}
	}
	return rows
}

// AtMost keeps the first n rows, and ends them with mark if there were more.
func AtMost(rows []Line, n int, mark string) []Line {
	if len(rows) <= n {
		return rows
	}
	if n <= 0 {
		return nil
	}
	return append(rows[:n-1:n-1], Concat(rows[n-1], Muted(" "+mark)))
}
