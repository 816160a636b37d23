package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/act/audit"
	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func auditCommand() *cobra.Command {
	var asJSON, all bool
	var watch time.Duration
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Run the launch checklist against live servers",
		Long: `audit watches the servers for a few seconds, then checks TTLs, hot keys, null markers,
filters, memory, failover, connections and its own accounts. It prints the failures and warnings,
each with its fix, and what else is worth fixing. It writes nothing.

Exit 0: no line failed. 1: one did. 2: a server gave nothing to judge.`,
		Example: `  cachetriage audit --redis cache1:6379 --mysql mysql://monitor@db1/shop
  cachetriage audit --waive replica --waive 'no-ttl=settings:*'
  cachetriage audit --json | jq '.checks[] | select(.status == "fail")'`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runAudit(cmd, watch, asJSON, all) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the checklist as one JSON object")
	cmd.Flags().BoolVar(&all, "all", false, "also spell out what passed, was waived or cannot be checked")
	cmd.Flags().AddFlagSet(config.Flags(config.Checklist))
	cmd.Flags().DurationVar(&watch, "for", audit.DefaultWatch, "`TIME` to watch before judging")
	return cmd
}

func runAudit(cmd *cobra.Command, watch time.Duration, asJSON, all bool) error {
	if watch <= 0 || watch > time.Hour {
		return errors.New("--for must be above 0 and at most 1h")
	}
	s, err := loadServers(cmd)
	if err != nil {
		return err
	}
	defer s.targets.Close()
	waivers, err := audit.ParseWaivers(s.cfg.Waive)
	if err != nil {
		return err
	}
	// No probe: its requests fill keys, and an audit changes nothing.
	m := session.NewMonitor(s.cfg, s.targets, monitor.Options{Interval: time.Second, HotKeys: true})
	env := audit.Env{Config: s.cfg, Targets: s.targets, Frames: m.Subscribe(16).Frames(), Watch: watch, Waivers: waivers}
	env.Earlier = recall(cmd.Context(), s)
	var report audit.Report
	if err := session.Observe(cmd.Context(), m, func(ctx context.Context) (err error) {
		select {
		case <-m.Contacted():
		case <-ctx.Done():
			return ctx.Err()
		}
		if !asJSON {
			_, _ = fmt.Fprintln(cmd.OutOrStdout(), s.printer.T("audit.watching", triage.Duration(watch)))
		}
		report, err = audit.Run(ctx, env)
		return err
	}); err != nil {
		return err
	}
	if asJSON {
		err = writeAuditJSON(cmd.OutOrStdout(), s.cfg.Redact, s.cfg.Name, report)
	} else {
		_, err = io.WriteString(cmd.OutOrStdout(), auditPage(s.printer, report, all))
	}
	switch {
	case err != nil:
		return err
	case !report.Unseen.Empty():
		return errors.New(s.printer.Msg(report.Unseen))
	case report.Count(audit.Fail) > 0:
		return errFailed
	}
	return nil
}

// recall reads the history that the dashboard and watch keep of these servers. An audit does without what it cannot read.
func recall(ctx context.Context, s settings) (earlier audit.Earlier) {
	dir, err := s.cfg.HistoryDir(s.targets)
	if err != nil || s.cfg.NoHistory {
		return earlier
	}
	archive, err := record.OpenHistory(dir)
	if err != nil {
		return earlier
	}
	now := time.Now()
	for frame, damage := range archive.Skim(now.Add(-audit.PeakSpan), now, now) {
		if ctx.Err() != nil {
			break
		}
		if damage == nil {
			earlier.Add(&frame, now)
		}
	}
	return earlier
}
