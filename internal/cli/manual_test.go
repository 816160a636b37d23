package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func TestTheManualIsCurrentOnCommands(t *testing.T) {
	var page strings.Builder
	for _, cmd := range newRoot().Commands() {
		if cmd.Hidden {
			continue
		}
		fmt.Fprintf(&page, "## %s\n\n%s", cmd.Name(), describe(cmd, ownFlags(cmd)))
		if cmd.Name() == "demo" {
			page.WriteString("The scenarios are " + manual.Code(cmd.ValidArgs...) + ".\n\n")
		}
		if cmd.HasSubCommands() {
			page.WriteString(describeCures(cmd.Commands()))
		}
	}
	manual.Generate(t, "commands", page.String())
}

// describeCures first spells out the flags that several cures share, and after that only names them.
func describeCures(cures []*cobra.Command) string {
	takers := map[string]int{}
	var shared []*pflag.Flag
	for _, cmd := range cures {
		for _, flag := range ownFlags(cmd) {
			takers[flag.Name+flag.Usage]++
			if takers[flag.Name+flag.Usage] == 2 {
				shared = append(shared, flag)
			}
		}
	}
	slices.SortFunc(shared, func(a, b *pflag.Flag) int { return strings.Compare(a.Name, b.Name) })

	var page strings.Builder
	page.WriteString("Several cures share these flags:\n\n" + manual.Flags(shared) + "\n")
	for _, cmd := range cures {
		var own []*pflag.Flag
		var named []string
		for _, flag := range ownFlags(cmd) {
			if takers[flag.Name+flag.Usage] > 1 {
				named = append(named, "--"+flag.Name)
			} else {
				own = append(own, flag)
			}
		}
		fmt.Fprintf(&page, "### fix %s\n\n%s", cmd.Name(), describe(cmd, own))
		if len(named) > 0 {
			page.WriteString("[Shared flags](#fix): " + manual.Code(named...) + ".\n\n")
		}
	}
	return page.String()
}

func describe(cmd *cobra.Command, flags []*pflag.Flag) string {
	usage := cmd.Parent().CommandPath() + " " + cmd.Use
	return strings.TrimSpace(manual.Code(usage)+": "+cmd.Short+".\n\n"+manual.Flags(flags)) + "\n\n"
}

func ownFlags(cmd *cobra.Command) (flags []*pflag.Flag) {
	cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return slices.DeleteFunc(flags, func(flag *pflag.Flag) bool { return flag.Hidden })
}
