package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// watchRecall is enough history for the usual levels and an open incident. watch draws no charts.
const watchRecall = 15 * time.Minute

var (
	errTimeUp   = errors.New("--for is over")
	errNoOutput = errors.New("cannot write the output")
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Watch without a screen: lines, JSON, metrics, a webhook, or a gate for CI",
		Long: `watch prints a line for each change, or with --json one for each poll, until it is stopped.
With --fail-on it is a gate: exit 1 if that level was reached, and exit 2 if it could not see the run.`,
		Example: `  cachetriage watch --redis cache1:6379 --mysql mysql://monitor@db1/shop
  cachetriage watch --for 60s --fail-on incident
  cachetriage watch --json --listen 127.0.0.1:9815`,
		RunE: runWatch,
	}
	cmd.Flags().AddFlagSet(config.Flags(config.Gate))
	completeWith(cmd, "fail-on", "warning", "incident")
	return cmd
}

func runWatch(cmd *cobra.Command, _ []string) error {
	// One thread is enough, and avoids waking idle threads on every event.
	if os.Getenv("GOMAXPROCS") == "" {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	}
	s, err := loadServers(cmd)
	if err != nil {
		return err
	}
	defer s.targets.Close()
	cfg := s.cfg
	watching, err := session.New(cfg, s.targets, session.Options{Printer: s.printer, Warn: func(err error) {
		unstalled(func() { warn(cmd.ErrOrStderr(), err.Error()) })
	}})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)

	write := export.NewPlainLines(cmd.OutOrStdout(), s.printer).Write
	if cfg.JSON {
		write = export.NewJSONLines(cmd.OutOrStdout(), cfg.Name, cfg.Redact).Write
	}
	// Under `| head` the write must fail, not kill the process before its history is saved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	watching.Attach(session.Output{Name: "the output", Write: func(f triage.Frame) error {
		if err := write(f); err != nil {
			stop(fmt.Errorf("%w: %w", errNoOutput, err))
		}
		return nil
	}})
	gate := export.NewGate(triage.State(cfg.FailOn), cfg.Interval)
	counted := watching.Attach(session.Output{Name: "the summary", Write: func(f triage.Frame) error { gate.Add(f); return nil }})

	go session.PauseOnCtrlZ(ctx, watching.Monitor)
	watching.Recall(ctx, watchRecall)
	if cfg.For > 0 {
		// The slack lets in the poll that is due as the time runs out.
		defer time.AfterFunc(cfg.For+min(cfg.Interval/2, 300*time.Millisecond), func() { stop(errTimeUp) }).Stop()
	}
	if err := watching.Poll(ctx); err != nil {
		return err
	}
	ended := context.Cause(ctx)
	if errors.Is(ended, errNoOutput) && !errors.Is(ended, syscall.EPIPE) && !errors.Is(ended, syscall.EIO) {
		return ended // as on a full disk; the other two mean that the reader has left
	}
	if cfg.For == 0 && cfg.FailOn == "" {
		return nil
	}
	<-counted
	return judge(cmd, cfg, s.printer, gate, cfg.For > 0 && !errors.Is(ended, errTimeUp))
}

// judge prints the summary, beside JSON lines on stderr, and turns the gate's result into the exit code.
func judge(cmd *cobra.Command, cfg *config.Config, printer text.Printer, gate *export.Gate, cutShort bool) error {
	result, why := gate.Result()
	if cutShort && cfg.FailOn != "" && result != export.Failed {
		return errors.New("stopped before --for was over, so the run is not judged; leave out --for to end a gate with a signal")
	}
	summary := func(to io.Writer) { unstalled(func() { _, _ = io.WriteString(to, gate.Summary(printer)) }) }
	if !cfg.JSON {
		summary(cmd.OutOrStdout())
	} else if result != export.CouldNotJudge { // which leaves one line there
		summary(cmd.ErrOrStderr())
	}
	switch result {
	case export.Failed:
		return errFailed
	case export.CouldNotJudge:
		return errors.New(printer.Msg(why))
	default:
		return nil
	}
}
