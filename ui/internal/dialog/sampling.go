package dialog

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// samplingDialog says what sampled commands cost and expose, before they are switched on.
type samplingDialog struct {
	host  Host
	start func()
}

// NewSampling calls start if the operator answers y.
func NewSampling(h Host, start func()) Dialog { return &samplingDialog{h, start} }

func (d *samplingDialog) Draw(s *pane.Scene, b grid.Box) {
	w := dialogWidth(b, 76)
	parts := []struct{ label, words string }{
		{s.T("screen.sampling.shows"), s.T("screen.sampling.shows.what")},
		{s.T("screen.sampling.costs"), s.T("screen.sampling.costs.what")},
		{s.T("screen.sampling.exposes"), s.T("screen.sampling.exposes.what")},
		{s.T("screen.sampling.needs"), s.T("screen.sampling.needs.what")},
	}
	const indent = 9
	var rows []grid.Line
	for _, p := range parts {
		rows = slices.Concat(rows, grid.Hang(grid.Muted(p.label).Pad(indent), grid.Plain(p.words), w))
	}
	inside := frame(s, b, grid.Strong(s.T("screen.sampling.title")), w, len(rows)+2)
	inside.Bottom(1).Put(0, 0, grid.Join(grid.Space(3), pane.Hint("y", s.T("screen.key.switch-on")), grid.Muted(s.T("screen.plan.other"))))
	inside.Lines(rows)
}

func (d *samplingDialog) Update(msg tea.Msg) tea.Cmd {
	k, ok := msg.(tea.KeyMsg)
	if !ok {
		return nil
	}
	d.host.Close()
	// With the terminal behind, the operator has not seen the question.
	if k.String() == "y" && !d.host.Behind() {
		d.start()
	}
	return nil
}
