package cli

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cachetriage/cachetriage/internal/act/audit"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

var aboutFamilies = []audit.Check{audit.TTLSpread, audit.Waves, audit.HotKeys, audit.BigKeys, audit.NoTTL, audit.Locks, audit.NullMarkers}

const auditIndent = 2

// gravestFirst is the order of the page.
var gravestFirst = []audit.Status{audit.Fail, audit.Warn, audit.Waived, audit.NotCheckable, audit.Pass}

// auditPage is the checklist. It spells out what needs doing, and only names the other checks unless all are asked for.
func auditPage(p text.Printer, report audit.Report, all bool) string {
	p.Families = report.Families
	var spelt, named strings.Builder
	var totals []triage.Arg
	for _, status := range gravestFirst {
		lines := slices.DeleteFunc(slices.Clone(report.Lines), func(l audit.Line) bool { return l.Status != status })
		names := checkNames(report, status)
		totals = append(totals, triage.Count(len(names)))
		switch {
		case all || status == audit.Fail || status == audit.Warn:
			for _, section := range auditSections(lines) {
				spelt.WriteString("\n" + sectionText(p, section))
			}
		case len(names) > 0:
			named.WriteString(hang(p.Msg(status.Word()), len("not checkable  "), strings.Join(names, ", ")))
		}
	}
	foot := hang("", 0, p.T("audit.totals", totals...))
	if !all {
		foot += hang("", 0, p.T("audit.more"))
	}
	return spelt.String() + adviceText(p, report, all) + "\n" + named.String() + foot
}

// checkNames lists the checks whose gravest line has this status.
func checkNames(report audit.Report, status audit.Status) []string {
	graver := gravestFirst[:slices.Index(gravestFirst, status)]
	return lists.Distinct(report.Lines, func(l audit.Line) string {
		outdoes := func(other audit.Line) bool { return other.Check == l.Check && slices.Contains(graver, other.Status) }
		if l.Status != status || slices.ContainsFunc(report.Lines, outdoes) {
			return ""
		}
		return string(l.Check)
	})
}

func sectionText(p text.Printer, section auditSection) string {
	titles := lists.Map(section.checks, func(c audit.Check) triage.Arg {
		return triage.Sub(triage.M("audit.heading", triage.Sub(c.Title()), triage.Name(string(c))))
	})
	status := p.Msg(section.entries[0][0].Status.Word())
	var b strings.Builder
	b.WriteString(hang(status, ansi.StringWidth(status)+2, p.Arg(triage.Arg{Kind: triage.ArgList, List: titles})))
	for i, group := range section.entries {
		line := group[0]
		b.WriteString(hang("", auditIndent, p.Msg(p.Brief(line.Text))) + alikeSubjects(p, group[1:]))
		// Lines in a row that share their fix have it once, under the last.
		if next := section.entries[i+1:]; len(next) == 0 || !sameMsg(next[0][0].Fix, line.Fix) {
			b.WriteString(auditFix(p, line.Fix))
		}
	}
	return b.String()
}

func alikeSubjects(p text.Printer, lines []audit.Line) string {
	if len(lines) == 0 {
		return ""
	}
	names := lists.Distinct(lines, func(l audit.Line) string {
		if args := l.Text.Args; len(args) > 0 && args[0].Kind == triage.ArgKey { // Several keys may be of one family.
			return p.Arg(args[0])
		}
		return subjectOf(p, l)
	})
	// One to a line, since a key may hold spaces and commas.
	next := "\n" + padded("", auditIndent+2)
	return padded("", auditIndent) + p.T("audit.alike", triage.Count(len(lines))) + next + strings.Join(names, next) + "\n"
}

func auditFix(p text.Printer, fix triage.Msg) string {
	switch said := p.T("audit.fix", triage.Sub(fix)); {
	case fix.Empty():
		return ""
	case text.IsToPaste(fix):
		return padded("", auditIndent) + said + "\n"
	default:
		return hang("", auditIndent, said)
	}
}

type auditJSON struct {
	Schema   int                `json:"schema"`
	Time     string             `json:"time"`
	Name     string             `json:"name,omitempty"`
	Status   audit.Status       `json:"status"`
	Checks   []auditLineJSON    `json:"checks"`
	Uncached *uncachedJSON      `json:"without_cache"`
	Advice   *export.AdviceJSON `json:"worth_fixing"`
}

type uncachedJSON struct {
	Reads    float64          `json:"db_reads"`
	Now      float64          `json:"db_reads_now"`
	Peak     float64          `json:"db_reads_peak"`
	PerMiss  float64          `json:"reads_per_miss"`
	Measured bool             `json:"reads_per_miss_measured"`
	Families []familyLossJSON `json:"families"`
}

type familyLossJSON struct {
	Family string  `json:"family"`
	Extra  float64 `json:"extra_db_reads"`
}

type auditLineJSON struct {
	Check   audit.Check  `json:"check"`
	Subject string       `json:"subject,omitempty"`
	Status  audit.Status `json:"status"`
	Summary string       `json:"summary"`
	Fix     string       `json:"fix,omitempty"`
}

// writeAuditJSON prints the checklist as one JSON object, always in English.
func writeAuditJSON(w io.Writer, redact bool, name string, report audit.Report) error {
	p := text.Printer{Redact: redact, Families: report.Families}
	doc := auditJSON{Schema: 1, Time: time.Now().UTC().Format(time.RFC3339), Name: name, Status: report.Status()}
	for _, l := range report.Lines {
		doc.Checks = append(doc.Checks, auditLineJSON{l.Check, subjectOf(p, l), l.Status, p.Msg(l.Text), p.Msg(l.Fix)})
	}
	if u := report.Uncached; u != nil {
		doc.Uncached = &uncachedJSON{
			Reads: math.Round(u.Reads()), Now: math.Round(u.Now), Peak: math.Round(u.Peak.Reads), PerMiss: 1,
			Families: lists.Map(u.Families, func(e triage.Earnings) familyLossJSON {
				return familyLossJSON{p.Pattern(e.Family), math.Round(e.Saved.V)}
			}),
		}
	}
	doc.Advice = export.NewAdviceJSON(p, report.Advice)
	return writeJSON(w, doc)
}

// subjectOf redacts the subject if it is a family of keys, and leaves a server's address whole.
func subjectOf(p text.Printer, l audit.Line) string {
	if slices.Contains(aboutFamilies, l.Check) || strings.Contains(l.Subject, "*") {
		return p.Pattern(l.Subject)
	}
	return p.Escape(l.Subject)
}
