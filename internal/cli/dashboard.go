package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/act/mitigate"
	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui"
)

// dashboardRecall is the longest range of the charts.
const dashboardRecall = 24 * time.Hour

func runDashboard(cmd *cobra.Command, _ []string) error {
	s, err := loadServers(cmd)
	if err != nil {
		return err
	}
	defer s.targets.Close()
	if err := needTerminal(cmd); err != nil {
		return err
	}
	return showDashboard(cmd, s, nil)
}

// showDashboard watches the targets on the screen until the operator quits. Only the demo has a stage.
func showDashboard(cmd *cobra.Command, s settings, stage triage.Stage) error {
	watching, err := session.New(s.cfg, s.targets, session.Options{Printer: s.printer, Charts: true})
	if err != nil {
		return err
	}
	curer := mitigate.New(s.cfg, s.targets, watching.Note)
	defer curer.Close()
	watching.AttachCurer(curer)
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()

	// The screen comes up at once, while the history is read. A refusal closes the snapshots, which ends it.
	polled := make(chan error, 1)
	go func() {
		watching.Recall(ctx, dashboardRecall)
		polled <- watching.Poll(ctx)
	}()
	err = ui.Run(ctx, ui.Options{
		Snapshots: watching.Snapshots(), Printer: s.printer, Theme: s.theme, Controls: watching.Monitor, Curer: curer, Stage: stage,
		Suspend: func() func() { watching.Suspend(); return watching.Resume },
		Input:   cmd.InOrStdin(), Output: cmd.OutOrStdout(),
	})
	stop()
	return errors.Join(err, <-polled)
}
