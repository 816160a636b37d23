package score

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Ratio counts right answers.
type Ratio struct{ Right, Of int }

func (r *Ratio) add(marks ...Mark) {
	for _, m := range marks {
		if m != NotAsked {
			r.Of++
		}
		if m == Right {
			r.Right++
		}
	}
}

// AtLeast reports whether so large a share is right. It is, of nothing.
func (r Ratio) AtLeast(share float64) bool { return float64(r.Right) >= share*float64(r.Of) }

// String rounds down, so that a share under its bar never reads as the bar.
func (r Ratio) String() string {
	if r.Of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d%% (%d/%d)", 100*r.Right/r.Of, r.Right, r.Of)
}

// Summary adds up the runs that are not void.
type Summary struct {
	Cause, Key, Variant, Family, Query, Held, Cleared, Paged Ratio
	// KeyInTime is Key, less the keys that were missing for a while and named only afterwards.
	KeyInTime Ratio
	// Facts are those that single cases ask for, such as the client that flushed. Runs are right if they have no failure.
	Facts, Runs Ratio
	// ByKind splits Cause by the kind of fault; Unstrained is Cause in the runs where the machine kept up.
	ByKind     map[triage.Kind]Ratio
	Unstrained Ratio
	// Delays are of the sudden faults that were named, sorted.
	Delays []time.Duration

	// Innocent takes in the keys that never existed.
	FalseFaults, Innocent, Split, Harmless, Overcalls int
	// FalseAlarms are the findings that were false faults, harmless incidents or overcalls, each counted once.
	FalseAlarms int
	// CalmIncidents are the harmless ones in the Strict runs with no fault, which lasted CalmTime.
	CalmIncidents     int
	CalmTime, Watched time.Duration

	QuietRuns, FaultRuns, VoidRuns, StrainedRuns int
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
		s.addRun(r)
		for _, o := range r.Faults {
			s.addFault(o)
			if r.Truth.Strained == "" {
				s.Unstrained.add(o.Cause)
			}
		}
	}
	slices.Sort(s.Delays)
	return s
}

func (s *Summary) addRun(r Result) {
	s.Runs.add(mark(true, len(r.Failures()) == 0))
	s.Facts.add(r.Level, r.Replica)
	s.Watched += r.Watched
	s.FalseFaults += len(r.FalseAlarms)
	s.Harmless += len(r.Harmless)
	s.Overcalls += len(r.Overcalls)
	s.Innocent += len(r.Innocent) + len(except(r.Invented, func(key string) bool { return slices.Contains(r.Innocent, Name{KeyName, key}) }))
	ids := map[string]bool{}
	for _, a := range slices.Concat(r.FalseAlarms, r.Harmless, r.Overcalls) {
		ids[a.ID] = true
	}
	s.FalseAlarms += len(ids)
	if r.Truth.Strained != "" {
		s.StrainedRuns++
	}
	if len(r.Faults) > 0 {
		s.FaultRuns++
		return
	}
	s.QuietRuns++
	if r.Truth.Strict {
		s.CalmIncidents += len(r.Harmless)
		s.CalmTime += r.Watched
	}
}

func (s *Summary) addFault(o Outcome) {
	byKind := s.ByKind[o.Fault.Kind]
	for ratio, m := range map[*Ratio]Mark{
		&s.Cause: o.Cause, &byKind: o.Cause, &s.Variant: o.Variant, &s.Key: o.Key, &s.Family: o.Family,
		&s.Query: o.Query, &s.Held: o.Held, &s.Cleared: o.Cleared, &s.Paged: o.Paged,
	} {
		ratio.add(m)
	}
	s.ByKind[o.Fault.Kind] = byKind
	s.KeyInTime.add(mark(o.Key != NotAsked, o.Key == Right && o.KeyInTime != Wrong))
	s.Facts.add(o.Stampedes, o.Error, o.Client, o.Lifetime)
	if o.Split() {
		s.Split++
	}
	if o.Named && o.Fault.Allowed == Sudden {
		s.Delays = append(s.Delays, o.Delay)
	}
}

// AlarmsAnHour is the rate of false alarms over all the time watched.
func (s Summary) AlarmsAnHour() float64 {
	return triage.Of(float64(s.FalseAlarms) / s.Watched.Hours()).V
}

// grouping sorts runs by their application, or by their database.
type grouping func(Truth) string

func byApplication(t Truth) string { return t.App }
func byDatabase(t Truth) string    { return t.DB }

func (g grouping) names(results []Result) (names []string) {
	for _, r := range results {
		names = append(names, g(r.Truth))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g grouping) summarise(name string, results []Result) Summary {
	return Summarise(except(results, func(r Result) bool { return g(r.Truth) != name }))
}

// Bars are the least shares of right answers: of kind and cause in time, over all and on each application, and of keys.
// Beside them, every count of mistakes must be 0.
type Bars struct{ Cause, CauseOnEach, Key, KeyInTime float64 }

// The project's bars.
var (
	DefaultBars = Bars{Cause: 0.90, CauseOnEach: 0.80, Key: 0.85}
	SampledBars = Bars{Cause: 0.97, Key: 0.97, KeyInTime: 0.97}
)

// Missed lists the bars that the column falls short of.
func (c Column) Missed() (missed []string) {
	for _, row := range c.rows() {
		if row.missed {
			missed = append(missed, row.label)
		}
	}
	return missed
}
