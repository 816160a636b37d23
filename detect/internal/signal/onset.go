package signal

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Rise is a signal with its excess.
type Rise struct {
	Signal Signal
	Excess
}

// Onset returns the latest run of readings in which the rise shows, and at least one.
func (w Window) Onset(r Rise) Window {
	from := len(w) - 1
	shows := func(at int) bool { return w[at].Values[r.Signal].V >= r.Usual+max(r.Extra()/4, 2*r.Sigma) }
	for from > 0 && r.Extra() > 0 && shows(from-1) {
		from--
	}
	return w[from:]
}

// Step is how far a signal moved as the run began, with which w ends.
func (w Window) Step(s Signal, run Window) triage.Value {
	return run.First(2 * time.Second).Mean(s).Minus(w.Before(run).Last(3 * time.Second).Mean(s))
}
