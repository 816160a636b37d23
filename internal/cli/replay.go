package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/config"
	"github.com/cachetriage/cachetriage/internal/export"
	"github.com/cachetriage/cachetriage/internal/record"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/ui"
)

func init() { register(newReplay) }

// historyLead is how long before its end a replay of the history starts.
const historyLead = 5 * time.Minute

var errNothingThen = errors.New("nothing was being watched in that period; widen --from and --to")

func newReplay() *cobra.Command {
	var when period
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay [FILE]",
		Short: "Play a recording or the history on the dashboard",
		Long: `replay shows the verdicts as they were recorded, with pause, speed, seek and
jump-to-incident; ? lists the keys. It connects to nothing and applies no cure.
Without FILE it plays the history, from five minutes before its end.`,
		Example: `  cachetriage replay --from 03:05
  cachetriage replay run.ctr
  cachetriage replay --json --from 2h | jq -c 'select(.state == "incident")'`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error { return runReplay(cmd, args, when, asJSON) },
	}
	when.addFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the lines of watch --json, all at once")
	return cmd
}

func runReplay(cmd *cobra.Command, args []string, when period, asJSON bool) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	archive, err := openArchive(cfg, args)
	if err != nil {
		return err
	}
	first, last, err := archive.Span()
	if err != nil {
		return err
	}
	from, to, err := when.within(first, last, time.Local)
	if err != nil {
		return err
	}
	if asJSON {
		// Open ends take in what lies beyond a step of the clock, and damage after the last sound frame.
		if when.from == "" {
			from = time.Time{}
		}
		if when.to == "" {
			to = time.Time{}
		}
		return replayJSON(cmd, cfg, archive, from, to)
	}
	if archive.IsHistory() && when.from == "" {
		from = to.Add(-historyLead)
	}
	return play(cmd, cfg, newPlayer(archive, first, to, from))
}

func replayJSON(cmd *cobra.Command, cfg *config.Config, archive *record.Archive, from, to time.Time) error {
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	lines := export.NewJSONLines(out, archive.Name, cfg.Redact || archive.Redacted)
	fault, printed := error(nil), false
	for f, err := range readAhead(archive.Outlines(from, to)) {
		if err != nil {
			fault = cmp.Or(fault, err)
			continue
		}
		if err := cmp.Or(cmd.Context().Err(), lines.Write(f)); err != nil {
			return err
		}
		printed = true
	}
	if err := out.Flush(); err != nil {
		return err
	}
	switch {
	case printed:
		return partly(fault)
	case fault != nil:
		return fault
	}
	return errNothingThen
}

// readAhead decodes on a goroutine of its own, since that is half the work of printing.
func readAhead(frames iter.Seq2[triage.Frame, error]) iter.Seq2[triage.Frame, error] {
	type read struct {
		frame triage.Frame
		err   error
	}
	return func(yield func(triage.Frame, error) bool) {
		ahead, done := make(chan read, 8), make(chan struct{})
		defer close(done)
		go func() {
			defer close(ahead)
			for frame, err := range frames {
				select {
				case ahead <- read{frame, err}:
				case <-done:
					return
				}
			}
		}()
		for r := range ahead {
			if !yield(r.frame, r.err) {
				return
			}
		}
	}
}

// partly is the error of a command that has shown all that it could read.
func partly(fault error) error {
	if fault == nil {
		return nil
	}
	return fmt.Errorf("%w; the rest was shown", fault)
}

// replayRecording plays a recording that is held in memory, over and over. The demo uses it where there is no server.
func replayRecording(cmd *cobra.Command, cfg *config.Config, name string, data []byte) error {
	archive, err := record.FromBytes(name, data)
	if err != nil {
		return err
	}
	first, last, err := archive.Span()
	if err != nil {
		return err
	}
	p := newPlayer(archive, first, last, first)
	p.loop = true
	return play(cmd, cfg, p)
}

func play(cmd *cobra.Command, cfg *config.Config, p *player) error {
	printer, theme, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	printer.Redact = printer.Redact || p.archive.Redacted

	ctx, stop := context.WithCancel(cmd.Context())
	ended := make(chan error, 1)
	go func() { ended <- p.run(ctx) }()
	err = ui.Run(ctx, ui.Options{Snapshots: p.snapshots, Printer: printer, Theme: theme, Player: p, Input: cmd.InOrStdin(), Output: cmd.OutOrStdout()})
	stop()
	fault := <-ended
	if errors.Is(err, ui.ErrNoTerminal) {
		return errors.New("replay needs a terminal; without one, use replay --json or report")
	}
	return cmp.Or(err, partly(fault))
}
