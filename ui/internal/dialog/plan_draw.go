package dialog

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

func (d *planDialog) Draw(s *pane.Scene, b grid.Box) {
	if d.plan != nil && d.plan.Action.Prints() {
		d.drawCode(s, b)
		return
	}
	w := dialogWidth(b, 104)
	title := grid.Strong(s.Msg(d.label))
	var rows []grid.Line
	if d.plan != nil {
		title, rows = grid.Strong(s.Msg(d.plan.Title)), d.body(s, w)
	}
	foot := append([]grid.Line{nil}, d.foot(s, w)...)
	inside := frame(s, b, title, w, len(rows)+len(foot))
	if inside.H < len(rows)+len(foot) || len(rows) == 0 {
		foot = foot[1:]
	}
	foot = foot[max(len(foot)-max(inside.H/2, 1), 0):]
	inside.Bottom(len(foot)).Lines(foot)
	d.scroll.Draw(s, inside, rows)
}

func (d *planDialog) body(s *pane.Scene, w int) []grid.Line {
	indent := d.form.indent(s, w)
	if w < 50 {
		indent = 0
	}
	var rows []grid.Line
	part := func(name string, role themes.Role, texts ...triage.Msg) {
		label := grid.Muted(name).Pad(indent)
		for _, msg := range texts {
			t := s.Msg(msg)
			if t == "" {
				continue
			}
			if indent == 0 {
				rows = append(rows, grid.Join(grid.Plain(": "), label, grid.Styled(role, t)).Wrap(w)...)
			} else {
				rows = append(rows, grid.Hang(label, grid.Styled(role, t), w)...)
			}
			label = grid.Space(indent)
		}
	}
	p := d.plan
	part(s.T("screen.plan.server"), themes.Strong, p.Server)
	part(s.T("screen.plan.does"), themes.Text, p.Steps...)
	if p.Action != triage.Undo {
		part(s.T("screen.plan.helps"), themes.Text, pane.WhenItHelps(p.Helps))
	}
	part(s.T("screen.plan.risk"), themes.Caution, p.Risks...)
	part(s.T("screen.plan.back"), themes.Text, p.WayBack)
	part(s.T("screen.plan.commands"), themes.Curve, p.Commands...)
	if len(d.form.fields) > 0 {
		if d.form.active { // keep the field in view
			d.scroll.Reveal(len(rows) + 1 + d.form.at)
		}
		rows = append(append(rows, nil), d.form.lines(s, w)...)
	}
	return rows
}

// foot says what stands in the way, and what the keys do.
func (d *planDialog) foot(s *pane.Scene, w int) []grid.Line {
	var rows, keys []grid.Line
	stop := grid.Styled(themes.Critical, s.Glyphs.No+" ")
	switch {
	case d.abandon != nil:
		rows = grid.Muted(s.T("screen.plan.reading")).Wrap(w)
	case d.err != nil:
		rows = grid.Hang(stop, grid.Strong(s.T("screen.plan.failed", triage.ErrorText(d.err))), w)
	case d.plan.Asks != "":
		rows = grid.Hang(grid.Styled(themes.Accent, s.Glyphs.Pointer+" "), grid.Strong(s.Msg(d.plan.Blocked)), w)
	case !d.plan.Blocked.Empty():
		rows = grid.Hang(stop, grid.Strong(s.Msg(d.plan.Blocked)), w)
	}
	if d.form.active {
		return append(rows, grid.Flow(d.form.hints(s), w, 3)...)
	}
	if d.applicable() {
		switch {
		case !s.Now.Before(d.armed):
			d.tooSoon = false
			keys = append(keys, pane.Hint("y", s.T("screen.key.apply")))
		case d.tooSoon:
			keys = append(keys, grid.Styled(themes.Caution, s.T("screen.plan.too-soon")))
		default:
			keys = append(keys, grid.Muted(s.T("screen.plan.read")).Pad(pane.Hint("y", s.T("screen.key.apply")).Width()))
		}
	}
	if len(d.form.fields) > 0 {
		keys = append(keys, pane.Hint("e", s.T("screen.key.edit")))
	}
	return append(rows, grid.Flow(append(keys, grid.Muted(s.T("screen.plan.other"))), w, 3)...)
}
