package cli

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/audit"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

var aboutFamilies = []audit.Check{audit.TTLSpread, audit.Waves, audit.HotKeys, audit.BigKeys, audit.NoTTL, audit.Locks, audit.NullMarkers}

const auditIndent = 17

// auditPage is the checklist. It says each thing once, and its totals count what it prints.
func auditPage(p text.Printer, report audit.Report) string {
	p.Families = report.Families
	var b strings.Builder
	printed := map[audit.Status]int{}
	for _, section := range auditSections(report.Lines) {
		titles := lists.Map(section.checks, func(c audit.Check) triage.Arg { return triage.Sub(c.Title()) })
		b.WriteString("\n" + hang("", 0, p.Arg(triage.Arg{Kind: triage.ArgList, List: titles})))
		for i, group := range section.entries {
			line := group[0]
			printed[line.Status]++
			b.WriteString(hang("  "+p.Msg(line.Status.Word()), auditIndent, p.Msg(p.Brief(line.Text))) + alikeSubjects(p, group[1:]))
			// Lines in a row that share their fix have it once, under the last.
			if next := section.entries[i+1:]; len(next) == 0 || !sameMsg(next[0][0].Fix, line.Fix) {
				b.WriteString(auditFix(p, line.Fix))
			}
		}
	}
	count := func(s audit.Status) triage.Arg { return triage.Count(printed[s]) }
	return b.String() + "\n" + p.T("audit.totals", count(audit.Fail), count(audit.Warn), count(audit.Pass), count(audit.NotCheckable)) + "\n"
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
	Schema int             `json:"schema"`
	Time   string          `json:"time"`
	Name   string          `json:"name,omitempty"`
	Status audit.Status    `json:"status"`
	Checks []auditLineJSON `json:"checks"`
	Outage *outageJSON     `json:"without_cache"`
}

type outageJSON struct {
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
	if e := report.Outage; e != nil {
		doc.Outage = &outageJSON{math.Round(e.WithoutRedis()), math.Round(e.Now), math.Round(e.Peak.Reads), fourPlaces(e.PerMiss), e.Measured, []familyLossJSON{}}
		for _, f := range e.Families {
			doc.Outage.Families = append(doc.Outage.Families, familyLossJSON{p.Pattern(f.Pattern), math.Round(f.Extra)})
		}
	}
	return writeJSON(w, doc)
}

// subjectOf redacts the subject if it is a family of keys, and leaves a server's address whole.
func subjectOf(p text.Printer, l audit.Line) string {
	if slices.Contains(aboutFamilies, l.Check) || strings.Contains(l.Subject, "*") {
		return p.Pattern(l.Subject)
	}
	return p.Escape(l.Subject)
}
