package dialog

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// demoMenu starts one of the demo's faults. Its last two entries are the tour and calm.
type demoMenu struct {
	host      Host
	stage     triage.Stage
	controls  triage.Controls
	scenarios []triage.Scenario
	cursor    int
}

// NewDemoMenu offers the stage's faults.
func NewDemoMenu(h Host, stage triage.Stage, controls triage.Controls) Dialog {
	return &demoMenu{host: h, stage: stage, controls: controls, scenarios: stage.Scenarios()}
}

// keys has the key of each entry; past those, a scenario is reached with the arrows.
func (d *demoMenu) keys() []string {
	keys := make([]string, len(d.scenarios))
	copy(keys, strings.Split("123456789abc", ""))
	return slices.Concat(keys, []string{"t", "0"})
}

func (d *demoMenu) Draw(s *pane.Scene, b grid.Box) {
	var titles []string
	for _, scenario := range d.scenarios {
		titles = append(titles, s.Msg(scenario.Title))
	}
	titles = append(titles, s.T("screen.demo.tour"), s.T("screen.demo.calm"))
	var rows []grid.Line
	widest := 44
	for i, key := range d.keys() {
		row := grid.Concat(grid.Space(2), grid.Styled(themes.Accent, key).Pad(3), grid.Plain(titles[i]))
		if i == d.cursor {
			row = grid.Concat(grid.Styled(themes.Accent, s.Glyphs.Pointer+" "+key).Pad(5), grid.Strong(titles[i]))
		}
		rows, widest = append(rows, row), max(widest, row.Width())
	}
	inside := frame(s, b, grid.Strong(s.T("screen.demo.title")), dialogWidth(b, widest+4), len(rows)+2)
	inside.Bottom(1).Put(0, 0, grid.Join(grid.Space(3), pane.Hint("enter", s.T("screen.key.play")), pane.Hint("esc", s.T("screen.key.back"))))
	inside.Lines(rows[grid.Clamp(d.cursor-inside.H+1, 0, len(rows)):])
}

func (d *demoMenu) Update(msg tea.Msg) tea.Cmd {
	k, ok := msg.(tea.KeyMsg)
	if !ok {
		return nil
	}
	keys := d.keys()
	switch k.String() {
	case "up", "shift+tab":
		d.cursor = (d.cursor + len(keys) - 1) % len(keys)
	case "down", "tab":
		d.cursor = (d.cursor + 1) % len(keys)
	case "enter":
		d.play(d.cursor)
	case "esc", "q", "d":
		d.host.Close()
	default:
		if i := slices.Index(keys, k.String()); i >= 0 {
			d.play(i)
		}
	}
	return nil
}

func (d *demoMenu) play(i int) {
	switch i {
	case len(d.scenarios):
		d.stage.Tour()
	case len(d.scenarios) + 1:
		d.stage.Play("")
	default:
		d.stage.Play(d.scenarios[i].Name)
		if d.scenarios[i].Ordinary {
			d.controls.Relearn()
			d.controls.SampleCommands(true)
		}
	}
	d.host.Close()
}
