package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui"
)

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

// showStacks watches the stacks on the screen until the operator quits. Only the demo has a stage.
func showStacks(cmd *cobra.Command, all stacks, stage triage.Stage) error {
	opened, err := openEach(all, func(s settings, o session.Options) (*session.Stack, error) {
		o.Alone = stage != nil
		return session.OpenStack(s.cfg, s.targets, o)
	})
	if err != nil {
		return err
	}
	return showOpened(cmd, opened, func(i int) ui.Options {
		return ui.Options{Name: all[i].cfg.StackName(), Printer: all[i].printer, Theme: all[i].theme, Stage: stage}
	})
}

// showOpened runs the stacks behind the screen. look gives each one's name and display.
func showOpened(cmd *cobra.Command, opened []*session.Stack, look func(stack int) ui.Options) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	// The screen comes up at once, while the history is read. A lone stack's refusal closes the snapshots, which ends it.
	var running errgroup.Group
	screens := make([]ui.Options, len(opened))
	for i, s := range opened {
		o := look(i)
		o.Snapshots, o.Controls, o.Curer, o.Suspend = s.Snapshots(), s, s.Curer(), s.Suspend
		o.Input, o.Output = cmd.InOrStdin(), cmd.OutOrStdout()
		screens[i] = o
		running.Go(func() error { return s.Run(ctx) })
	}
	err := ui.Run(ctx, screens...)
	stop()
	return errors.Join(err, running.Wait())
}
