package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takenBy names the commands that act on a flag which asks for an output or an alarm, besides the dashboard and watch.
var takenBy = map[string][]string{
	"record": {"replay"}, "listen": nil, "min-hit-rate": nil, "max-db-reads": nil, "max-probe-p99": nil, "webhook": {"test-alert"},
}

// warnOfIdleFlags does not refuse them, since a script may give every command the same flags.
func warnOfIdleFlags(cmd *cobra.Command, _ []string) {
	// The demo refuses what it does not take.
	if !cmd.HasParent() || cmd.Name() == "watch" || cmd.Name() == "demo" {
		return
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		others, listed := takenBy[f.Name]
		if listed && cmd.InheritedFlags().Lookup(f.Name) == f && !slices.Contains(others, cmd.Name()) {
			warn(cmd.ErrOrStderr(), cmd.Name()+" ignores --"+f.Name+"; it is for "+strings.Join(append([]string{"the dashboard", "watch"}, others...), ", "))
		}
	})
}
