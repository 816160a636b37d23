package report

import (
	"bufio"
	"io"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/show/compare"
)

// WriteComparison writes a comparison as Markdown, for a pull request.
func WriteComparison(out io.Writer, page compare.Page) error {
	m := &markdown{out: bufio.NewWriter(out)}
	m.block("**" + inline(page.Headline) + "**")
	for _, t := range page.Tables {
		m.table(t.Head, lists.Map(t.Rows, func(row []string) []string {
			row = slices.Clone(row)
			if last := len(row) - 1; t.Named && row[last] != "" {
				row[last] = code(row[last])
			}
			return row
		}))
	}
	m.list(page.Notes)
	return m.out.Flush()
}
