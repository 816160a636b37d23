package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/show/export"
)

// judge prints each stack's summary, beside JSON lines on stderr, and turns the gates' results into the exit code.
// One stack that fails, fails the run; it passes only if every stack does.
func judge(cmd *cobra.Command, all stacks, gates []*export.Gate, cutShort bool) error {
	var summary strings.Builder
	var failed bool
	var unjudged []string
	for i, s := range all {
		_, _ = io.WriteString(all.prefixLines(s, &summary), gates[i].Summary(s.printer))
		result, why := gates[i].Result()
		failed = failed || result == export.Failed
		if result == export.CouldNotJudge {
			unjudged = append(unjudged, withStackName(s.cfg, all.several(), errors.New(s.printer.Msg(why))).Error())
		}
	}
	cfg := all[0].cfg
	if cutShort && cfg.FailOn != "" && !failed {
		return errors.New("stopped before --for was over, so the run is not judged; leave out --for to end a gate with a signal")
	}
	printSummary := func(to io.Writer) { unstalled(func() { _, _ = io.WriteString(to, summary.String()) }) }
	if !cfg.JSON {
		printSummary(cmd.OutOrStdout())
	} else if failed || len(unjudged) == 0 { // a run that is not judged leaves one line there
		printSummary(cmd.ErrOrStderr())
	}
	switch {
	case failed:
		return errFailed
	case len(unjudged) > 0:
		return errors.New(strings.Join(unjudged, "; "))
	default:
		return nil
	}
}
