// Package compare judges one load test against another.
//
// Each run is read twice, in bounded memory. The first reading finds where its load begins and ends. The second
// tallies a window of it, which in both runs has the same length and begins equally long after the load did.
// So the runs can be subtracted slot by slot, and what they share, such as the warming of a cache, drops out.
//
// A measure has changed if the difference is beyond the noise of that subtraction, and also past a floor of
// practical size, which allows for what differs between runs and is steady within each.
package compare

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// The first part in warmUpShare of the shorter load is left out.
	warmUpShare = 5
	// logLag is how far back the access log's rate looks, and so the least warm-up where it is used.
	logLag = 5 * time.Second
)

// Source is a recording, or a stretch of one or of a history.
type Source struct {
	Name     string
	Interval time.Duration
	From, To time.Time
	Frames   func(from, to time.Time) iter.Seq2[triage.Frame, error]
}

// read fails on damage, since what is lost may be what matters.
func (s Source) read(ctx context.Context, from, to time.Time, use func(*triage.Frame)) error {
	for f, err := range s.Frames(from, to) {
		if err != nil {
			return fmt.Errorf("cannot compare %s: %w", s.Name, err)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		use(&f)
	}
	return nil
}

// Unit is what traffic is counted in.
type Unit string

// The units. Lookups stand in where a run has no access log; a change of code can alter them.
const (
	Requests Unit = "requests"
	Lookups  Unit = "lookups"
)

// Verdict is the answer.
type Verdict string

// The verdicts.
const (
	Improved     Verdict = "improved"
	Unchanged    Verdict = "unchanged"
	Regressed    Verdict = "regressed"
	Inconclusive Verdict = "inconclusive"
)

// Comparison is two runs side by side.
type Comparison struct {
	Verdict Verdict
	unit    Unit
	Why     triage.Msg // empty if unchanged
	warmUp  time.Duration
	window  time.Duration

	before, after *run
	measures      []measured
	findings      []findingRow
	statements    []statementRow
	families      []familyRow
}

// New reads both runs and judges them.
func New(ctx context.Context, before, after Source) (*Comparison, error) {
	c := &Comparison{unit: Lookups, before: newRun(before), after: newRun(after)}
	for _, r := range c.runs() {
		if err := r.findLoad(ctx); err != nil {
			return nil, err
		}
	}
	shorter := min(c.before.load.length(), c.after.load.length())
	c.warmUp = shorter / warmUpShare
	if c.before.load.logged && c.after.load.logged {
		c.unit, c.warmUp = Requests, min(max(c.warmUp, logLag), shorter)
	}
	c.window = shorter - c.warmUp
	for _, r := range c.runs() {
		if err := r.tally(ctx, c.unit, c.warmUp, c.window); err != nil {
			return nil, err
		}
	}
	c.findings = c.compareFindings()
	if why := c.unusable(); !why.Empty() {
		c.Verdict, c.Why = Inconclusive, why
		return c, nil
	}
	c.measures, c.statements, c.families = c.compareMeasures(), c.compareStatements(), c.compareFamilies()
	c.Verdict, c.Why = c.judge()
	return c, nil
}

func (c *Comparison) runs() []*run { return []*run{c.before, c.after} }
