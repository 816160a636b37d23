package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	// fastInterval is the shortest that the tool takes. It fills the rings of minutes ten times as fast.
	fastInterval = 100 * time.Millisecond
	// fillTime is enough for those, and for both generations of the memory of keys.
	fillTime = 65 * time.Second
)

// footprint is resident memory in MB. What is not private is the program's file, which the kernel can drop and share.
type footprint struct{ peak, private float64 }

func (f footprint) String() string {
	return fmt.Sprintf("%.1f MB, %.1f of it private", f.peak, f.private)
}

func footprintOf(pid int) (footprint, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	megabytes := func(field string) (kib float64) {
		_, rest, _ := strings.Cut(string(status), field)
		_, missing := fmt.Sscan(rest, &kib)
		err = cmp.Or(err, missing)
		return kib * 1024 / 1e6
	}
	f := footprint{peak: megabytes("VmHWM:"), private: megabytes("RssAnon:")}
	return f, err
}

// measureMemory starts each front in turn on a day of history, which fills the long rings at once.
func (s *site) measureMemory(ctx context.Context, r *results) error {
	if r.watch == (comparison{}) { // the exporters' memory is the target
		if err := s.measureWatch(ctx, r); err != nil {
			return err
		}
	}
	if err := s.needFrames(ctx); err != nil {
		return err
	}
	state, err := s.dayOfHistory(ctx)
	if err != nil {
		return err
	}
	r.fullDashboard, err = s.filled(ctx, state, largeScreen)
	if err != nil {
		return err
	}
	r.fullWatch, err = s.filled(ctx, state, nil, "watch")
	return err
}

func (s *site) filled(ctx context.Context, state string, terminal *pty.Winsize, args ...string) (footprint, error) {
	p, err := s.tool(ctx, terminal, append(args, "--state-dir", state, "--interval", fastInterval.String())...)
	if err != nil {
		return footprint{}, err
	}
	defer p.stop()
	if err := cmp.Or(pause(ctx, s.fill), p.died()); err != nil {
		return footprint{}, err
	}
	return footprintOf(p.cmd.Process.Pid)
}

// dayOfHistory returns a state folder whose history is the recording, repeated up to now.
func (s *site) dayOfHistory(ctx context.Context) (state string, err error) {
	state, err = s.scratch()
	if err != nil {
		return "", err
	}
	// The tool itself names the history's folder.
	p, err := s.tool(ctx, nil, "watch", "--state-dir", state, "--for", "1s")
	if err != nil {
		return "", err
	}
	<-p.ended
	folders, _ := filepath.Glob(filepath.Join(state, "history", "*"))
	if len(folders) != 1 {
		return "", p.died()
	}
	if err := os.RemoveAll(folders[0]); err != nil {
		return "", err
	}
	history, err := record.KeepHistory(folders[0], record.Info{Interval: time.Second})
	if err != nil {
		return "", err
	}
	return state, errors.Join(s.repeat(ctx, history.Write), history.Close())
}
