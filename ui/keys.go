package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/dialog"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

// binding is a row of the one table that drives the keys, the help and the manual. The cures' keys come from the Curer.
type binding struct {
	keys  []string // as Bubble Tea names them
	label string
	help  triage.Msg
	when  func(*model) bool // nil for always
	do    func(m *model, key string) tea.Cmd
}

func (b binding) applies(m *model) bool { return b.when == nil || b.when(m) }

func isLive(m *model) bool      { return m.Player == nil }
func isReplay(m *model) bool    { return m.Player != nil }
func hasControls(m *model) bool { return m.Controls != nil }
func hasCures(m *model) bool    { return m.Curer != nil }
func isDemo(m *model) bool      { return m.Stage != nil }

// act adapts a handler that starts no command.
func act(do func(m *model, key string)) func(*model, string) tea.Cmd {
	return func(m *model, key string) tea.Cmd { do(m, key); return nil }
}

// direction is -1 for the keys that go back, down or in, and 1 for the rest.
func direction(key string) int {
	if slices.Contains([]string{"shift+tab", "left", "shift+left", "ctrl+left", "+", "=", "<", ",", "I"}, key) {
		return -1
	}
	return 1
}

// wallKey leads back to the wall, which takes it before the open stack can.
const wallKey = "0"

// tabKeys are the digits that open a view.
var tabKeys = "123456789"[:len(views.Tabs)]

var bindings = []binding{
	{strings.Split(tabKeys, ""), "1-" + tabKeys[len(tabKeys)-1:], triage.M("screen.bind.views"), nil,
		act(func(m *model, key string) { m.open(views.Tabs[strings.Index(tabKeys, key)]) })},
	{strings.Fields("tab shift+tab"), "tab", triage.M("screen.bind.select"), nil,
		act(func(m *model, key string) { m.selectNext(direction(key)) })},
	{strings.Fields("enter"), "enter", triage.M("screen.bind.open"), nil, act((*model).openFinding)},
	{strings.Fields("esc"), "esc", triage.M("screen.bind.back"), nil, act((*model).back)},
	{strings.Fields("up down pgup pgdown home end"), "up down", triage.M("screen.bind.scroll"), nil, act((*model).move)},
	{strings.Fields("+ = - _"), "+ -", triage.M("screen.bind.zoom"), nil,
		act(func(m *model, key string) { m.zoomBy(direction(key)) })},
	{[]string{" ", "p"}, "space", triage.M("screen.bind.pause"), nil, act((*model).pause)},
	{strings.Fields("left right shift+left shift+right ctrl+left ctrl+right"), "left right", triage.M("screen.bind.step"), isLive, act((*model).step)},
	{strings.Fields("left right shift+left shift+right ctrl+left ctrl+right"), "left right", triage.M("screen.bind.seek"), isReplay, act((*model).seek)},
	{strings.Fields("< > , ."), "< >", triage.M("screen.bind.speed"), isReplay, act((*model).changeSpeed)},
	{strings.Fields("i I"), "i I", triage.M("screen.bind.incident"), isReplay,
		act(func(m *model, key string) { m.Player.SeekIncident(direction(key) > 0) })},
	{strings.Fields("a"), "a", triage.M("screen.bind.acknowledge"), hasControls, act((*model).acknowledge)},
	{strings.Fields("D"), "D", triage.M("screen.bind.dismiss"), hasControls, act((*model).toggleDismissed)},
	{strings.Fields("m"), "m", triage.M("screen.bind.mark"), hasControls,
		act(func(m *model, _ string) { m.dialog = dialog.NewMark(m.dialogHost(), m.Controls.Mark) })},
	{strings.Fields("R"), "R", triage.M("screen.bind.relearn"), hasControls,
		act(func(m *model, _ string) { m.Controls.Relearn(); m.tell(triage.M("screen.relearning")) })},
	{strings.Fields("L"), "L", triage.M("screen.bind.sampling"), hasControls, act((*model).toggleSampling)},
	{strings.Fields("M"), "M", triage.M("screen.bind.capture"), hasControls,
		func(m *model, _ string) tea.Cmd { return m.startCapture() }},
	{strings.Fields("S"), "S", triage.M("screen.bind.stop"), hasCures, act(func(m *model, _ string) { m.Curer.Stop() })},
	{strings.Fields("d"), "d", triage.M("screen.bind.demo"), isDemo,
		act(func(m *model, _ string) { m.dialog = dialog.NewDemoMenu(m.dialogHost(), m.Stage, m.Controls) })},
	{strings.Fields("? f1"), "?", triage.M("screen.bind.help"), nil, act((*model).toggleHelp)},
	{strings.Fields("ctrl+l"), "ctrl+l", triage.M("screen.bind.redraw"), nil, act(func(m *model, _ string) { m.display.Repaint() })},
	{strings.Fields("ctrl+z"), "ctrl+z", triage.M("screen.bind.suspend"), nil, act((*model).suspend)},
	{strings.Fields("q ctrl+c"), "q ctrl+c", triage.M("screen.bind.quit"), nil, (*model).quit},
}

func (m *model) binding(key string) (binding, bool) {
	for _, b := range bindings {
		if b.applies(m) && slices.Contains(b.keys, key) {
			return b, true
		}
	}
	return binding{}, false
}

func (m *model) keyHelp() (rows []pane.KeyHelp) {
	if m.onWall {
		rows = append(rows, pane.KeyHelp{Label: wallKey, Does: triage.M("team.to-wall")})
	}
	for _, b := range bindings {
		if b.applies(m) {
			rows = append(rows, pane.KeyHelp{Label: b.label, Does: b.help})
		}
	}
	return rows
}

func (m *model) press(k tea.KeyMsg) tea.Cmd {
	if k.Type == tea.KeyCtrlC {
		return tea.Quit
	}
	if m.replies.swallows(k, m.now()) {
		return nil
	}
	m.noticeEnd = time.Time{}
	if m.dialog != nil {
		return m.dialog.Update(k)
	}
	if k.Paste || k.Alt {
		return nil
	}
	if len(k.Runes) > 1 {
		return m.bunchedKeys(k.Runes)
	}
	if b, ok := m.binding(k.String()); ok {
		return b.do(m, k.String())
	}
	return m.cureKey(k.String())
}

// bunchedKeys handles characters that arrived together. A slow link bunches keys up, so
// those that only move about are obeyed; anything else is text that was not meant for us.
func (m *model) bunchedKeys(keys []rune) tea.Cmd {
	if strings.Trim(string(keys), tabKeys+"+=-_<>,.?q") != "" || len(keys) > 8 {
		return nil
	}
	for _, key := range keys {
		if b, ok := m.binding(string(key)); ok {
			if cmd := b.do(m, string(key)); cmd != nil {
				return cmd
			}
		}
	}
	return nil
}
