// Package grid is the screen as cells: lines of styled text, boxes to draw them in, and the bytes
// that turn one frame into the next. It knows nothing of what is drawn.
package grid

import (
	"strings"
	"unicode/utf8"

	"github.com/cachetriage/cachetriage/themes"
)

// covered stands in the second cell of a wide character.
const covered rune = -1

type cell struct {
	r    rune
	role themes.Role
}

// Grid is one frame. Panes draw on it through boxes, so none can spill out of its place.
type Grid struct {
	w, h  int
	cells []cell
	cut   string // ends a line that was cut short
}

// New returns a blank frame, in which a line that does not fit ends in cut.
func New(w, h int, cut string) *Grid {
	w, h = max(w, 0), max(h, 0)
	g := &Grid{w: w, h: h, cells: make([]cell, w*h), cut: cut}
	for i := range g.cells {
		g.cells[i].r = ' '
	}
	return g
}

func (g *Grid) row(y int) []cell { return g.cells[y*g.w : (y+1)*g.w] }

// Box is the whole frame.
func (g *Grid) Box() Box { return Box{g, 0, 0, g.w, g.h} }

// Box is a rectangle of a grid. It may be empty, and drawing outside it does nothing.
type Box struct {
	g          *Grid
	x, y, W, H int
}

// Clamp returns n, or the bound that it passes.
func Clamp(n, low, high int) int { return max(low, min(n, high)) }

// Part returns the rectangle at x, y, as far as it lies inside b.
func (b Box) Part(x, y, w, h int) Box {
	x, y = Clamp(x, 0, b.W), Clamp(y, 0, b.H)
	return Box{b.g, b.x + x, b.y + y, Clamp(w, 0, b.W-x), Clamp(h, 0, b.H-y)}
}

// Inset leaves n columns free at each side.
func (b Box) Inset(n int) Box { return b.Part(n, 0, b.W-2*n, b.H) }

// Top takes n rows off the top of b and returns them.
func (b *Box) Top(n int) Box {
	taken := b.Part(0, 0, b.W, n)
	*b = b.Part(0, taken.H, b.W, b.H)
	return taken
}

// Bottom takes n rows off the bottom of b and returns them.
func (b *Box) Bottom(n int) Box {
	taken := b.Part(0, b.H-n, b.W, n)
	b.H -= taken.H
	return taken
}

// Column returns the i-th of n equal columns.
func (b Box) Column(i, n, gap int) Box {
	from, to := i*(b.W+gap)/n, (i+1)*(b.W+gap)/n-gap
	return b.Part(from, 0, to-from, b.H)
}

// Set writes one cell, and blanks the other half of a wide character that it breaks.
func (b Box) Set(x, y int, r rune, role themes.Role) {
	if x < 0 || y < 0 || x >= b.W || y >= b.H {
		return
	}
	row, x := b.g.row(b.y+y), b.x+x
	if row[x].r == covered && r != covered {
		row[x-1].r = ' '
	}
	if x+1 < len(row) && row[x+1].r == covered {
		row[x+1].r = ' '
	}
	if r == ' ' && !fills(role) {
		role = themes.Text
	}
	row[x] = cell{r, role}
}

// Fill writes glyph in every cell.
func (b Box) Fill(glyph string, role themes.Role) {
	r, _ := utf8.DecodeRuneInString(glyph)
	for y := range b.H {
		for x := range b.W {
			b.Set(x, y, r, role)
		}
	}
}

// Put writes l from x, y, cut to the box, and returns the column after it.
func (b Box) Put(x, y int, l Line) int {
	if x < 0 || y < 0 || y >= b.H {
		return x
	}
	for _, s := range l.Cut(b.W-x, b.g.cut) {
		for _, r := range s.text {
			b.Set(x, y, r, s.role)
			x++
			if runeWidth(r) == 2 {
				b.Set(x, y, covered, s.role)
				x++
			}
		}
	}
	return x
}

// PutRight writes l against the right edge, and returns the column where it begins.
func (b Box) PutRight(y int, l Line) int {
	x := max(b.W-l.Width(), 0)
	b.Put(x, y, l)
	return x
}

// PutCentre writes l in the middle of a row.
func (b Box) PutCentre(y int, l Line) { b.Put(max((b.W-l.Width())/2, 0), y, l) }

// Lines writes as many lines as fit, from the top.
func (b Box) Lines(lines []Line) {
	for y, l := range lines[:min(len(lines), b.H)] {
		b.Put(0, y, l)
	}
}

// Fade takes the colour out of what is drawn, so that it no longer looks current.
func (b Box) Fade(to themes.Role) {
	for y := range b.H {
		row := b.g.row(b.y + y)[b.x : b.x+b.W]
		for x := range row {
			row[x].role = to
			if row[x].r == ' ' {
				row[x].role = themes.Text
			}
		}
	}
}

// WipeWords blanks the muted text in each half of the first row, if it touches the columns from to to.
func (b Box) WipeWords(from, to int) {
	if b.H == 0 {
		return
	}
	row := b.g.row(b.y)[b.x : b.x+b.W]
	for _, half := range [][2]int{{0, b.W / 2}, {b.W / 2, b.W}} {
		touched := false
		for x := max(from, half[0]); x <= to && x < half[1]; x++ {
			touched = touched || row[x].role == themes.Muted
		}
		for x := half[0]; touched && x < half[1]; x++ {
			if row[x].role == themes.Muted {
				b.Set(x, 0, ' ', themes.Text)
			}
		}
	}
}

// String is the frame without its colours, each row ended by a newline.
func (g *Grid) String() string {
	var b strings.Builder
	for y := range g.h {
		for _, c := range g.row(y) {
			if c.r != covered {
				b.WriteRune(c.r)
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}
