package dialog

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

const maxLabel = 40

// markDialog asks for the label of a mark.
type markDialog struct {
	host  Host
	mark  func(label string)
	label *editor
}

// NewMark asks for a label, and passes it to mark.
func NewMark(h Host, mark func(label string)) Dialog {
	return &markDialog{h, mark, newEditor("", maxLabel)}
}

func (d *markDialog) Draw(s *pane.Scene, b grid.Box) {
	w := dialogWidth(b, 56)
	keys := grid.Join(grid.Space(3), pane.Hint("enter", s.T("screen.key.mark")), pane.Hint("esc", s.T("screen.key.cancel")))
	frame(s, b, grid.Strong(s.T("screen.mark.title")), w, 3).Lines([]grid.Line{d.label.line(w), nil, keys})
}

func (d *markDialog) Update(msg tea.Msg) tea.Cmd {
	k, ok := msg.(tea.KeyMsg)
	if !ok {
		return nil
	}
	switch k.Type {
	case tea.KeyEsc:
		d.host.Close()
	case tea.KeyEnter:
		label := cmp.Or(d.label.value(), d.host.Printer.Clock(d.host.Now()))
		d.mark(label)
		d.host.Close()
		d.host.Tell(triage.M("screen.marked", triage.Name(label)))
	default:
		d.label.key(k)
	}
	return nil
}
