package dialog

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// printable keeps the code's lines and tabs, and escapes any other control character.
func printable(p text.Printer, source string) string {
	var b strings.Builder
	for _, r := range strings.TrimRight(source, "\n") {
		if r == '\n' || r == '\t' {
			b.WriteRune(r)
		} else {
			b.WriteString(p.Words(string(r)))
		}
	}
	return b.String()
}

func (d *planDialog) code() string { return printable(text.Printer{}, d.plan.Source) + "\n" }

func (d *planDialog) codeKey(key string) {
	switch {
	case key == "p" && d.hasCode():
		d.host.PrintOnExit(d.code())
		d.said = triage.M("screen.code.kept")
	case key == "y" && d.hasCode():
		d.said = triage.M("screen.code.no-clipboard")
		if d.host.Copy(d.code()) {
			d.said = triage.M("screen.code.copied")
		}
	default:
		d.close()
	}
}

// hasCode reports whether there is code to take away. A blocked plan's was written without the field at fault.
func (d *planDialog) hasCode() bool {
	return d.plan != nil && d.plan.Source != "" && d.plan.Blocked.Empty() && !d.isRedacted()
}

// isRedacted reports whether the plan holds a client's address that must be hidden. A viewer may redact where its watcher does not.
func (d *planDialog) isRedacted() bool {
	return d.plan.Action == triage.Block && d.host.Printer.Redact
}

// codeRows are the notes on the fix and then its source, or else why there is none.
func (d *planDialog) codeRows(s *pane.Scene, w int) (rows []grid.Line) {
	switch {
	case d.plan.Needless:
		rows = grid.Styled(themes.Good, s.T("cure.sheet.needless", triage.Sub(d.plan.Blocked))).Wrap(w)
	case !d.plan.Blocked.Empty():
		rows = grid.Hang(grid.Styled(themes.Critical, s.Glyphs.No+" "), grid.Strong(s.Msg(d.plan.Blocked)), w)
	}
	if !d.hasCode() && d.plan.Source != "" {
		return rows
	}
	for _, step := range d.plan.Steps {
		rows = append(rows, note(s, themes.Text, step, w)...)
	}
	if !d.hasCode() {
		return rows
	}
	for _, risk := range d.plan.Risks {
		rows = append(rows, note(s, themes.Caution, risk, w)...)
	}
	if len(rows) > 0 {
		rows = append(rows, nil)
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(printable(s.Printer, d.plan.Source), "\t", "    "), "\n") {
		rows = append(rows, sourceRows(line, w)...)
	}
	return rows
}

// note has a bullet, so that it is plain where each begins.
func note(s *pane.Scene, role themes.Role, msg triage.Msg, w int) []grid.Line {
	return grid.Hang(grid.Muted(s.Glyphs.Dot+" "), grid.Styled(role, s.Msg(msg)), w)
}

// sourceRows wraps one line of code. What runs over is indented further, so that it is not taken for a line of its own.
func sourceRows(line string, w int) []grid.Line {
	const runOver = 8
	code := strings.TrimLeft(line, " ")
	indent, role := min(len(line)-len(code), w/3), themes.Text
	if isComment(code) {
		role = themes.Muted
	}
	if whole := grid.Concat(grid.Space(indent), grid.Styled(role, code)); whole.Width() <= w {
		return []grid.Line{whole}
	}
	more := min(runOver, w/3)
	rows := grid.Styled(role, code).Wrap(w - indent - more)
	for i := range rows {
		rows[i] = grid.Concat(grid.Space(indent+min(i, 1)*more), rows[i])
	}
	return rows
}

func isComment(line string) bool {
	return slices.ContainsFunc([]string{"//", "/*", "* ", "*/", "# ", `"""`}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

func (d *planDialog) drawCode(s *pane.Scene, b grid.Box) {
	w := dialogWidth(b, 132)
	if d.isRedacted() {
		why := grid.Plain(s.T("cure.block.no.redacted")).Wrap(w)
		frame(s, b, grid.Strong(s.Msg(d.label)), w, len(why)).Lines(why)
		return
	}
	var keys []grid.Line
	if d.plan.Action == triage.Block {
		keys = append(keys, pane.Hint("e", s.T("screen.key.other-program")))
	} else if len(d.form.fields) > 0 {
		keys = append(keys, pane.Hint("e", s.T("screen.key.other-code")))
	}
	if d.hasCode() {
		keys = append(keys, pane.Hint("p", s.T("screen.key.print")), pane.Hint("y", s.T("screen.key.copy")))
	}
	keys = append(keys, pane.Hint("esc", s.T("screen.key.back")))
	if d.form.active {
		keys = d.form.hints(s)
	}
	foot := grid.Flow(keys, w, 3)
	if d.err != nil {
		foot = append(grid.Styled(themes.Critical, s.T("screen.plan.failed", triage.ErrorText(d.err))).Wrap(w), foot...)
	}
	rows, fields, h := d.codeRows(s, w), d.form.lines(s, w), b.H
	if d.plan.Action == triage.Block { // One line needs no whole screen.
		h = min(h, max(len(rows)+len(fields)+2, 2*len(fields)+8)+len(foot))
	}
	inside := frame(s, b, grid.Strong(s.Msg(d.plan.Title)), w, h)
	if !d.said.Empty() {
		b.Part(0, b.H-1, b.W, 1).PutCentre(0, grid.Styled(themes.Good, " "+s.Msg(d.said)+" "))
	}
	inside.Bottom(len(foot)).Lines(foot)
	if len(fields) > 0 && (d.form.active || inside.H >= 2*len(fields)+8) {
		inside.Top(len(fields)).Lines(fields)
		inside.Top(1).Fill(s.Glyphs.Rule, themes.Faint)
	}
	d.scroll.Draw(s, inside, rows)
}
