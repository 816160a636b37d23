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
	all, err := loadStacks(cmd)
	if err != nil {
		return err
	}
	defer all.close()
	if err := needTerminal(cmd); err != nil {
		return err
	}
	return showStacks(cmd, all, nil)
}

// showDashboard is showStacks for one.
func showDashboard(cmd *cobra.Command, s settings, stage triage.Stage) error {
	return showStacks(cmd, stacks{s}, stage)
}

// showStacks watches the stacks on the screen until the operator quits. Only the demo has a stage.
func showStacks(cmd *cobra.Command, all stacks, stage triage.Stage) error {
	sessions, err := all.open(func(settings) session.Options { return session.Options{Charts: true} })
	if err != nil {
		return err
	}
	screens := make([]ui.Options, len(all))
	for i, s := range all {
		watching := sessions[i]
		curer := mitigate.New(s.cfg, s.targets, watching.Note)
		defer curer.Close()
		watching.AttachCurer(curer)
		screens[i] = ui.Options{
			Name: s.cfg.StackName(), Snapshots: watching.Snapshots(), Printer: s.printer, Theme: s.theme, Controls: watching.Monitor, Curer: curer, Stage: stage,
			Suspend: func() func() { watching.Suspend(); return watching.Resume },
			Input:   cmd.InOrStdin(), Output: cmd.OutOrStdout(),
		}
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()

	// The screen comes up at once, while the history is read. A lone stack's refusal closes the snapshots, which ends it.
	polled := make(chan error, 1)
	go func() {
		polled <- all.each(func(i int) error {
			sessions[i].Recall(ctx, dashboardRecall)
			return sessions[i].Poll(ctx)
		})
	}()
	err = ui.Run(ctx, screens...)
	stop()
	return errors.Join(err, <-polled)
}
