package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// scoreboard holds each run's result three times: the detector's without miss events, its result with them, and that of curve shapes alone.
type scoreboard struct{ plain, traced, shapes []score.Result }

func (b *scoreboard) runs() int { return len(b.plain) }

// add scores a run, and returns its outcome without miss events in a line.
func (b *scoreboard) add(stem string, o options) (string, error) {
	truth, frames, err := score.Load(stem)
	if err != nil {
		return "", err
	}
	plain := score.WithoutMissEvents(frames)
	result := score.Judge(truth, score.Redetect(plain, detect.New(triage.Thresholds{})))
	if !o.recorded {
		frames = score.Redetect(frames, detect.New(triage.Thresholds{}))
	}
	b.plain = append(b.plain, result)
	b.traced = append(b.traced, score.Judge(truth, frames))
	b.shapes = append(b.shapes, score.Judge(truth, score.Redetect(plain, detect.NewShapesOnly())))
	if truth.Void != "" {
		return "void: " + truth.Void, nil
	}
	if failures := result.Failures(); len(failures) > 0 {
		return strings.Join(failures, "; "), nil
	}
	return "ok", nil
}

func (b *scoreboard) print(out io.Writer) error {
	if b.runs() == 0 {
		return nil
	}
	plain, traced := score.Column{Heading: "default", Results: b.plain}, score.Column{Heading: "miss events", Results: b.traced}
	score.List(out, plain, traced)
	score.ByApplication(out, plain, traced)
	fmt.Fprintln(out)
	score.Compare(out, plain, traced, score.Column{Heading: "curve shapes alone", Results: b.shapes})

	missed := score.DefaultTargets.Missed(b.plain)
	for _, target := range score.MissEventTargets.Missed(b.traced) {
		if !slices.Contains(missed, target) {
			missed = append(missed, target+", with miss events")
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("%w: %s", errMissed, strings.Join(missed, "; "))
	}
	return nil
}

// chosen lists the runs in the folders of -rescore that the other flags pick.
func (o options) chosen() (chosen []string, err error) {
	apps := o.apps()
	for dir := range strings.SplitSeq(o.rescore, ",") {
		stems, err := score.Stems(dir)
		if err != nil {
			return nil, err
		}
		for _, stem := range stems {
			name := strings.Split(filepath.Base(stem), ".")
			if len(name) != 4 || matches(o.cases, name[0]) && len(matching(name[1], apps...)) > 0 && matches(o.db, name[2]) {
				chosen = append(chosen, stem)
			}
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%s holds no run that matches", o.rescore)
	}
	return chosen, nil
}

func (o options) scoreFolder(out io.Writer) error {
	stems, err := o.chosen()
	if err != nil {
		return err
	}
	var scores scoreboard
	for _, stem := range stems {
		if _, err := scores.add(stem, o); err != nil {
			return err
		}
	}
	return scores.print(out)
}

func (o options) printTrace(out io.Writer) error {
	truth, frames, err := score.Load(o.trace)
	if err != nil {
		return err
	}
	if o.noMisses {
		frames = score.WithoutMissEvents(frames)
	}
	if !o.recorded {
		frames = score.Redetect(frames, detect.New(triage.Thresholds{}))
	}
	score.Trace(out, truth, frames, o.few)
	return nil
}
