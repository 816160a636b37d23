package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/cachetriage/cachetriage/tools/accuracy/play"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func (o options) playAll(ctx context.Context, stdout, progress io.Writer) error {
	runs, err := o.plan()
	if err != nil {
		return err
	}
	if o.rehearse && o.out != "" {
		o.out = filepath.Join(o.out, "rehearsal") // so that they never pass for whole runs
	}
	if o.out == "" {
		if o.out, err = os.MkdirTemp("", "cachetriage-accuracy-"); err != nil {
			return err
		}
		defer os.RemoveAll(o.out)
	} else if err := os.MkdirAll(o.out, 0o755); err != nil {
		return err
	}
	depot := new(play.Depot)
	if err := o.warm(ctx, depot, runs); err != nil {
		return err
	}

	queue := make(chan play.Run, len(runs))
	for _, r := range runs {
		queue <- r
	}
	close(queue)
	machine := semaphore.NewWeighted(play.Capacity())
	var (
		lanes  sync.WaitGroup
		mu     sync.Mutex
		scores scoreboard
		broken []error
		done   int
	)
	report := scores.add
	if o.rehearse {
		report = describe
	}
	for range o.lanes {
		lanes.Go(func() {
			lane := play.Lane{Depot: depot}
			defer lane.Close()
			for r := range queue {
				stem := filepath.Join(o.out, r.Name())
				err := o.playOnce(ctx, machine, &lane, r, stem)
				if ctx.Err() != nil {
					return
				}
				mu.Lock()
				var outcome string
				if err == nil {
					outcome, err = report(stem, o)
				}
				if err != nil {
					outcome, broken = "could not be played: "+err.Error(), append(broken, fmt.Errorf("%s: %w", r.Name(), err))
				}
				done++
				fmt.Fprintf(progress, "%d/%d %s: %s\n", done, len(runs), r.Name(), outcome)
				mu.Unlock()
			}
		})
	}
	lanes.Wait()
	missed := scores.print(stdout)
	if err := errors.Join(append(broken, ctx.Err())...); err != nil {
		return err
	}
	return missed
}

// describe says what really happened in a run.
func describe(stem string, _ options) (string, error) {
	truth, _, err := score.Load(stem)
	parts := []string{"played"}
	if truth.Void != "" {
		parts[0] = "void: " + truth.Void
	}
	for _, f := range truth.Faults {
		parts = append(parts, f.Measured)
	}
	for _, h := range truth.Harms {
		if h.Grave {
			parts = append(parts, fmt.Sprintf("grave harm (%s) for %.0f s", h.Sign, h.Until.Sub(h.From).Seconds()))
		}
	}
	return strings.Join(slices.DeleteFunc(append(parts, truth.Strained), func(s string) bool { return s == "" }), "; "), err
}

// warm fills the caches of the runs that are still to play.
func (o options) warm(ctx context.Context, depot *play.Depot, runs []play.Run) error {
	lane := play.Lane{Depot: depot}
	defer lane.Close()
	for _, r := range runs {
		if o.kept(filepath.Join(o.out, r.Name())) {
			continue
		}
		if err := lane.Warm(ctx, r); err != nil {
			return fmt.Errorf("%s: %w", r.App, err)
		}
	}
	return nil
}

// kept reports whether a run's files are there, and need not be made again.
func (o options) kept(stem string) bool {
	truth, err := score.LoadTruth(stem + score.TruthSuffix)
	return err == nil && !(o.redo && truth.Void+truth.Strained != "")
}

// playOnce leaves a run's two files, unless they are there.
func (o options) playOnce(ctx context.Context, machine *semaphore.Weighted, lane *play.Lane, r play.Run, stem string) error {
	if o.kept(stem) {
		return nil
	}
	recording := stem + score.RecordingSuffix
	if err := errors.Join(os.RemoveAll(stem+score.TruthSuffix), os.RemoveAll(recording)); err != nil {
		return err
	}
	if err := machine.Acquire(ctx, r.Weight()); err != nil {
		return err
	}
	defer machine.Release(r.Weight())
	truth, err := lane.Play(ctx, r, recording)
	if err != nil {
		return errors.Join(err, os.RemoveAll(recording))
	}
	return truth.Save(stem + score.TruthSuffix)
}
