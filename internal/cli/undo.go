package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/act/mitigate"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func undoCommand() *cobra.Command {
	offers := mitigate.Actions()
	cmd := cureCommand(offers[slices.IndexFunc(offers, func(o triage.Offer) bool { return o.Action == triage.Undo })], "cachetriage ")
	cmd.Long = `undo prints the plan to reverse the last cure applied from this machine, or says why it cannot be reversed.
It lists earlier entries of the journal, which it takes by name. Give it the same --redis, --mysql and --name as the cure.`
	return cmd
}
