package ui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// selectionStays is how long after the last key the wall lets go of its selection, and so shows its worst rows again.
const selectionStays = time.Minute

// wall is the model of several stacks: a row for each, or one of them opened. Every stack keeps a whole
// dashboard, which takes its snapshots and follows its cures whether or not it is on the screen.
type wall struct {
	stacks  []*stack
	display display
	now     func() time.Time

	width, height int
	opened        *stack // nil while the rows are shown
	selected      *stack // nil until the operator moves
	pressed       time.Time
	scroll        pane.Scroller
	replies       replyFilter
	title         string
	needsDrawing  bool
}

// stack is one dashboard behind the wall.
type stack struct{ *model }

// forStack is a message for one stack's model.
type forStack struct {
	to  *stack
	msg tea.Msg
}

func newWall(ctx context.Context, stacks []Options, d display) *wall {
	w := &wall{display: d, now: time.Now, needsDrawing: true}
	for _, o := range stacks {
		m := newModel(ctx, o, untitled{d})
		m.onWall = true
		w.stacks = append(w.stacks, &stack{m})
	}
	return w
}

// untitled keeps a stack from setting the terminal's title, which is the wall's.
type untitled struct{ display }

func (u untitled) Send(sequence string) {
	if !strings.HasPrefix(sequence, setTitle) {
		u.display.Send(sequence)
	}
}

func (w *wall) Init() tea.Cmd { return nil }

func (w *wall) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m, ok := msg.(forStack); ok {
		return w, w.deliver(m.to, m.msg)
	}
	w.needsDrawing = true
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return w, w.press(msg)
	case tea.WindowSizeMsg:
		w.resize(msg.Width, msg.Height)
		w.display.Repaint()
	case tick:
		if w.now().Sub(w.pressed) > selectionStays {
			w.selected = nil
		}
	}
	return w, nil
}

func (w *wall) resize(width, height int) {
	w.width, w.height = width, height
	for _, s := range w.stacks {
		s.width, s.height = width, height-pane.StripRows(height)
	}
}

// deliver redraws only for the open stack or a change of state. The rest waits for the next tick, or fifty stacks would draw fifty frames a second.
func (w *wall) deliver(s *stack, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.QuitMsg:
		return w.quit()
	case tea.BatchMsg:
		cmds := make([]tea.Cmd, len(msg))
		for i, cmd := range msg {
			cmds[i] = s.address(cmd)
		}
		return tea.Batch(cmds...)
	}
	before := s.live.Frame.Verdict.State
	_, cmd := s.Update(msg)
	w.needsDrawing = w.needsDrawing || s == w.opened || s.live.Frame.Verdict.State != before
	return s.address(cmd)
}

// address has the command's message come back to this stack, whichever is open by then.
func (s *stack) address(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() tea.Msg { return forStack{s, cmd()} }
}

func (w *wall) View() string {
	if w.needsDrawing {
		w.needsDrawing = false
		w.display.Show(w.draw())
	}
	return ""
}

func (w *wall) draw() *grid.Grid {
	view := w.view()
	if title := view.Title(); title != w.title {
		w.title = title
		w.display.Send(setTitle + title + "\a")
	}
	frame := grid.New(w.width, w.height, w.stacks[0].Theme.Glyphs.Cut)
	screen := frame.Box()
	if w.opened == nil {
		view.Draw(screen, &w.scroll)
		return frame
	}
	view.DrawStrip(screen.Top(pane.StripRows(w.height)))
	screen.Paste(w.opened.draw())
	return frame
}

// view gathers the rows, worst first.
func (w *wall) view() pane.Wall {
	var view pane.Wall
	for _, s := range w.worstFirst() {
		row := s.row()
		row.Selected = s == w.selected && w.opened == nil || s == w.opened
		view = append(view, row)
	}
	return view
}

// worstFirst keeps equals in the order of the config file, so that rows move only when a state changes.
func (w *wall) worstFirst() []*stack {
	gravity := make(map[*stack]pane.Gravity, len(w.stacks))
	for _, s := range w.stacks {
		gravity[s] = s.row().Gravity()
	}
	return slices.SortedStableFunc(slices.Values(w.stacks), func(a, b *stack) int { return int(gravity[b] - gravity[a]) })
}

// row is always of the present, though the stack's own screen may be paused.
func (s *stack) row() pane.Row {
	scene := pane.NewScene(s.live, s.Printer, &s.Theme)
	scene.Now, scene.Window, scene.Stale = s.now(), s.window(), s.staleFor()
	scene.Run = s.progress.onShow(scene.Now)
	if s.Player != nil {
		scene.Playback = new(s.Player.Playback())
	}
	return pane.Row{Scene: scene, Stack: s.Name}
}

func (w *wall) keptCode() string {
	var listings []string
	for _, s := range w.stacks {
		listings = append(listings, s.keptForExit...)
	}
	return strings.Join(listings, "\n")
}
