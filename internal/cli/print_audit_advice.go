package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/audit"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

const (
	// topAdvice is how many items the page has unless all are asked for.
	topAdvice    = 5
	adviceIndent = auditIndent + 3
)

// adviceText is "Worth fixing" on the audit's page. Each item has its evidence only if all is asked for.
func adviceText(p text.Printer, report audit.Report, all bool) string {
	advice := report.Advice
	if advice == nil || !report.Unseen.Empty() {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n" + p.T("screen.advice") + "\n")
	open := slices.DeleteFunc(advice.Open(), report.Says)
	shown := open
	if !all {
		shown = lists.First(open, topAdvice)
	}
	for n, item := range shown {
		b.WriteString(hang("  "+strconv.Itoa(n+1), adviceIndent, p.Msg(p.Brief(item.Summary))))
		var facts []string
		if all {
			facts = lists.Map(item.Evidence, p.Msg)
		}
		for _, q := range item.Queries {
			facts = append(facts, p.Abridge(p.SQL(q.Shape), pageWidth-adviceIndent))
		}
		if !item.Saves.Empty() {
			facts = append(facts, p.T("audit.saves", triage.Sub(item.Saves)))
		}
		for _, fact := range append(facts, p.T("audit.fix", triage.Sub(item.Fix))) {
			b.WriteString(hang("", adviceIndent, fact))
		}
	}
	switch {
	case len(shown) < len(open):
		b.WriteString(hang("", auditIndent, p.T("screen.more", triage.Count(len(open)-len(shown)))))
	case !advice.Settled:
		b.WriteString(hang("", auditIndent, p.T("audit.advice.early")))
	case len(advice.Open()) == 0:
		b.WriteString(hang("", auditIndent, p.Msg(advice.WhyNone())))
	case len(open) == 0:
		return ""
	}
	return b.String()
}
