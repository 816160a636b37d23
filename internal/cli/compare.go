package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/show/compare"
	"github.com/cachetriage/cachetriage/internal/show/report"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

type compareOptions struct {
	within         string
	markdown, json bool
}

func compareCommand() *cobra.Command {
	var o compareOptions
	cmd := &cobra.Command{
		Use:   "compare BEFORE AFTER",
		Short: "Say whether a change made a load test better or worse",
		Long: `compare sets two runs side by side, and says which differences are beyond their
noise. A run is a recording, a mark in the history (up to the next mark), or a
period of it, as 14:00..14:10. It exits 1 if AFTER is worse, and 2 if the runs
are too short, noisy or unlike to tell.`,
		Example: `  cachetriage compare main.ctr fix.ctr
  cachetriage compare main.ctr fix.ctr --markdown > comment.md
  cachetriage compare before after`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("compare takes two runs, BEFORE and AFTER: recordings, marks, or periods such as 14:00..14:10")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runCompare(cmd, args, o) },
	}
	cmd.Flags().StringVar(&o.within, "in", "", "look for the marks or periods in `FILE`, a recording or the folder of a history")
	cmd.Flags().BoolVar(&o.markdown, "markdown", false, "print Markdown, for a pull request")
	cmd.Flags().BoolVar(&o.json, "json", false, "print one JSON object")
	cmd.MarkFlagsMutuallyExclusive("markdown", "json")
	return cmd
}

func runCompare(cmd *cobra.Command, names []string, o compareOptions) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	printer, _, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	var runs []compare.Source
	for _, name := range names {
		s, err := session.SelectRun(cfg, name, o.within)
		if err != nil {
			return err
		}
		printer.Redact = printer.Redact || s.Redacted
		runs = append(runs, compare.Source{Name: name, Interval: s.Interval, From: s.From, To: s.To, Frames: s.Frames})
	}
	if runs[0].From.Equal(runs[1].From) && runs[0].To.Equal(runs[1].To) {
		return errors.New("BEFORE and AFTER are the same run")
	}
	c, err := compare.New(cmd.Context(), runs[0], runs[1])
	if err != nil {
		return err
	}
	if err := o.write(cmd.OutOrStdout(), printer, c); err != nil {
		return err
	}
	switch c.Verdict {
	case compare.Regressed:
		return errFailed
	case compare.Inconclusive:
		return errors.New(printer.Msg(c.Why))
	}
	return nil
}

func (o compareOptions) write(out io.Writer, p text.Printer, c *compare.Comparison) error {
	switch {
	case o.json:
		return writeJSON(out, c.Document(p.Redact))
	case o.markdown:
		p.ASCII = false // a file, whatever the terminal
		return report.WriteComparison(out, c.Page(p))
	}
	page := c.Page(p)
	printed := page.Headline + "\n" // whole, for head -1
	for _, t := range page.Tables {
		printed += "\n" + columns(p, t)
	}
	if len(page.Notes) > 0 {
		printed += "\n"
	}
	for _, note := range page.Notes {
		printed += hang("", 0, note)
	}
	_, err := io.WriteString(out, printed)
	return err
}

// columns lines a table up. Its last column wraps under itself.
func columns(p text.Printer, t compare.Table) string {
	const gap, longestName = 2, 120
	rows, last := append([][]string{t.Head}, t.Rows...), len(t.Head)-1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], ansi.StringWidth(row[i])+gap)
		}
	}
	var b strings.Builder
	for _, row := range rows {
		var label string
		for i, width := range widths {
			label += padded(row[i], width)
		}
		line := hang(label, ansi.StringWidth(label), p.Abridge(row[last], longestName))
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return b.String()
}
