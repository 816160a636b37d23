package export

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// PlainLines prints the lines of watch: one for each change, and nothing while nothing changes.
type PlainLines struct {
	out     io.Writer
	printer text.Printer
	state   triage.State
	gaps    map[triage.Evidence]triage.Msg // the reason last printed
	blocked map[string]string              // the line last printed for each open finding's bot
}

// NewPlainLines prints to w, with at most one write for each frame.
func NewPlainLines(w io.Writer, p text.Printer) *PlainLines {
	return &PlainLines{out: w, printer: p, gaps: map[triage.Evidence]triage.Msg{}}
}

// Write prints what has changed since the frame before.
func (l *PlainLines) Write(f triage.Frame) error {
	l.printer.Families = f.Sample.Patterns()
	changes := slices.Concat(l.events(f), l.bots(f.Verdict.Findings), l.losses(newsworthy(f)))
	if v := f.Verdict; v.State != l.state {
		l.state = v.State
		if why := l.printer.Msg(v.Why); why != "" || len(changes) == 0 {
			changes = slices.Insert(changes, 0, why)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	lead := l.printer.In(f.Sample.At).Format(time.DateTime) + "  " + stateWord(l.printer, l.state) + "  "
	var b strings.Builder
	for _, change := range changes {
		b.WriteString(strings.TrimRight(lead+change, " ") + "\n")
	}
	_, err := io.WriteString(l.out, b.String())
	return err
}

func (l *PlainLines) events(f triage.Frame) (lines []string) {
	p := l.printer
	for _, e := range f.Events {
		i := slices.IndexFunc(f.Verdict.Findings, func(found triage.Finding) bool { return found.ID == e.Finding })
		switch {
		case e.Kind == triage.StateChanged: // every line has the state
		case i >= 0 && (e.Kind == triage.Opened || e.Kind == triage.Changed):
			found := f.Verdict.Findings[i]
			lead := p.T("out.finding", triage.Sub(found.Title()), triage.Sub(triage.Term(found.Confidence)), triage.Sub(found.Summary))
			lines = append(lines, strings.Join(append([]string{lead}, explain(p, found)...), " | "))
		default:
			lines = append(lines, p.Msg(e.Signed()))
		}
	}
	return lines
}

// bots gives each line once. The access log may name a bot only some seconds after its finding has opened.
func (l *PlainLines) bots(findings []triage.Finding) (lines []string) {
	blocked := map[string]string{}
	for _, f := range findings {
		line := blockLine(l.printer, f)
		if line != "" && line != l.blocked[f.ID] {
			lines = append(lines, line)
		}
		blocked[f.ID] = cmp.Or(line, l.blocked[f.ID])
	}
	l.blocked = blocked
	return lines
}

// newsworthy holds back the gaps without a remedy of their own while the state is blind, whose line names the cause.
func newsworthy(f triage.Frame) []triage.Gap {
	return slices.DeleteFunc(slices.Clone(f.Sample.Missing), func(g triage.Gap) bool {
		return f.Verdict.State == triage.Blind && g.Remedy.Empty()
	})
}

// losses names each missing kind of evidence once for each reason, so that one which comes and goes fills no log.
func (l *PlainLines) losses(gaps []triage.Gap) (lines []string) {
	for i, g := range gaps {
		again := slices.ContainsFunc(gaps[:i], func(other triage.Gap) bool { return other.Evidence == g.Evidence })
		if !again && !g.Why.SamePhrase(l.gaps[g.Evidence]) {
			l.gaps[g.Evidence] = g.Why
			lines = append(lines, gapLine(l.printer, g))
		}
	}
	return lines
}

func gapLine(p text.Printer, g triage.Gap) string {
	evidence, why := triage.Sub(triage.Term(g.Evidence)), triage.Sub(g.Why)
	line := p.T("out.gap", evidence, why)
	if g.Partial {
		line = p.T("out.gap.partial", evidence, why)
	}
	if g.Remedy.Empty() {
		return line
	}
	return line + " | " + p.Msg(g.Remedy)
}
