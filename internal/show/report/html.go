package report

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

//go:embed report.css
var style string

// WriteHTML writes the report as one page that runs no script and loads nothing.
func (r *Report) WriteHTML(ctx context.Context, out io.Writer) error {
	if err := r.zoom(ctx); err != nil {
		return err
	}
	h := &htmlPage{Report: r, out: bufio.NewWriter(out)}
	h.printf(`<!doctype html>
<html lang="%s">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s</style>
</head>
<body>
<main>
`, cmp.Or(r.Printer.Lang, text.English), html.EscapeString(r.title()), style)
	r.layOut(h)
	h.printf("</main>\n</body>\n</html>\n")
	return h.out.Flush()
}

type htmlPage struct {
	*Report
	out *bufio.Writer // keeps its first error for Flush
}

func (h *htmlPage) printf(format string, args ...any) { _, _ = fmt.Fprintf(h.out, format, args...) }

func (h *htmlPage) heading(level int, anchor, title string) {
	if anchor != "" {
		anchor = ` id="` + anchor + `"`
	}
	h.printf("<h%d%s>%s</h%[1]d>\n", level, anchor, markUp(title))
}

func (h *htmlPage) paragraph(s string) { h.printf("<p>%s</p>\n", markUp(s)) }

func (h *htmlPage) list(items []string) {
	if len(items) > 0 {
		h.printf("<ul>\n%s</ul>\n", wrap("<li>%s</li>\n", items))
	}
}

func (h *htmlPage) table(head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	h.printf("<div class=\"scroll\"><table>\n<thead><tr>%s</tr></thead>\n<tbody>\n", wrap("<th>%s</th>", head))
	for _, row := range rows {
		h.printf("<tr>")
		for _, cell := range row {
			if len(cell) <= len("2006-01-02 15:04:05 -07:00") {
				h.printf(`<td class="short">%s</td>`, markUp(cell))
			} else {
				h.printf("<td>%s</td>", markUp(cell))
			}
		}
		h.printf("</tr>\n")
	}
	h.printf("</tbody>\n</table></div>\n")
}

func (h *htmlPage) sql(statement string) { h.printf("<pre>%s</pre>\n", html.EscapeString(statement)) }

func wrap(format string, items []string) string {
	return strings.Join(lists.Map(items, func(item string) string { return fmt.Sprintf(format, markUp(item)) }), "")
}

func markUp(s string) string {
	var b strings.Builder
	spans(s, func(kind, run string) {
		run = html.EscapeString(run)
		switch kind {
		case codeSpan:
			b.WriteString("<code>" + run + "</code>")
		case linkSpan:
			fmt.Fprintf(&b, `<a href="#finding-%s">%[1]s</a>`, run)
		case tagSpan:
			state, word, _ := strings.Cut(run, " ")
			fmt.Fprintf(&b, `<span class="tag %s">%s</span>`, state, word)
		default:
			b.WriteString(run)
		}
	})
	return b.String()
}
