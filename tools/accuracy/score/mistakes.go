package score

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// check is a mark, with the words for when it is wrong.
type check struct {
	mark    Mark
	mistake string
}

func mistakes(prefix string, checks ...check) (list []string) {
	for _, c := range checks {
		if c.mark == Wrong {
			list = append(list, prefix+c.mistake)
		}
	}
	return list
}

func alarms(format string, list []Alarm) (lines []string) {
	for _, a := range list {
		lines = append(lines, fmt.Sprintf(format+" at %+.1f s", a.Title, a.At.Seconds()))
	}
	return lines
}

// Failures lists what makes the run wrong.
func (r Result) Failures() (list []string) {
	for _, o := range r.Faults {
		list = append(list, o.failures()...)
	}
	list = append(list, alarms("false %s", r.FalseAlarms)...)
	for _, key := range r.Invented {
		list = append(list, fmt.Sprintf("named %+q, which never existed", key))
	}
	for _, name := range r.Innocent {
		list = append(list, fmt.Sprintf("innocent %s %+q", name.Sort, name.Text))
	}
	return slices.Concat(list, alarms("%s red without harm", r.Harmless), alarms("a neighbour called %s", r.Overcalls),
		mistakes("", check{r.Level, "the usual reads are far off"}, check{r.Replica, "the unwatched replica is not pointed out"}))
}

func (o Outcome) failures() (list []string) {
	want := title(triage.Finding{Kind: o.Fault.Kind, Cause: o.Fault.Cause, Variant: o.Fault.Variant})
	switch {
	case o.Cause == Right:
	case !o.Named && len(o.Findings) > 0:
		return []string{want + " missed, said " + strings.Join(o.Findings, ", then ")}
	case !o.Named:
		return []string{want + " missed"}
	case o.Kind == Wrong:
		list = append(list, fmt.Sprintf("%s late: %.1f s of %.0f", want, o.Delay.Seconds(), o.Fault.Allowed))
	default:
		list = append(list, fmt.Sprintf("%s: cause not right in time, said %s", want, strings.Join(o.Said, ", then ")))
	}
	return append(list, mistakes(want+": ",
		check{o.Key, "key not named"},
		check{o.Cleared, fmt.Sprintf("still open %.1f s after recovery", o.Clear.Seconds())},
		check{mark(true, !o.Split()), fmt.Sprintf("%d ids (%s)", len(o.Findings), strings.Join(o.Findings, ", "))},
		check{o.Paged, "never red, despite grave harm"},
		check{o.Stampedes, "stampedes not listed"},
		check{o.Error, "error not given"},
		check{o.Client, "client not given"},
		check{o.Lifetime, "lifetime not given"},
	)...)
}

// Split reports whether the one trouble got two ids or more.
func (o Outcome) Split() bool { return len(o.Findings) > 1 }

// Flaws lists the lesser mistakes: a detail that is wrong or missing, a finding that flickers, a stray one.
func (r Result) Flaws() (list []string) {
	for _, o := range r.Faults {
		if !o.Named {
			continue
		}
		list = append(list, mistakes(string(o.Fault.Kind)+": ",
			check{o.Variant, "variant is not " + string(o.Fault.Variant)},
			check{mark(o.Key == Right, o.KeyInTime != Wrong), "key named only once it was back"},
			check{o.Family, "family wrong or not named"},
			check{o.IDs, "ids named that nobody asked for"},
			check{o.Query, "query not named"},
			check{o.Earlier, "not said to have begun earlier"},
			check{o.Held, "closed while the fault went on"},
		)...)
	}
	return append(list, alarms("stray %s", r.Strays)...)
}
