package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// scoring is the flags that say how to score.
type scoring struct {
	with, without  evidenceList
	recorded, full bool
	calmDays       float64
	calmPoll       time.Duration
}

func (s *scoring) define(flags *flag.FlagSet) {
	flags.Var(&s.without, "without", "score as if this `evidence` could not be had, with commas between: "+allEvidence().String())
	flags.Var(&s.with, "with", "the `evidence` that the second score adds (default sampled-commands), or that -trace adds (default none)")
	flags.BoolVar(&s.recorded, "recorded", false, "take the verdicts as they were recorded, with all evidence, for the second score or for -trace")
	flags.BoolVar(&s.full, "full", false, "print every mistake, and the figures that have no bar")
	flags.Float64Var(&s.calmDays, "calm-days", 0, "count the false alarms in so many generated `days` with no fault; needs no server")
	flags.DurationVar(&s.calmPoll, "calm-poll", time.Second, "with -calm-days, the time between polls")
}

// added is what the second score has beyond the first.
func (s scoring) added() evidenceList {
	if len(s.with) == 0 {
		return evidenceList{triage.EvidenceCommands}
	}
	return s.with
}

// heading is that of the second score.
func (s scoring) heading() string {
	if s.recorded {
		return "as recorded"
	}
	return "with " + s.added().names()
}

func (s scoring) lackingByDefault() []triage.Evidence { return s.lackingWith(nil) }

func (s scoring) lackingWith(added evidenceList) []triage.Evidence {
	off := slices.DeleteFunc(slices.Clone(score.OffByDefault), func(e triage.Evidence) bool { return slices.Contains(added, e) })
	return append(off, s.without...)
}

// evidenceList is a flag that names kinds of evidence.
type evidenceList []triage.Evidence

func allEvidence() (all evidenceList) {
	for row := range triage.EvidenceRows() {
		all = append(all, row.Evidence)
	}
	return all
}

func (l *evidenceList) Set(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		e := triage.Evidence(strings.TrimSpace(name))
		if !slices.Contains(allEvidence(), e) {
			return fmt.Errorf("%q is no kind of evidence; choose from %s", e, allEvidence())
		}
		*l = append(*l, e)
	}
	return nil
}

func (l evidenceList) String() string {
	return l.join(", ", func(e triage.Evidence) string { return string(e) })
}

// names is the list in words.
func (l evidenceList) names() string {
	return l.join(" and ", func(e triage.Evidence) string { return e.Row().English })
}

func (l evidenceList) join(between string, word func(triage.Evidence) string) string {
	var words []string
	for _, e := range l {
		words = append(words, word(e))
	}
	return strings.Join(words, between)
}
