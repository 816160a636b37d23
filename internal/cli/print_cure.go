package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// curePlanPage lays a plan out as the dashboard does.
func curePlanPage(p text.Printer, plan triage.Plan) string {
	var b strings.Builder
	part := func(label string, lines ...triage.Msg) {
		lines = slices.DeleteFunc(slices.Clone(lines), triage.Msg.Empty)
		if len(lines) > 0 {
			b.WriteString(label + ":\n")
		}
		for _, line := range lines {
			b.WriteString("  " + p.Msg(line) + "\n")
		}
	}
	b.WriteString(p.Msg(plan.Title) + "\n\n")
	part(p.T("cure.sheet.server"), plan.Server)
	part(p.T("cure.sheet.steps"), plan.Steps...)
	part(p.T("cure.sheet.commands"), plan.Commands...)
	part(p.T("cure.sheet.risks"), plan.Risks...)
	part(p.T("cure.sheet.back"), plan.WayBack)
	return b.String() + "\n"
}

// progressEvery keeps a long cure's log short.
const progressEvery = 2 * time.Second

// cureRunner runs cures. Close stops them.
type cureRunner interface {
	Runs() []triage.Run
	Close()
}

// followCure prints the progress of the one run, and then its outcome. It stops the cure if ctx ends.
func followCure(ctx context.Context, out io.Writer, p text.Printer, curer cureRunner) error {
	printed, shown := time.Now(), ""
	for {
		select {
		case <-ctx.Done():
			curer.Close()
		case <-time.After(20 * time.Millisecond):
		}
		run := curer.Runs()[0]
		line := p.Msg(run.Text)
		switch run.Outcome {
		case triage.Failed, triage.Stopped:
			return errors.New(string(run.Action) + " " + line)
		case triage.Applying, triage.Measuring:
			if line != shown && time.Since(printed) > progressEvery {
				printed, shown = time.Now(), line
				_, _ = fmt.Fprintln(out, line) // A reader that has left must not end a cure.
			}
		default:
			_, err := fmt.Fprintln(out, line)
			return err
		}
	}
}
