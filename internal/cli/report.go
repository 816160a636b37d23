package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/show/report"
)

func reportCommand() *cobra.Command {
	var when session.Period
	var html, asJSON bool
	cmd := &cobra.Command{
		Use:   "report [FILE]",
		Short: "Write the post-mortem of a recording or of the history",
		Long: `report prints what happened: each finding with its evidence, keys and queries, the
cures and their effect, and the timeline. Without FILE it reads the last day of the
history. Times are in this machine's zone; set TZ for another.`,
		Example: `  cachetriage report --from 14:00 --to 14:30 > incident.md
  cachetriage report --from 7d --html --redact > week.html
  TZ=Asia/Shanghai cachetriage report run.ctr --html > run.html`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error { return runReport(cmd, args, when, html, asJSON) },
	}
	addPeriodFlags(cmd, &when)
	cmd.Flags().BoolVar(&html, "html", false, "print one self-contained HTML page with charts, in place of Markdown")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, in place of Markdown")
	return cmd
}

func runReport(cmd *cobra.Command, args []string, when session.Period, html, asJSON bool) error {
	if html && asJSON {
		return errors.New("a report has one form; give --html or --json")
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if html && len(args) > 0 && strings.HasSuffix(args[0], ".html") {
		return errors.New("FILE is the recording to read, and --html takes no value; write --html > report.html")
	}
	selected, err := session.Select(cfg, args, when)
	if err != nil {
		return err
	}
	selected.DefaultTo(24 * time.Hour)
	printer, _, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	printer.Redact, printer.ASCII = printer.Redact || selected.Redacted, false // a file, whatever the terminal
	postMortem, err := report.New(cmd.Context(), report.Options{
		Name: selected.Name, Interval: selected.Interval, From: selected.From, To: selected.To, Printer: printer, Frames: selected.Frames,
	})
	if errors.Is(err, report.ErrNoFrames) {
		return session.ErrEmptyPeriod
	}
	if err != nil {
		return err
	}
	switch {
	case html:
		err = postMortem.WriteHTML(cmd.Context(), cmd.OutOrStdout())
	case asJSON:
		err = postMortem.WriteJSON(cmd.OutOrStdout())
	default:
		err = postMortem.WriteMarkdown(cmd.OutOrStdout())
	}
	if damage := postMortem.Damage(); err == nil && len(damage) > 0 {
		return session.DamageError(damage[0])
	}
	return err
}
