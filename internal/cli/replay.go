package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui"
)

// historyLead is how long before its end a replay of the history starts.
const historyLead = 5 * time.Minute

func replayCommand() *cobra.Command {
	var when session.Period
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay [FILE]",
		Short: "Play a recording or the history on the dashboard",
		Long: `replay shows the verdicts as they were recorded, with pause, speed, seek and
jump-to-incident; ? lists the keys. It connects to nothing and applies no cure.
Without FILE it plays the history, from five minutes before its end.
With --record it plays nothing, and copies the period to a new recording.`,
		Example: `  cachetriage replay --from 03:05
  cachetriage replay run.ctr
  cachetriage replay --from 03:00 --to 03:20 --redact --record incident.ctr
  cachetriage replay --json --from 2h | jq -c 'select(.state == "incident")'`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error { return runReplay(cmd, args, when, asJSON) },
	}
	addPeriodFlags(cmd, &when)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the lines of watch --json, all at once")
	return cmd
}

func runReplay(cmd *cobra.Command, args []string, when session.Period, asJSON bool) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	selected, err := session.Select(cfg, args, when)
	if err != nil {
		return err
	}
	// A recording that the config file names is the watcher's.
	if cmd.Flags().Changed("record") {
		if err := cutReplay(cmd, cfg, selected); err != nil || !asJSON {
			return err
		}
	}
	if asJSON {
		return selected.WriteJSON(cmd.Context(), cmd.OutOrStdout(), cfg.Redact)
	}
	selected.DefaultTo(historyLead)
	return showReplay(cmd, cfg, session.NewPlayer(selected.Archive, selected.First, selected.To, selected.From), selected.Redacted)
}

func cutReplay(cmd *cobra.Command, cfg *config.Config, selected session.Selection) error {
	if selected.IsHistory() && selected.Typed.From == "" {
		return errors.New("--record needs to know where in the history to begin; add --from, as in --from 14:00 --to 14:30")
	}
	printer, _, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	polls, err := selected.Cut(cmd.Context(), cfg, cfg.Record)
	if polls == 0 {
		return err
	}
	stamp := func(t time.Time) triage.Arg { return triage.Name(printer.In(t).Format(time.DateTime)) }
	cmd.PrintErrln(printer.T("report.cut", triage.Name(cfg.Record), triage.Count(polls), stamp(selected.From), stamp(selected.To)))
	if err != nil {
		return fmt.Errorf("%w; the rest was written", err)
	}
	return nil
}

func showReplay(cmd *cobra.Command, cfg *config.Config, player *session.Player, redacted bool) error {
	printer, theme, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	printer.Redact = printer.Redact || redacted

	ctx, stop := context.WithCancel(cmd.Context())
	ended := make(chan error, 1)
	go func() { ended <- player.Run(ctx) }()
	err = ui.Run(ctx, ui.Options{Snapshots: player.Snapshots, Printer: printer, Theme: theme, Player: player, Input: cmd.InOrStdin(), Output: cmd.OutOrStdout()})
	stop()
	damage := <-ended
	if errors.Is(err, ui.ErrNoTerminal) {
		return errors.New("replay needs a terminal; without one, use replay --json or report")
	}
	return cmp.Or(err, damage)
}

func addPeriodFlags(cmd *cobra.Command, p *session.Period) {
	cmd.Flags().StringVar(&p.From, "from", "", "begin at `TIME`: 14:02, '2026-01-05 14:02', RFC 3339, or 2h for that long before the end")
	cmd.Flags().StringVar(&p.To, "to", "", "end at `TIME`, written as for --from")
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("%s takes one FILE, and a value with a space needs quotes, as in --from '2026-01-05 14:00'", cmd.Name())
	}
	return nil
}
