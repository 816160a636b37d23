// Package dialog holds what lies over the view and takes every key: a cure's plan, its code, a mark, the demo's menu.
//
// A dialog is a file here with a type that is a Dialog, and a row in ui/keys.go that opens it.
package dialog

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Dialog lies over the view and takes every key.
type Dialog interface {
	Draw(s *pane.Scene, b grid.Box)
	// Update takes a key, or what a command of the dialog's returned.
	Update(tea.Msg) tea.Cmd
}

// Host is what a dialog may ask of the dashboard.
type Host struct {
	Printer      text.Printer
	Now          func() time.Time
	After        func(time.Duration, tea.Msg) tea.Cmd
	Background   func(work func() tea.Msg) tea.Cmd
	Close        func()
	Tell, Refuse func(triage.Msg)
	Behind       func() bool // the terminal has stopped reading
	Copy         func(text string) (sent bool)
	PrintOnExit  func(code string)
}

// Overlay fades the body of the screen and draws a dialog over it.
func Overlay(d Dialog, s *pane.Scene, screen, body grid.Box) {
	body.Fade(themes.Faint)
	// A dialog keeps its place whatever the banner and the status lines do.
	if screen.H >= 16 {
		screen.Top(2)
	}
	screen.Part(0, screen.H-1, screen.W, 1).Fill(" ", themes.Text)
	d.Draw(s, screen)
}

// dialogWidth is the room inside a dialog that would like to be most cells wide.
func dialogWidth(b grid.Box, most int) int { return min(b.W, most) - 4 }

// frame clears the middle of b, draws a border with a title, and returns the inside.
func frame(s *pane.Scene, b grid.Box, title grid.Line, w, h int) grid.Box {
	w, h = min(w+4, b.W), min(h+2, b.H)
	b.Part((b.W-w)/2-1, (b.H-h)/3, w+2, h).Fill(" ", themes.Text)
	b = b.Part((b.W-w)/2, (b.H-h)/3, w, h)
	for i, edge := range []grid.Box{b.Part(0, 0, w, 1), b.Part(0, h-1, w, 1), b.Part(0, 1, 1, h-2), b.Part(w-1, 1, 1, h-2)} {
		edge.Fill([]string{s.Glyphs.Rule, s.Glyphs.Wall}[i/2], themes.Accent)
	}
	for i, corner := range s.Glyphs.Corners {
		b.Put(i%2*(w-1), i/2*(h-1), grid.Styled(themes.Accent, corner))
	}
	b.Inset(2).Put(0, 0, grid.Concat(grid.Space(1), title, grid.Space(1)))
	return b.Part(2, 1, w-4, h-2)
}
