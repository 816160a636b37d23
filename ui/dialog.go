package ui

import (
	"strconv"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// dialogWidth is the room inside a dialog that would like to be most cells wide.
func dialogWidth(b box, most int) int { return min(b.w, most) - 4 }

// frame clears the middle of b, draws a border with a title, and returns the inside.
func (s *scene) frame(b box, title line, w, h int) box {
	w, h = min(w+4, b.w), min(h+2, b.h)
	b.part((b.w-w)/2-1, (b.h-h)/3, w+2, h).fill(" ", themes.Text)
	b = b.part((b.w-w)/2, (b.h-h)/3, w, h)
	for i, edge := range []box{b.part(0, 0, w, 1), b.part(0, h-1, w, 1), b.part(0, 1, 1, h-2), b.part(w-1, 1, 1, h-2)} {
		edge.fill([]string{s.g.Rule, s.g.Wall}[i/2], themes.Accent)
	}
	for i, corner := range s.g.Corners {
		b.put(i%2*(w-1), i/2*(h-1), in(themes.Accent, corner))
	}
	b.inset(2).put(0, 0, cat(gap(1), title, gap(1)))
	return b.part(2, 1, w-4, h-2)
}

// editor is a line of text being typed. Bubbles does the editing, and the grid the drawing.
type editor struct{ input textinput.Model }

func newEditor(value string, limit int) *editor {
	input := textinput.New()
	input.CharLimit = max(limit, len(value))
	input.KeyMap.Paste.SetEnabled(false) // it would run a clipboard program, on what may be a bastion
	input.Cursor.SetMode(cursor.CursorStatic)
	input.SetValue(value)
	input.Focus()
	return &editor{input}
}

func (e *editor) key(k tea.KeyMsg) { e.input, _ = e.input.Update(k) }

func (e *editor) value() string { return e.input.Value() }

// line shows the text around the cursor in w cells.
func (e *editor) line(w int) line {
	runes, at := []rune(e.value()+" "), e.input.Position()
	before := strong(string(runes[clamp(at-w, 0, at):at]))
	if over := before.width() + 3 - w; over > 0 {
		_, before = before.split(over + 1)
	}
	return cat(before, in(themes.Selected, string(runes[at])), strong(string(runes[at+1:])))
}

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

// demoMenu starts one of the demo's faults. Its last two entries are the tour and calm.
type demoMenu struct {
	scenarios []triage.Scenario
	cursor    int
}

// keys has the key of each entry; past the ninth, a fault is reached with the arrows.
func (d *demoMenu) keys() []string {
	keys := make([]string, len(d.scenarios))
	for i := range min(len(keys), 9) {
		keys[i] = strconv.Itoa(i + 1)
	}
	return append(keys, "t", "0")
}

func (d *demoMenu) draw(s *scene, b box) {
	var titles []string
	for _, scenario := range d.scenarios {
		titles = append(titles, s.p.Msg(scenario.Title))
	}
	titles = append(titles, s.p.T("screen.demo.tour"), s.p.T("screen.demo.calm"))
	var rows []line
	widest := 44
	for i, key := range d.keys() {
		row := cat(gap(2), in(themes.Accent, key).pad(3), plain(titles[i]))
		if i == d.cursor {
			row = cat(in(themes.Accent, s.g.Pointer+" "+key).pad(5), strong(titles[i]))
		}
		rows, widest = append(rows, row), max(widest, row.width())
	}
	inside := s.frame(b, strong(s.p.T("screen.demo.title")), dialogWidth(b, widest+4), len(rows)+2)
	inside.bottom(1).put(0, 0, join(gap(3), hint("enter", s.p.T("screen.key.play")), hint("esc", s.p.T("screen.key.back"))))
	inside.lines(rows[clamp(d.cursor-inside.h+1, 0, len(rows)):])
}

func (d *demoMenu) key(m *model, k tea.KeyMsg) tea.Cmd {
	keys := d.keys()
	switch k.String() {
	case "up", "shift+tab":
		d.cursor = (d.cursor + len(keys) - 1) % len(keys)
	case "down", "tab":
		d.cursor = (d.cursor + 1) % len(keys)
	case "enter":
		d.play(m, d.cursor)
	case "esc", "q", "d":
		m.dialog = nil
	default:
		for i, key := range keys {
			if key == k.String() {
				d.play(m, i)
			}
		}
	}
	return nil
}

func (d *demoMenu) play(m *model, i int) {
	switch i {
	case len(d.scenarios):
		m.Stage.Tour()
	case len(d.scenarios) + 1:
		m.Stage.Play("")
	default:
		m.Stage.Play(d.scenarios[i].Name)
	}
	m.dialog = nil
}
