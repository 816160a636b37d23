package ui

import (
	"slices"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

// press gives a key to the open stack. The rows take no cure's key, so none can go to the wrong stack.
func (w *wall) press(k tea.KeyMsg) tea.Cmd {
	key := k.String()
	switch {
	case k.Type == tea.KeyCtrlC:
		return tea.Quit
	case w.replies.swallows(k, w.now()):
		return nil
	case key == "ctrl+z" && (w.opened == nil || w.opened.dialog == nil):
		w.suspend()
		return nil
	case w.opened != nil && w.opened.isLeftBy(key):
		w.close()
		return nil
	case w.opened != nil:
		return w.deliver(w.opened, k)
	}
	w.pressed = w.now()
	switch key {
	case "enter":
		w.open(w.selectedOrWorst())
	case "esc":
		w.selected = nil
	case "ctrl+l":
		w.display.Repaint()
	case "q":
		return w.quit()
	default:
		w.move(key)
	}
	return nil
}

func (w *wall) selectedOrWorst() *stack {
	if w.selected == nil {
		return w.worstFirst()[0]
	}
	return w.selected
}

// move selects a stack and not a row, so the selection stays with it when the rows reorder.
func (w *wall) move(key string) {
	rows, page := w.worstFirst(), max(w.height/2, 1)
	by, moves := map[string]int{"up": -1, "shift+tab": -1, "down": 1, "tab": 1, "pgup": -page, "pgdown": page, "home": -len(rows), "end": len(rows)}[key]
	if moves {
		w.selected = rows[grid.Clamp(slices.Index(rows, w.selected)+by, 0, len(rows)-1)]
	}
}

func (w *wall) open(s *stack) { w.opened, w.needsDrawing = s, true }

// close leaves the stack on its live overview, which is where it should open next time.
func (w *wall) close() {
	s := w.opened
	s.paused = nil
	s.back("")
	w.opened, w.selected, w.pressed = nil, s, w.now()
}

// isLeftBy reports whether the key leads back to the wall. Esc does once it has nothing else to undo.
func (s *stack) isLeftBy(key string) bool {
	return s.dialog == nil && (key == wallKey || key == "esc" && s.view == views.Overview && s.paused == nil)
}

// quit first opens a stack whose cure is at work, to ask again there.
func (w *wall) quit() tea.Cmd {
	for _, s := range w.stacks {
		if s.quit("") == nil {
			w.open(s)
			return nil
		}
	}
	return tea.Quit
}

func (w *wall) suspend() {
	if busy := slices.IndexFunc(w.stacks, func(s *stack) bool { return s.progress.working() }); busy >= 0 {
		w.open(w.stacks[busy])
		w.opened.suspend("") // which refuses, and says why
		return
	}
	// Together, so that a stuck server holds up no other.
	resumes := make([]func(), len(w.stacks))
	var suspending sync.WaitGroup
	for i, s := range w.stacks {
		resumes[i] = func() {}
		if s.Suspend != nil {
			suspending.Go(func() { resumes[i] = s.Suspend() })
		}
	}
	suspending.Wait()
	w.display.Suspend()
	for _, resume := range resumes {
		resume()
	}
	w.title = ""
}
