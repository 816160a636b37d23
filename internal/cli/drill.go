package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/act/drill"
	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

// drillInterval is the longest between two polls in a drill, whose guards act on them.
const drillInterval = 500 * time.Millisecond

// drillRun is one use of the command.
type drillRun struct {
	cmd         *cobra.Command
	opts        drill.Options
	yes, asJSON bool
	env         drill.Env
	printer     text.Printer
	page        io.Writer // for people; under --json, only what a prompt needs
}

func drillCommand() *cobra.Command {
	r := new(drillRun)
	o := &r.opts
	r.cmd = &cobra.Command{
		Use:   "drill penetration|breakdown|avalanche",
		Short: "Prove a protection under load, against your own API",
		Long: `drill causes a cache fault on purpose, raises the concurrency in steps, and counts what
reaches MySQL. It is a real incident: it shows its plan, asks first, and stops when MySQL suffers.
It removes only values that it has shown to be copies of what MySQL holds.

  penetration  asks for ids that do not exist
  breakdown    deletes one hot key under load
  avalanche    makes a cohort of keys expire together

Exit 0: protected. 1: not protected. 2: refused, or cannot tell.`,
		Example: `  cachetriage drill penetration --url 'http://shop/product/{id}'
  cachetriage drill breakdown --url 'http://shop/product/{id}' --key product:10086
  cachetriage drill avalanche --url 'http://shop/product/{id}' --key 'product:{id}' --yes --json`,
		ValidArgs: []string{string(triage.Penetration), string(triage.Breakdown), string(triage.Avalanche)},
		Args:      cobra.ArbitraryArgs, // Cobra's own check would quote a stray URL.
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				o.Kind = triage.Kind(args[0])
			}
			return r.run()
		},
	}
	flags := r.cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.URL, "url", "", "`URL` of the page to load, with {id} (default: the url of the [[cache]] entry)")
	flags.StringVar(&o.Key, "key", "", "the hot `KEY` to delete, or the family, such as 'product:{id}'")
	flags.BoolVar(&r.yes, "yes", false, "run the plan without asking")
	flags.BoolVar(&r.asJSON, "json", false, "print the plan and the result as one JSON object")
	flags.IntVar(&o.Concurrency, "concurrency", drill.MaxConcurrency, "`N` callers at the last step, from 10 to 1000")
	flags.DurationVar(&o.Step, "step", drill.DefaultStep, "`TIME` at each step")
	flags.DurationVar(&o.Calm, "calm", drill.DefaultCalm, "`TIME` to watch before the load")
	flags.IntVar(&o.Count, "count", 0, "`N` absent ids (default 500) or keys to expire (default 1000), at most 10000")
	flags.Int64Var(&o.FirstID, "first-id", 0, "the first absent `ID` (default: far above the table's largest)")
	flags.BoolVar(&o.Random, "random", false, "judge penetration by ids that never repeat, which null markers do not stop")
	flags.IntSliceVar(&o.Status, "status", nil, "the HTTP `STATUSES` to expect, such as 200,503 (default: that of the first answer)")
	flags.Float64Var(&o.MaxReads, "max-reads", 0, "`N` DB reads per request, deletion or expired key that still count as protected")
	flags.IntVar(&o.MaxRunning, "max-running", drill.DefaultMaxRunning, "stop when Threads_running passes `N`")
	flags.DurationVar(&o.MaxP99, "max-p99", drill.DefaultMaxP99, "stop when P99 passes `TIME`")
	flags.StringSliceVar(&o.Allow, "allow", nil, "the `REFUSALS` to lift: "+strings.Join(drill.Allowances, ", "))
	return r.cmd
}

func (r *drillRun) run() error {
	// A zero would mean the default, which for a limit is the opposite of what was asked.
	for _, name := range []string{"concurrency", "step", "calm", "count", "first-id", "max-reads", "max-running", "max-p99"} {
		if f := r.cmd.Flags().Lookup(name); f.Changed && strings.TrimSuffix(f.Value.String(), "s") == "0" {
			return fmt.Errorf("--%s must be above 0", name)
		}
	}
	s, err := loadServers(r.cmd)
	if err != nil {
		return err
	}
	defer s.targets.Close()
	cfg, targets := s.cfg, s.targets
	r.printer = s.printer
	if err := drill.Check(cfg, targets, r.opts); err != nil {
		return err
	}
	r.page = r.cmd.OutOrStdout()
	if r.asJSON {
		r.page = io.Discard
	}
	m := session.NewMonitor(cfg, targets, monitor.Options{Interval: drillInterval})
	r.env = drill.Env{Config: cfg, Targets: targets, Latest: func() triage.Frame { return m.Snapshot().Frame }}
	err = session.Observe(r.cmd.Context(), m, func(ctx context.Context) error {
		if cfg.SampleCommands && r.opts.Kind != triage.Penetration { // which removes no key
			session.AwaitRoles(ctx, m)
		}
		return r.perform(ctx)
	})
	return inWords(r.printer, err)
}

func (r *drillRun) perform(ctx context.Context) error {
	d, err := drill.Prepare(ctx, r.env, r.opts)
	if err != nil {
		return err
	}
	defer d.Close()
	plan := drillPlanPage(r.printer, r.opts.Kind, d.Plan)
	if _, err := io.WriteString(r.page, plan); err != nil {
		return err
	}
	var result drill.Result
	err = r.confirm(ctx, plan)
	if err == nil {
		result, err = r.load(ctx, d)
	}
	if err != nil {
		result = drill.Result{Kind: r.opts.Kind}
	}
	if r.asJSON {
		err = errors.Join(err, writeDrillJSON(r.cmd.OutOrStdout(), r.env.Config.Redact, d.Plan, result))
	}
	switch {
	case err != nil:
		return err
	case result.Verdict == drill.NotProtected:
		return errFailed
	case result.Verdict == drill.CannotTell:
		return triage.Refusal{Why: result.Summary}
	}
	return nil
}

func (r *drillRun) load(ctx context.Context, d *drill.Drill) (drill.Result, error) {
	_, _ = io.WriteString(r.page, "\n"+r.printer.T("drill.watching")+"\n")
	heading := "\n" + drillHeading(r.printer, r.opts.Kind)
	result, err := d.Run(ctx, func(s drill.Step) {
		_, _ = io.WriteString(r.page, heading+drillRow(r.printer, s))
		heading = ""
	})
	if err == nil {
		_, err = io.WriteString(r.page, drillResultPage(r.printer, result))
	}
	return result, err
}

// confirm wants the drill's name typed out, so that neither a stray key nor a pasted next line starts an incident.
func (r *drillRun) confirm(ctx context.Context, plan string) error {
	if r.yes {
		return nil
	}
	in := r.cmd.InOrStdin()
	if !isTerminal(in) {
		return triage.Refusal{Why: triage.M("drill.unconfirmed")}
	}
	prompt := "\n" + r.printer.T("drill.confirm", triage.Name(string(r.opts.Kind)))
	if !isTerminal(r.page) {
		prompt = plan + prompt // It went where the operator may not have seen it.
	}
	_, _ = io.WriteString(r.cmd.ErrOrStderr(), prompt)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(in, 4096)).ReadString('\n')
		typed <- strings.TrimSpace(line)
	}()
	select {
	case line := <-typed:
		if line == string(r.opts.Kind) {
			return nil
		}
	case <-ctx.Done():
	}
	return triage.Refusal{Why: triage.M("drill.cancelled")}
}
