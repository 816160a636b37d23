package report

import (
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// page is a format of report. Its strings are one line each, and may hold spans of code.
type page interface {
	heading(level int, anchor, title string)
	paragraph(s string)
	list(items []string)
	table(head []string, rows [][]string)
	sql(statement string)
	// charts draws the metrics, where the format can.
	charts(p *plot, metrics []triage.Metric, events []triage.Event)
}

// A span lies between two control characters. The printer escapes those in anything that a server sent.
const (
	codeSpan = "\x01"
	linkSpan = "\x02" // the number of a finding
	tagSpan  = "\x03" // a state, then a space and its word
	spanEnd  = "\x04"
)

func code(s string) string { return codeSpan + s + spanEnd }

// spans calls use for each run of s, with the kind of span that it is in, or "".
func spans(s string, use func(kind, run string)) {
	for s != "" {
		i := strings.IndexAny(s, codeSpan+linkSpan+tagSpan)
		if i < 0 {
			use("", s)
			return
		}
		use("", s[:i])
		run, rest, _ := strings.Cut(s[i+1:], spanEnd)
		use(s[i:i+1], run)
		s = rest
	}
}
