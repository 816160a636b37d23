// Package cli is the command line: one command a file, wiring the other packages together.
//
// newRoot lists the commands. Each one's RunE takes the settings from
// loadConfig or loadServers, writes to cmd.OutOrStdout, stops when cmd.Context
// ends, and returns nil, errFailed or an error of one line.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/earlyterm"
	"github.com/cachetriage/cachetriage/themes"
)

// sharedGroups are the flags that every command takes.
var sharedGroups = []config.Group{config.Servers, config.Login, config.Watching, config.Display, config.Alerts}

// Run runs the command that args name, and returns the exit code.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	earlyterm.Restore()
	ctx, stop := signal.NotifyContext(context.Background(), endSignals()...)
	defer stop()

	root := newRoot()
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return exitCode(root.ExecuteContext(ctx), stderr)
}

// endSignals all lead to the one way out, which cleans up.
func endSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "cachetriage",
		Short: "Name and cure the faults of a Redis cache in front of MySQL",
		Long: `cachetriage watches a Redis cache and the MySQL behind it, names penetration,
breakdown and avalanche with the key and the query, and offers the cure.
Without a command it opens the dashboard.`,
		Example: `  cachetriage --redis cache1:6379 --mysql mysql://monitor@db1/shop --ask-password
  cachetriage demo`,
		Args:             noArguments,
		RunE:             runDashboard,
		PersistentPreRun: warnOfIdleFlags,
		SilenceErrors:    true,
		SilenceUsage:     true,
	}
	addVersionFlag(root)
	root.SetFlagErrorFunc(explainFlag)
	root.SetUsageFunc(printUsage)
	root.SetGlobalNormalizationFunc(dashed)
	for _, group := range sharedGroups {
		root.PersistentFlags().AddFlagSet(config.Flags(group))
	}
	completeWith(root, "theme", themes.Names()...)
	completeWith(root, "lang", "en", "zh")
	completeWith(root, "mysql-ssl-mode", "disabled", "preferred", "required", "verify_ca", "verify_identity")
	root.AddCommand(attachCommand(), auditCommand(), compareCommand(), demoCommand(), demoBackstageCommand(), drillCommand(), fixCommand(),
		markCommand(), replayCommand(), reportCommand(), testAlertCommand(), undoCommand(), watchCommand())
	// Cobra's own check would quote a stray argument, which may be a URL with a password.
	for _, cmd := range root.Commands() {
		if cmd.Args == nil && !cmd.HasSubCommands() {
			cmd.Args = noArguments
		}
	}
	return root
}

// completeWith gives shell completion the values of a flag.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist, which the completion test would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
