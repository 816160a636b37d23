package ui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/dialog"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

func (m *model) openFinding(string) {
	if e, ok := m.subject(); m.view == views.Finding {
		m.back("")
	} else if ok {
		m.selected = e.Finding.ID
		m.open(views.Finding)
	}
}

func (m *model) back(string) {
	if m.view == views.Overview {
		m.paused = nil
	}
	m.selected = ""
	m.open(views.Overview)
}

func (m *model) move(key string) {
	selects := m.view == views.Overview || m.view == views.Advice
	switch {
	case selects && key == "up":
		m.selectNext(-1)
	case selects && key == "down":
		m.selectNext(1)
	case m.view != views.Overview:
		m.scrolled = m.scroll.Key(key)
	}
}

func (m *model) toggleHelp(string) {
	if m.view == views.Help {
		m.open(views.Overview)
	} else {
		m.open(views.Help)
	}
}

func (m *model) acknowledge(string) {
	if !slices.ContainsFunc(m.live.Past, func(e triage.Episode) bool { return !e.Acknowledged }) {
		m.tell(triage.M("team.nothing-past"))
		return
	}
	m.Controls.Acknowledge()
	m.tell(triage.M("screen.acknowledged"))
}

// refuseGuest reports whether the key is for the collector's owner, and this is someone else.
func (m *model) refuseGuest() bool {
	team := m.live.Team
	if team.Guest {
		m.refuse(triage.M("team.owner-only", triage.Name(team.Collector)))
	}
	return team.Guest
}

func (m *model) toggleSampling(string) {
	if m.refuseGuest() {
		return
	}
	if m.live.Frame.Sample.Sampling {
		m.Controls.SampleCommands(false)
		m.tell(triage.M("screen.sampling.stopped"))
		return
	}
	m.dialog = dialog.NewSampling(m.dialogHost(), func() {
		m.Controls.SampleCommands(true)
		m.open(views.Keys)
		m.tell(triage.M("screen.sampling.started"))
	})
}

func (m *model) startCapture() tea.Cmd {
	if m.live.Frame.Sample.Sampling { // which shows all that a capture would
		m.open(views.Keys)
		return nil
	}
	if m.capture.Running || m.refuseGuest() {
		return nil
	}
	// The first press only leads to the words that say what it costs.
	if m.view != views.Keys {
		m.open(views.Keys)
		m.tell(triage.M("screen.capture.again"))
		return nil
	}
	m.capture = pane.Capture{Running: true}
	return background(func() tea.Msg {
		ctx, cancel := context.WithTimeout(m.ctx, 10*time.Second)
		defer cancel()
		result, err := m.Controls.Capture(ctx)
		return pane.Capture{Result: result, Err: err}
	})
}

func (m *model) suspend(string) {
	if m.progress.working() { // it would stand half done for as long as the process does
		m.refuse(triage.M("screen.suspend.busy"))
		return
	}
	if m.Suspend != nil {
		defer m.Suspend()()
	}
	m.display.Suspend()
	m.title = ""
}

func (m *model) quit(string) tea.Cmd {
	if m.progress.working() && m.now().Sub(m.quitAt) > 10*time.Second {
		m.quitAt = m.now()
		m.refuse(triage.M("screen.quit.busy"))
		return nil
	}
	return tea.Quit
}

func (m *model) dialogHost() dialog.Host {
	return dialog.Host{
		Printer: m.Printer, Now: m.now, After: m.after, Background: background, Close: func() { m.dialog = nil },
		Tell: m.tell, Refuse: m.refuse, Behind: m.display.Behind, Copy: m.copy, PrintOnExit: m.keepCode,
	}
}

func (m *model) copy(text string) (sent bool) {
	if !m.noClipboard {
		m.display.Send(ansi.SetSystemClipboard(text))
	}
	return !m.noClipboard
}

// maxKept is how many listings of code are printed on exit; the oldest is dropped.
const maxKept = 20

func (m *model) keepCode(code string) {
	if !slices.Contains(m.keptForExit, code) {
		m.keptForExit = append(m.keptForExit[max(len(m.keptForExit)-maxKept+1, 0):], code)
	}
}

func (m *model) keptCode() string { return strings.Join(m.keptForExit, "\n") }
