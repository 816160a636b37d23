package ui

import (
	"github.com/cachetriage/cachetriage/ui/internal/dialog"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

// View hands the frame to the display. Bubble Tea's own renderer is off: it wakes on a timer,
// rewrites whole rows, and stops the program when the terminal stops reading.
func (m *model) View() string {
	m.display.Show(m.draw())
	return ""
}

func (m *model) draw() *grid.Grid {
	s, frame := m.scene(), grid.New(m.width, m.height, m.Theme.Glyphs.Cut)
	body := s.Draw(frame.Box(), &m.scroll)
	if m.dialog != nil {
		dialog.Overlay(m.dialog, s, frame.Box(), body)
	}
	return frame
}

// scene gathers what the panes need to know.
func (m *model) scene() *pane.Scene {
	s := pane.NewScene(m.shown(), m.Printer, &m.Theme)
	s.View, s.Tabs = m.view, views.Tabs
	s.Now, s.Window = m.now(), m.window()
	s.Height = m.height
	s.Subject, _ = m.subject()
	if item, ok := m.selectedItem(); ok {
		s.Item, s.Scrolled = item.ID, m.scrolled
	}
	s.HasControls, s.Capture = m.Controls != nil, m.capture
	s.Covered = m.dialog != nil
	s.Curer, s.Run = m.Curer, m.progress.onShow(s.Now)
	s.RunElsewhere = m.progress.elsewhere
	if m.view == views.Help {
		s.KeyHelp = m.keyHelp()
	}
	if s.Now.Before(m.noticeEnd) {
		s.Notice = m.notice
	}
	if m.paused == nil {
		s.Stale = m.staleFor()
	} else {
		s.Paused = &pane.Pause{LiveState: m.live.Frame.Verdict.State, LiveStale: m.staleFor() > 0}
	}
	if m.Player != nil {
		s.Playback = new(m.Player.Playback())
	}
	if m.Stage != nil {
		s.Demo = new(m.Stage.Status())
	}
	return s
}
