package ui

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/dialog"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

// tick asks for a new frame because time has passed.
type tick struct{}

func after(d time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(d, func(time.Time) tea.Msg { return msg })
}

// crashed carries a panic to the model's goroutine, where the terminal is restored on the way out.
type crashed string

// background runs work that waits on a server.
func background(work func() tea.Msg) tea.Cmd {
	return func() (msg tea.Msg) {
		defer func() {
			if cause := recover(); cause != nil {
				msg = crashed(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			}
		}()
		return work()
	}
}

// model is all that the dashboard remembers.
type model struct {
	Options
	ctx     context.Context
	display display
	onWall  bool
	now     func() time.Time
	after   func(time.Duration, tea.Msg) tea.Cmd

	width, height int
	live          *triage.Snapshot // empty until the first arrives
	received      time.Time
	paused        *triage.Snapshot // what is shown while paused

	view     *pane.View
	scroll   pane.Scroller
	zoom     time.Duration // 0 until the operator chooses
	selected string        // a finding's ID
	item     string        // the ID of the selected item of advice
	scrolled bool          // by hand, since that item was selected
	dialog   dialog.Dialog
	replies  replyFilter

	notice      pane.Notice
	noticeEnd   time.Time
	capture     pane.Capture
	progress    progress
	title       string   // of the terminal
	keptForExit []string // code to print on exit; at most maxKept
	noClipboard bool
	quitAt      time.Time // when q was last refused because a cure was at work
}

func newModel(ctx context.Context, o Options, d display) *model {
	// Someone who asks for Chinese can read it, whatever the locale claims.
	o.Printer.ASCII = o.Theme.ASCII && o.Printer.Lang != text.Chinese
	if o.Player != nil {
		o.Controls, o.Curer = nil, nil
	}
	return &model{Options: o, ctx: ctx, display: d, now: time.Now, after: after, live: &triage.Snapshot{}, view: views.Overview}
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case *triage.Snapshot:
		m.announce(msg)
		m.leaveThePastFor(msg.Frame.Verdict.Findings)
		if notice := msg.Team.Notice; !notice.At.Equal(m.live.Team.Notice.At) {
			m.refuse(notice.Text)
		}
		m.live, m.received = msg, m.now()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.display.Repaint()
	case tea.KeyMsg:
		cmd = m.press(msg)
	case pane.Capture:
		m.capture = msg
	case crashed:
		panic(string(msg))
	case progressTick:
		m.progress.ticking = false
	default:
		if m.dialog != nil {
			cmd = m.dialog.Update(msg)
		}
	}
	if follow := m.followCure(); follow != nil {
		cmd = tea.Batch(cmd, follow)
	}
	return m, cmd
}

// shown is the snapshot on the screen.
func (m *model) shown() *triage.Snapshot {
	if m.paused != nil {
		return m.paused
	}
	return m.live
}

// staleFor is how long no snapshot has come, once that is more than two missed polls or the collector has gone; else 0.
func (m *model) staleFor() time.Duration {
	if lost := m.live.Team.Lost; !lost.IsZero() {
		return max(m.now().Sub(lost), time.Second)
	}
	age := m.now().Sub(m.received)
	if m.Player != nil || m.received.IsZero() || age < max(3*m.live.Interval, 3*time.Second) {
		return 0
	}
	return age
}

func (m *model) tell(msg triage.Msg) {
	m.notice, m.noticeEnd = pane.Notice{Text: msg, Role: themes.Text}, m.now().Add(4*time.Second)
}

func (m *model) refuse(why triage.Msg) {
	m.notice, m.noticeEnd = pane.Notice{Text: why, Role: themes.Caution}, m.now().Add(10*time.Second)
}

func (m *model) isNewIncident(f triage.Finding) bool {
	return f.HasImpact && !slices.ContainsFunc(m.live.Frame.Verdict.Findings, func(old triage.Finding) bool { return old.HasImpact && old.ID == f.ID })
}

// setTitle begins the sequence that sets the terminal's title.
const setTitle = "\x1b]2;"

// announce rings for each new incident, and keeps the state in the terminal's title.
func (m *model) announce(next *triage.Snapshot) {
	verdict := &next.Frame.Verdict
	if m.Player == nil && slices.ContainsFunc(verdict.Findings, m.isNewIncident) {
		m.display.Send("\a")
	}
	p := m.Printer
	parts := []string{strings.TrimSpace(strings.ToUpper(text.Word(p, verdict.State)) + " " + pane.KindsOf(p, verdict.Findings)), p.Words(next.Name), "cachetriage"}
	if !next.Team.Lost.IsZero() {
		parts[0] = strings.ToUpper(p.T("screen.stale"))
	}
	if m.Player != nil {
		parts = slices.Insert(parts, 0, p.T("screen.replay"))
	}
	if title := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " - "); title != m.title {
		m.title = title
		m.display.Send(setTitle + title + "\a")
	}
}

func (m *model) open(v *pane.View) { m.view, m.scroll, m.scrolled = v, pane.Scroller{}, false }

// display is what the model needs of the terminal. Only suspend waits.
type display interface {
	Show(*grid.Grid)
	Send(sequence string)
	Repaint()
	Behind() bool // the terminal has stopped reading
	Suspend()
}
