package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// maxKept is how many listings are printed on exit; the oldest is dropped.
const maxKept = 20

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

func (d *planDialog) codeKey(m *model, key string) {
	switch key {
	case "p":
		if !slices.Contains(m.kept, d.code()) {
			m.kept = append(m.kept[max(len(m.kept)-maxKept+1, 0):], d.code())
		}
		d.said = triage.M("screen.code.kept")
	case "y":
		m.display.send(ansi.SetSystemClipboard(d.code()))
		d.said = triage.M("screen.code.copied")
	default:
		d.close(m)
	}
}

func (m *model) keptCode() string { return strings.Join(m.kept, "\n") }

func (d *planDialog) drawCode(s *scene, b box) {
	w := dialogWidth(b, 132)
	var rows []line
	for _, step := range d.plan.Steps {
		rows = append(rows, plain(s.p.Msg(step)).wrap(w)...)
	}
	if len(rows) > 0 {
		rows = append(rows, nil)
	}
	for source := range strings.SplitSeq(strings.ReplaceAll(printable(s.p, d.plan.Source), "\t", "    "), "\n") {
		code := strings.TrimLeft(source, " ")
		role := themes.Text
		if strings.HasPrefix(code, "//") || strings.HasPrefix(code, "/*") || strings.HasPrefix(code, "* ") {
			role = themes.Muted
		}
		if code == "" {
			rows = append(rows, nil)
		}
		rows = append(rows, hang(gap(min(len(source)-len(code), w/2)), in(role, code), w)...)
	}

	keys := []line{hint("p", s.p.T("screen.key.print")), hint("y", s.p.T("screen.key.copy")), hint("esc", s.p.T("screen.key.back"))}
	if len(d.form.fields) > 0 {
		keys = slices.Insert(keys, 0, hint("e", s.p.T("screen.key.other-code")))
	}
	if d.form.active {
		keys = d.form.hints(s)
	}
	foot := flow(keys, w, 3)
	if d.err != nil {
		foot = append(in(themes.Critical, s.p.T("screen.plan.failed", triage.ErrorText(d.err))).wrap(w), foot...)
	}
	inside := s.frame(b, strong(s.p.Msg(d.plan.Title)), w, b.h)
	if !d.said.Empty() {
		b.part(0, b.h-1, b.w, 1).putCentre(0, in(themes.Good, " "+s.p.Msg(d.said)+" "))
	}
	inside.bottom(len(foot)).lines(foot)
	if fields := d.form.lines(s, w); len(fields) > 0 && (d.form.active || inside.h >= 2*len(fields)+8) {
		inside.top(len(fields)).lines(fields)
		inside.top(1).fill(s.g.Rule, themes.Faint)
	}
	d.scroll.draw(s, inside, rows)
}
