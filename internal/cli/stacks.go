package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
)

// stacks is what the dashboard and watch start from: the settings of one stack or more.
type stacks []settings

// loadStacks is loadServers for every stack. The caller closes them.
func loadStacks(cmd *cobra.Command) (all stacks, err error) {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	for _, one := range cfg.EachStack() {
		s, err := withServers(cmd, one)
		if err != nil {
			all.close()
			return nil, withStackName(one, len(cfg.Stacks) > 0, err)
		}
		all = append(all, s)
	}
	return all, nil
}

func (all stacks) several() bool { return len(all) > 1 }

func (all stacks) close() {
	for _, s := range all {
		s.targets.Close()
	}
}

// withStackName says which stack an error is of, if there are several.
func withStackName(cfg *config.Config, several bool, err error) error {
	if err == nil || !several {
		return err
	}
	return fmt.Errorf("stack %s: %w", cfg.Name, err)
}

// openEach opens every stack, or none. It opens them at once, since a dashboard
// that stood in for them lets go of their one port only when it has seen them all.
func openEach[S interface{ Discard() }](all stacks, open func(settings, session.Options) (S, error)) ([]S, error) {
	group, opened, errs := &session.Group{Stacks: len(all)}, make([]S, len(all)), make([]error, len(all))
	_ = all.each(func(i int) error {
		opened[i], errs[i] = open(all[i], session.Options{Printer: all[i].printer, Group: group, Release: buildVersion()})
		return nil
	})
	failed := slices.IndexFunc(errs, func(err error) bool { return err != nil })
	if failed < 0 {
		return opened, nil
	}
	for i, err := range errs {
		if err == nil {
			opened[i].Discard()
		}
	}
	return nil, withStackName(all[failed].cfg, all.several(), errs[failed])
}

// each runs work for every stack at once, so that none waits for another, and returns when all have ended.
func (all stacks) each(work func(stack int) error) error {
	errs := make([]error, len(all))
	var running sync.WaitGroup
	for i, s := range all {
		running.Go(func() { errs[i] = withStackName(s.cfg, all.several(), work(i)) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// prefixLines returns a writer that begins each line with the stack's name, if there are several. Each write must be of whole lines.
func (all stacks) prefixLines(s settings, out io.Writer) io.Writer {
	if !all.several() {
		return out
	}
	width := 0
	for _, other := range all {
		width = max(width, ansi.StringWidth(other.printer.Words(other.cfg.Name)))
	}
	return prefixWriter{out, padded(s.printer.Words(s.cfg.Name), width+2)}
}

type prefixWriter struct {
	out   io.Writer
	label string
}

func (l prefixWriter) Write(lines []byte) (int, error) {
	var all []byte
	for line := range bytes.Lines(lines) {
		all = append(append(all, l.label...), line...)
	}
	if _, err := l.out.Write(all); err != nil {
		return 0, err
	}
	return len(lines), nil
}
