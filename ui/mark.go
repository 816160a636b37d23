package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/triage"
)

const maxLabel = 40

// markDialog asks for the label of a mark.
type markDialog struct{ label *editor }

func (d *markDialog) draw(s *scene, b box) {
	w := dialogWidth(b, 56)
	keys := join(gap(3), hint("enter", s.p.T("screen.key.mark")), hint("esc", s.p.T("screen.key.cancel")))
	s.frame(b, strong(s.p.T("screen.mark.title")), w, 3).lines([]line{d.label.line(w), nil, keys})
}

func (d *markDialog) key(m *model, k tea.KeyMsg) tea.Cmd {
	switch k.Type {
	case tea.KeyEsc:
		m.dialog = nil
	case tea.KeyEnter:
		label := d.label.value()
		if label == "" {
			label = m.Printer.Clock(m.now())
		}
		m.Controls.Mark(label)
		m.dialog = nil
		m.tell(triage.M("screen.marked", triage.Name(label)))
	default:
		d.label.key(k)
	}
	return nil
}
