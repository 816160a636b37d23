package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
)

const longestLabel = 100

func markCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mark LABEL",
		Short: "Mark this moment in the history, as at the start of a load test",
		Long: `mark hands a label to the watch or the dashboard that is watching these servers,
or else to the only one on this machine. It shows on the charts, and compare takes
it as the name of a run. It needs no password.`,
		Example: "  cachetriage mark before && ./load-test && cachetriage mark end",
		Args:    oneLabel,
		RunE:    runMark,
	}
}

func oneLabel(_ *cobra.Command, args []string) error {
	if len(args) != 1 || strings.TrimSpace(args[0]) == "" || utf8.RuneCountInString(args[0]) > longestLabel {
		return fmt.Errorf("mark takes one LABEL of at most %d characters; one with a space needs quotes", longestLabel)
	}
	return nil
}

func runMark(cmd *cobra.Command, args []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if err := cfg.NeedOneStack(); err != nil {
		return err
	}
	printer, _, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	return inWords(printer, session.Mark(cfg, args[0]))
}
