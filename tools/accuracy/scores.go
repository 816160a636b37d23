package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// scoreboard holds each run's result by default, and with more evidence.
// A run that was recorded without that evidence has no second result.
type scoreboard struct {
	plain, more []score.Result
	scoring     scoring
}

func newDetector() score.Detector { return detect.New(triage.Thresholds{}) }

// add scores a run, and returns its outcome by default in a line.
func (b *scoreboard) add(stem string, o options) (string, error) {
	truth, frames, err := score.Load(stem)
	if err != nil {
		return "", err
	}
	b.scoring = o.scoring
	plain := score.Without(frames, o.lackingByDefault()...)
	result := score.Judge(truth, truth.Rerun(plain, newDetector()))
	b.plain = append(b.plain, result)
	switch {
	case o.recorded:
		b.more = append(b.more, score.Judge(truth, frames))
	case score.Holds(frames, o.added()[0]):
		b.more = append(b.more, score.Judge(truth, truth.Rerun(score.Without(frames, o.lackingWith(o.added())...), newDetector())))
	}
	if truth.Void != "" {
		return "void: " + truth.Void, nil
	}
	return cmp.Or(result.Line(false), "ok"), nil
}

func (b *scoreboard) print(out io.Writer) error {
	if len(b.plain) == 0 {
		return nil
	}
	columns := []score.Column{{Heading: "by default", Results: b.plain, Bars: score.DefaultBars}}
	if len(b.more) > 0 {
		columns = append(columns, score.Column{Heading: b.scoring.heading(), Results: b.more, Bars: score.SampledBars})
	}
	score.List(out, b.scoring.full, columns...)
	score.ByGroup(out, columns...)
	score.Compare(out, b.scoring.full, columns...)
	if len(b.scoring.without) > 0 {
		fmt.Fprintf(out, "All were scored without %s.\n", b.scoring.without.names())
	}
	if unrecorded := len(b.plain) - len(b.more); unrecorded > 0 {
		fmt.Fprintf(out, "%d runs cannot be scored %s, since they were recorded without.\n", unrecorded, b.scoring.heading())
	}

	var missed []string
	for _, c := range columns {
		if n := len(c.Missed()); n > 0 {
			missed = append(missed, fmt.Sprint(n, " ", c.Heading))
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("%w: %s", errMissed, strings.Join(missed, ", and "))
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
	if !o.recorded {
		frames = truth.Rerun(score.Without(frames, o.lackingWith(o.with)...), newDetector())
	}
	score.Trace(out, truth, frames, o.few)
	return nil
}
