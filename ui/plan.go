package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// A y confirms only if a person could have pressed it, alone, after seeing the plan.
const (
	readingTime = 500 * time.Millisecond // from the plan's appearing: an earlier y was typed ahead
	quietBefore = 150 * time.Millisecond // from any other key: a y on its heels was pasted
	quietAfter  = 80 * time.Millisecond  // likewise for a key on the heels of the y
	repeatPause = time.Second            // from a refused y: longer than a keyboard waits before it repeats

	planLimit = 30 * time.Second
)

// planDialog shows what a cure would do. It changes only when the operator edits it.
type planDialog struct {
	label   triage.Msg
	request triage.Request
	asked   int                // counts requests, so that the answer to an old one is dropped
	abandon context.CancelFunc // set while an answer is awaited
	plan    *triage.Plan
	err     error

	form   form
	scroll scroller
	said   triage.Msg // what became of the code

	armed      time.Time // when y starts to count
	tooSoon    bool
	confirming int // counts the y that await quiet
	pending    bool
}

type planned struct {
	dialog *planDialog
	asked  int
	plan   triage.Plan
	err    error
}

// settled says that the quiet after a y is over.
type settled struct {
	dialog     *planDialog
	confirming int
}

func (d *planDialog) ask(m *model) tea.Cmd {
	d.stopAsking()
	ctx, cancel := context.WithTimeout(m.ctx, planLimit)
	d.asked, d.abandon = d.asked+1, cancel
	asked, request := d.asked, d.request
	request.Fields = slices.Clone(d.form.edits)
	return background(func() tea.Msg {
		plan, err := m.Curer.Plan(ctx, request)
		return planned{d, asked, plan, err}
	})
}

func (d *planDialog) stopAsking() {
	if d.abandon != nil {
		d.abandon()
		d.abandon = nil
	}
}

func (d *planDialog) receive(m *model, answer planned) tea.Cmd {
	if m.dialog != d || answer.asked != d.asked {
		return nil
	}
	d.stopAsking()
	if d.err = answer.err; d.err == nil {
		d.plan = &answer.plan
		d.form.show(answer.plan.Fields)
	}
	return d.armIn(m, readingTime)
}

func (d *planDialog) armIn(m *model, wait time.Duration) tea.Cmd {
	if at := m.now().Add(wait); at.After(d.armed) {
		d.armed = at
	}
	return m.after(d.armed.Sub(m.now()), tick{})
}

// applicable reports whether the plan on the screen is whole, current and allowed.
func (d *planDialog) applicable() bool {
	return d.plan != nil && d.err == nil && d.abandon == nil && d.plan.Blocked.Empty() && d.plan.Source == "" && !d.form.active
}

func (d *planDialog) close(m *model) {
	d.stopAsking()
	if m.dialog = nil; d.request.Action != triage.Code {
		m.tell(triage.M("screen.plan.cancelled"))
	}
}

func (d *planDialog) key(m *model, k tea.KeyMsg) tea.Cmd {
	key := k.String() // "[y]" if pasted, "yy" if bunched, "alt+y" after an escape
	if d.pending && key != "y" {
		d.close(m)
		return nil
	}
	var cmd tea.Cmd
	switch {
	case d.form.active:
		if d.form.key(m.Printer, k) {
			cmd = d.ask(m)
		}
	case d.scroll.key(key):
	case len(d.form.fields) > 0 && slices.Contains([]string{"e", "tab", "shift+tab"}, key):
		d.form.begin(m.Printer, direction(key))
	case d.plan != nil && d.plan.Source != "":
		d.codeKey(m, key)
	case key == "y":
		return d.confirm(m)
	default:
		d.close(m)
	}
	return tea.Batch(cmd, d.armIn(m, quietBefore))
}

func (d *planDialog) confirm(m *model) tea.Cmd {
	// With the terminal behind, the operator may be looking at something else.
	if d.pending || !d.applicable() || m.now().Before(d.armed) || m.display.behind() {
		d.pending, d.tooSoon = false, true
		return d.armIn(m, repeatPause)
	}
	d.pending, d.confirming = true, d.confirming+1
	return m.after(quietAfter, settled{d, d.confirming})
}

func (d *planDialog) apply(m *model, quiet settled) tea.Cmd {
	if m.dialog != d || !d.pending || quiet.confirming != d.confirming {
		return nil
	}
	m.dialog = nil
	if err := m.Curer.Apply(d.plan.ID); err != nil {
		m.refuse(triage.M("screen.plan.refused", triage.ErrorText(err)))
	}
	return nil
}

func (d *planDialog) draw(s *scene, b box) {
	if d.plan != nil && d.plan.Source != "" {
		d.drawCode(s, b)
		return
	}
	w := dialogWidth(b, 104)
	title := strong(s.p.Msg(d.label))
	var rows []line
	if d.plan != nil {
		title, rows = strong(s.p.Msg(d.plan.Title)), d.body(s, w)
	}
	foot := append([]line{nil}, d.foot(s, w)...)
	inside := s.frame(b, title, w, len(rows)+len(foot))
	if inside.h < len(rows)+len(foot) || len(rows) == 0 {
		foot = foot[1:]
	}
	foot = foot[max(len(foot)-max(inside.h/2, 1), 0):]
	inside.bottom(len(foot)).lines(foot)
	d.scroll.draw(s, inside, rows)
}

func (d *planDialog) body(s *scene, w int) []line {
	indent := d.form.indent(s, w)
	if w < 50 {
		indent = 0
	}
	var rows []line
	part := func(name string, role themes.Role, texts ...string) {
		label := muted(name).pad(indent)
		for _, t := range texts {
			if t == "" {
				continue
			}
			if indent == 0 {
				rows = append(rows, join(plain(": "), label, in(role, t)).wrap(w)...)
			} else {
				rows = append(rows, hang(label, in(role, t), w)...)
			}
			label = gap(indent)
		}
	}
	all := func(msgs []triage.Msg) []string {
		texts := make([]string, len(msgs))
		for i, msg := range msgs {
			texts[i] = s.p.Msg(msg)
		}
		return texts
	}
	p := d.plan
	part(s.p.T("screen.plan.server"), themes.Strong, s.p.Msg(p.Server))
	part(s.p.T("screen.plan.does"), themes.Text, all(p.Steps)...)
	if p.Action != triage.Undo {
		part(s.p.T("screen.plan.helps"), themes.Text, s.helps(p.Helps))
	}
	part(s.p.T("screen.plan.risk"), themes.Caution, all(p.Risks)...)
	part(s.p.T("screen.plan.back"), themes.Text, s.p.Msg(p.WayBack))
	part(s.p.T("screen.plan.commands"), themes.Curve, all(p.Commands)...)
	if len(d.form.fields) > 0 {
		if d.form.active { // keep the field in view
			row := len(rows) + 1 + d.form.at
			d.scroll.offset = clamp(d.scroll.offset, row-max(d.scroll.page, 1)+1, row)
		}
		rows = append(append(rows, nil), d.form.lines(s, w)...)
	}
	return rows
}

// foot says what stands in the way, and what the keys do.
func (d *planDialog) foot(s *scene, w int) []line {
	var rows, keys []line
	stop := in(themes.Critical, s.g.No+" ")
	switch {
	case d.abandon != nil:
		rows = muted(s.p.T("screen.plan.reading")).wrap(w)
	case d.err != nil:
		rows = hang(stop, strong(s.p.T("screen.plan.failed", triage.ErrorText(d.err))), w)
	case !d.plan.Blocked.Empty():
		rows = hang(stop, strong(s.p.Msg(d.plan.Blocked)), w)
	}
	if d.form.active {
		return append(rows, flow(d.form.hints(s), w, 3)...)
	}
	if d.applicable() {
		switch {
		case !s.now.Before(d.armed):
			d.tooSoon = false
			keys = append(keys, hint("y", s.p.T("screen.key.apply")))
		case d.tooSoon:
			keys = append(keys, in(themes.Caution, s.p.T("screen.plan.too-soon")))
		default:
			keys = append(keys, muted(s.p.T("screen.plan.read")).pad(hint("y", s.p.T("screen.key.apply")).width()))
		}
	}
	if len(d.form.fields) > 0 {
		keys = append(keys, hint("e", s.p.T("screen.key.edit")))
	}
	return append(rows, flow(append(keys, muted(s.p.T("screen.plan.other"))), w, 3)...)
}
