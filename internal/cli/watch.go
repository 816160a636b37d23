package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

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
	all, err := loadStacks(cmd)
	if err != nil {
		return err
	}
	defer all.close()
	sessions, err := openEach(all, func(s settings, o session.Options) (*session.Session, error) {
		o.Warn = func(err error) {
			unstalled(func() { warn(cmd.ErrOrStderr(), withStackName(s.cfg, all.several(), err).Error()) })
		}
		return session.Serve(cmd.Context(), s.cfg, s.targets, o)
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)

	// Under `| head` the write must fail, not kill the process before its history is saved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	gates, counted := make([]*export.Gate, len(all)), make([]<-chan struct{}, len(all))
	for i, s := range all {
		sessions[i].Attach(all.lines(s, cmd.OutOrStdout(), stop))
		gates[i] = export.NewGate(triage.State(s.cfg.FailOn), s.cfg.Interval)
		counted[i] = sessions[i].Attach(session.Output{Name: "the summary", Write: func(f triage.Frame) error { gates[i].Add(f); return nil }})
	}

	go session.PauseOnCtrlZ(ctx, lists.Map(sessions, func(s *session.Session) *monitor.Monitor { return s.Monitor })...)
	cfg := all[0].cfg // for the settings that every stack shares
	// The slack lets in the poll that is due as the time runs out.
	startClock := sync.OnceFunc(func() { time.AfterFunc(cfg.For+min(cfg.Interval/2, 300*time.Millisecond), func() { stop(errTimeUp) }) })
	err = all.each(func(i int) error {
		sessions[i].Recall(ctx)
		if cfg.For > 0 {
			startClock()
		}
		return sessions[i].Poll(ctx)
	})
	if err != nil {
		return err
	}
	ended := context.Cause(ctx)
	if errors.Is(ended, errNoOutput) && !errors.Is(ended, syscall.EPIPE) && !errors.Is(ended, syscall.EIO) {
		return ended // as on a full disk; the other two mean that the reader has left
	}
	if cfg.For == 0 && cfg.FailOn == "" {
		return nil
	}
	for _, done := range counted {
		<-done
	}
	return judge(cmd, all, gates, cfg.For > 0 && !errors.Is(ended, errTimeUp))
}

// lines is the output that prints one stack's lines, and stops the run if it cannot.
// Each frame is one write, which a file does not mix with another stack's.
func (all stacks) lines(s settings, out io.Writer, stop context.CancelCauseFunc) session.Output {
	write := export.NewPlainLines(all.prefixLines(s, out), s.printer).Write
	if s.cfg.JSON {
		write = export.NewJSONLines(out, s.cfg.Name, s.cfg.Redact).Write
	}
	return session.Output{Name: "the output", Write: func(f triage.Frame) error {
		if err := write(f); err != nil {
			stop(fmt.Errorf("%w: %w", errNoOutput, err))
		}
		return nil
	}}
}
