package score

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Ratio counts right answers.
type Ratio struct{ Right, Of int }

func (r *Ratio) add(m Mark) {
	if m != NotAsked {
		r.Of++
	}
	if m == Right {
		r.Right++
	}
}

// AtLeast reports whether so large a share is right. It is, of nothing.
func (r Ratio) AtLeast(share float64) bool { return float64(r.Right) >= share*float64(r.Of) }

func (r Ratio) String() string {
	if r.Of == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%% (%d of %d)", 100*float64(r.Right)/float64(r.Of), r.Right, r.Of)
}

// Summary adds up the runs that are not void.
type Summary struct {
	Kind, Cause, Variant, Key, Family, Query, IDs, Earlier, Held, Cleared Ratio
	// ByKind splits Cause by the kind of fault; Unstrained is Cause in the runs where the machine kept up.
	ByKind     map[triage.Kind]Ratio
	Unstrained Ratio
	// Delays are of the sudden faults that were named, and Clears of all that were; both are sorted.
	Delays, Clears []time.Duration
	// QuietAlarms are the false alarms in runs with no fault, and FaultAlarms those in the others.
	QuietAlarms, FaultAlarms, Strays int
	Invented                         int
	QuietRuns, FaultRuns, VoidRuns   int
	QuietTime                        time.Duration
}

// Sudden is the time allowed for a fault that comes at once.
const Sudden Seconds = 3

// Summarise adds up results.
func Summarise(results []Result) Summary {
	s := Summary{ByKind: map[triage.Kind]Ratio{}}
	for _, r := range results {
		if r.Truth.Void != "" {
			s.VoidRuns++
			continue
		}
		s.Invented += len(r.Invented)
		s.Strays += len(r.Strays)
		if len(r.Faults) == 0 {
			s.QuietRuns++
			s.QuietAlarms += len(r.FalseAlarms)
			s.QuietTime += r.Watched
			continue
		}
		s.FaultRuns++
		s.FaultAlarms += len(r.FalseAlarms)
		for _, o := range r.Faults {
			s.add(o)
			if r.Truth.Strained == "" {
				s.Unstrained.add(o.Cause)
			}
		}
	}
	slices.Sort(s.Delays)
	slices.Sort(s.Clears)
	return s
}

func (s *Summary) add(o Outcome) {
	byKind := s.ByKind[o.Fault.Kind]
	for ratio, m := range map[*Ratio]Mark{
		&s.Kind: o.Kind, &s.Cause: o.Cause, &byKind: o.Cause, &s.Variant: o.Variant, &s.Key: o.Key, &s.Family: o.Family,
		&s.Query: o.Query, &s.IDs: o.IDs, &s.Earlier: o.Earlier, &s.Held: o.Held, &s.Cleared: o.Cleared,
	} {
		ratio.add(m)
	}
	s.ByKind[o.Fault.Kind] = byKind
	if o.Named && o.Fault.Allowed == Sudden {
		s.Delays = append(s.Delays, o.Delay)
	}
	if o.Cleared != NotAsked {
		s.Clears = append(s.Clears, o.Clear)
	}
}

func applications(results []Result) (apps []string) {
	for _, r := range results {
		apps = append(apps, r.Truth.App)
	}
	slices.Sort(apps)
	return slices.Compact(apps)
}

func playedOn(app string, results []Result) []Result {
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Truth.App != app })
}

// Targets are the least shares of right answers: of kind and cause in time, over all and on each application, and of keys.
type Targets struct{ Cause, CauseOnEach, Key float64 }

// The project's targets.
var (
	DefaultTargets   = Targets{Cause: 0.90, CauseOnEach: 0.80, Key: 0.85}
	MissEventTargets = Targets{Cause: 0.97, Key: 0.97}
)

// Missed lists the targets that the results fall short of.
func (t Targets) Missed(results []Result) (missed []string) {
	need := func(met bool, format string, args ...any) {
		if !met {
			missed = append(missed, fmt.Sprintf(format, args...))
		}
	}
	s := Summarise(results)
	need(s.Cause.AtLeast(t.Cause), "%.0f%% right kind and cause in time", 100*t.Cause)
	for _, app := range applications(results) {
		need(Summarise(playedOn(app, results)).Cause.AtLeast(t.CauseOnEach), "%.0f%% on %s", 100*t.CauseOnEach, app)
	}
	need(s.Key.AtLeast(t.Key), "%.0f%% of breakdowns name the key", 100*t.Key)
	need(s.Invented == 0, "no key named that never existed")
	need(s.Cleared.AtLeast(1), "every finding clears within 10 s")
	need(s.QuietAlarms == 0, "no cache fault in quiet runs")
	return missed
}
