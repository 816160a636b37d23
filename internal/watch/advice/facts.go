package advice

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A subject that has not been seen for so much calm time is forgotten.
	forgetAfter = 2 * time.Minute
	// A longer interval was a pause in the watching.
	longestSpan = 5 * time.Minute
)

// facts is what the checks read.
type facts struct {
	// As of the latest frame.
	now      time.Time
	verdict  triage.Verdict
	patterns keyname.Set
	hotKeys  hotKeys

	// As of the latest calm sample.
	calm       time.Duration
	primaries  []triage.Node
	survey     triage.Survey
	surveyedAt time.Duration

	hits, misses, evicted, dbReads, dbEmpty mean

	statements statements
	running    running
	families   families
	waves      subjects[wave]
	versions   subjects[versionWrites]
	big        subjects[bigKey]
	slow       subjects[slowCommand]
}

func newFacts() *facts {
	return &facts{
		hotKeys: hotKeys{subjects[hotKey]{}}, statements: statements{all: subjects[statement]{}}, families: families{all: subjects[family]{}},
		running: running{all: subjects[runningShape]{}}, waves: subjects[wave]{}, versions: subjects[versionWrites]{}, big: subjects[bigKey]{}, slow: subjects[slowCommand]{},
	}
}

// follow takes every frame, calm or not.
func (f *facts) follow(frame triage.Frame) {
	f.now, f.verdict = frame.Sample.At, frame.Verdict
	if learned := frame.Sample.Patterns(); learned != nil {
		f.patterns = learned
	}
	f.hotKeys.follow(frame)
}

// learn takes a calm sample. Its sampled rates are left out unless they are as calm.
func (f *facts) learn(s *triage.Sample, calmCommands bool) {
	answered := slices.DeleteFunc(slices.Clone(s.Nodes), func(n triage.Node) bool { return n.Source == triage.Probe || n.Status != triage.Up })
	if s.Span > longestSpan || len(answered) == 0 {
		return
	}
	f.calm += s.Span
	f.primaries = slices.DeleteFunc(answered, func(n triage.Node) bool { return n.Source != triage.Redis || n.Replica })
	totals := s.Totals()
	measure := func(m *mean, metric triage.Metric) {
		if totals[metric].OK {
			m.add(totals[metric].V, s.Span)
		}
	}
	measure(&f.hits, triage.Hits)
	measure(&f.misses, triage.Misses)
	measure(&f.evicted, triage.Evicted)
	measure(&f.dbReads, triage.DBReads)
	measure(&f.dbEmpty, triage.DBEmpty)

	f.statements.learn(s, &totals, f.calm)
	f.running.learn(s, &totals, f.calm)
	d := s.Detail
	if d == nil {
		return
	}
	if d.Survey != nil {
		f.survey, f.surveyedAt = *d.Survey, f.calm
		f.families.learnRefills(d.Survey.Refills, f.calm)
		f.learnWaves()
		f.learnBigKeys()
	}
	if d.Writes != nil {
		f.families.learnWrites(d.Writes, &totals, s.Span, f.calm)
		f.learnVersions(d.Writes)
	}
	if d.Commands != nil && calmCommands {
		f.families.learnCommands(d.Commands, totals[triage.Misses], f.calm)
	}
	f.learnSlow(d.SlowRedis)
	f.families.all.forget(func(family *family) bool { return f.calm-family.seenAt > forgetAfter })
}

// surveyed is the latest survey, or an empty one if that is old.
func (f *facts) surveyed() *triage.Survey {
	if f.calm-f.surveyedAt > forgetAfter {
		return &triage.Survey{}
	}
	return &f.survey
}

// mayBeCache reports whether neither the name of a key or a family nor its use says that it is something else.
func (f *facts) mayBeCache(name string) bool {
	_, other := f.verdict.NotCache(f.patterns, name)
	return !other && !keyname.Guarded(name)
}

// replicated reports whether there may be reads that no sampling hears.
func (f *facts) replicated() bool {
	return slices.ContainsFunc(f.primaries, func(n triage.Node) bool { return n.Replicas > 0 })
}

func (f *facts) memoryUsed() (bytes float64) {
	for i := range f.primaries {
		bytes += f.primaries[i].Metrics[triage.Memory].V
	}
	return bytes
}
