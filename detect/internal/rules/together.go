package rules

import (
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
)

// together reports whether two rises began at the same moment. Two that merely overlap have two causes.
// If they began before the window did, they must move together from one reading to the next.
func together(w signal.Window, a, b signal.Rise) bool {
	shared := min(a.Extra(), b.Extra())
	leads := func(leader, other signal.Rise) bool {
		run := w.Onset(leader)
		step := w.Step(leader.Signal, run)
		if !step.OK {
			return signal.Correlation(w.Series(a.Signal), w.Series(b.Signal)) >= least.Most
		}
		lapsed := len(run) > 3*(1+len(w.Onset(other))) // it rose with the leader, fell back, and has risen for a cause of its own
		return !lapsed && step.V > 0 && w.Step(other.Signal, run).V >= least.Half*min(step.V, shared)
	}
	return leads(a, b) || leads(b, a)
}
