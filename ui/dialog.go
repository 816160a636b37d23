package ui

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/themes"
)

// dialogWidth is the room inside a dialog that would like to be most cells wide.
func dialogWidth(b box, most int) int { return min(b.w, most) - 4 }

// frame clears the middle of b, draws a border with a title, and returns the inside.
func (s *scene) frame(b box, title line, w, h int) box {
	w, h = min(w+4, b.w), min(h+2, b.h)
	b.part((b.w-w)/2-1, (b.h-h)/3, w+2, h).fill(" ", themes.Text)
	b = b.part((b.w-w)/2, (b.h-h)/3, w, h)
	for i, edge := range []box{b.part(0, 0, w, 1), b.part(0, h-1, w, 1), b.part(0, 1, 1, h-2), b.part(w-1, 1, 1, h-2)} {
		edge.fill([]string{s.g.Rule, s.g.Wall}[i/2], themes.Accent)
	}
	for i, corner := range s.g.Corners {
		b.put(i%2*(w-1), i/2*(h-1), in(themes.Accent, corner))
	}
	b.inset(2).put(0, 0, cat(gap(1), title, gap(1)))
	return b.part(2, 1, w-4, h-2)
}

// editor is a line of text being typed. Bubbles does the editing, and the grid the drawing.
type editor struct{ input textinput.Model }

func newEditor(value string, limit int) *editor {
	input := textinput.New()
	input.CharLimit = max(limit, len(value))
	input.KeyMap.Paste.SetEnabled(false) // it would run a clipboard program, on what may be a bastion
	input.Cursor.SetMode(cursor.CursorStatic)
	input.SetValue(value)
	input.Focus()
	return &editor{input}
}

func (e *editor) key(k tea.KeyMsg) { e.input, _ = e.input.Update(k) }

func (e *editor) value() string { return e.input.Value() }

// line shows the text around the cursor in w cells.
func (e *editor) line(w int) line {
	runes, at := []rune(e.value()+" "), e.input.Position()
	before := strong(string(runes[clamp(at-w, 0, at):at]))
	if over := before.width() + 3 - w; over > 0 {
		_, before = before.split(over + 1)
	}
	return cat(before, in(themes.Selected, string(runes[at])), strong(string(runes[at+1:])))
}
