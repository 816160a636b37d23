package report

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

// WriteMarkdown writes the report as GitHub-flavoured Markdown.
func (r *Report) WriteMarkdown(out io.Writer) error {
	m := &markdown{Report: r, out: bufio.NewWriter(out)}
	r.layOut(m)
	return m.out.Flush()
}

type markdown struct {
	*Report
	out   *bufio.Writer // keeps its first error for Flush
	begun bool
}

func (m *markdown) block(lines ...string) {
	if len(lines) == 0 {
		return
	}
	if m.begun {
		_ = m.out.WriteByte('\n')
	}
	m.begun = true
	_, _ = m.out.WriteString(strings.Join(lines, "\n") + "\n")
}

func (m *markdown) heading(level int, _, title string) {
	m.block(strings.Repeat("#", level) + " " + inline(title))
}

func (m *markdown) paragraph(s string) {
	if s != "" {
		m.block(inline(s))
	}
}

func (m *markdown) list(items []string) {
	m.block(lists.Map(items, func(item string) string { return "- " + inline(item) })...)
}

func (m *markdown) table(head []string, rows [][]string) {
	line := func(cells []string) string {
		// A bar ends a cell even inside code.
		return "| " + strings.Join(lists.Map(cells, func(cell string) string { return strings.ReplaceAll(inline(cell), "|", `\|`) }), " | ") + " |"
	}
	if len(rows) > 0 {
		m.block(slices.Concat([]string{line(head), strings.Repeat("|---", len(head)) + "|"}, lists.Map(rows, line))...)
	}
}

func (m *markdown) sql(statement string) {
	fence := fenceFor(statement, 3)
	m.block(fence+"sql", statement, fence)
}

// charts draws a line of bars for each metric. Each bar is the worst of its time, so that a spike shows.
func (m *markdown) charts(p *plot, metrics []triage.Metric, _ []triage.Event) {
	const width = 60
	bars := []rune("▁▂▃▄▅▆▇█")
	lines, overall := []string{"```text"}, p.overall()
	for i, metric := range metrics {
		if overall[i].Count == 0 {
			continue
		}
		top := axisTop(metric, overall[i].High)
		var line []rune
		for chunk := range slices.Chunk(p.buckets, (len(p.buckets)+width-1)/width) {
			var s export.Spread
			for _, b := range chunk {
				s.Merge(b.values[i])
			}
			bar := ' '
			if v := s.Worst(metric); v.OK {
				bar = bars[int(min(max(v.V/top, 0), 1)*float64(len(bars)-1)+0.5)]
			}
			line = append(line, bar)
		}
		lines = append(lines, string(line)+"  "+m.Printer.Msg(export.Titles[metric]))
	}
	if len(lines) > 1 {
		m.block(append(lines, "```")...)
	}
}

// markup is whatever could begin emphasis, a link, a tag, an entity, a formula or a heading.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<&~$]|\\b_+|_+\\b|^[#>+=-]+ |://|www\\.")

func inline(s string) string {
	var b strings.Builder
	spans(s, func(kind, run string) {
		switch kind {
		case codeSpan:
			fence := fenceFor(run, 1)
			if len(fence) > 1 || run == "" {
				run = " " + run + " "
			}
			b.WriteString(fence + run + fence)
		case tagSpan:
			_, word, _ := strings.Cut(run, " ")
			b.WriteString("**" + word + "**")
		default:
			b.WriteString(markup.ReplaceAllStringFunc(run, func(found string) string {
				switch {
				case found == "www.":
					return `www\.`
				case found[0] == '_':
					return strings.Repeat(`\_`, len(found))
				}
				return `\` + found
			}))
		}
	})
	return b.String()
}

// fenceFor returns more backticks than s has in a row.
func fenceFor(s string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence
}
