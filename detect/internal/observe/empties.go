package observe

import (
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Empties is the extra reads that find nothing.
type Empties struct {
	signal.Excess
	// Counted says that the server counted them. Otherwise they are inferred from rows, which other work moves too.
	Counted bool
	// Shape is the statement that has most of them, where that can be seen.
	Shape string
	// NeverFound says that this statement has not been seen to find a row.
	NeverFound bool
	// Checks is how many of them are meant to find nothing: a job's statement has never found a row, or a usual one finds none as often as ever.
	Checks float64
}

// empties takes the statement that the server counted them for, unless the rest of the reads show far more:
// a statement that is prepared anew for each call is missing from the digests.
func empties(s *Surge, p *profile.Profile) Empties {
	best, checks := emptiestStatement(s.Statements)
	all := Empties{Excess: p.Rise(signal.Empty, s.Window), Counted: true, Checks: checks}
	if !all.OK && (!best.OK || DigestsMissReads(s.Window)) {
		// A scan that ends raises these too, but adds no read.
		inferred, reads := clearer(p.Rise(signal.Unsent, s.Window), p.Rise(signal.Unfound, s.Window).Less(checks)), p.Rise(signal.Unlisted, s.Window)
		if !reads.OK {
			reads = s.Reads
		}
		room := max(0, reads.Extra(), min(s.Misses.Extra(), reads.Extra()+2*reads.Sigma))
		all = Empties{Excess: inferred.Less(max(0, inferred.Extra()-room) - checks), Checks: checks}
	}
	if !best.OK || all.Less(checks).Clear(least.Apparent, 2*best.Extra()) {
		return all
	}
	best.Excess, best.Checks = best.Less(-checks), checks
	return best
}

// DigestsMissReads reports whether the server's counts by statement leave out much of what it read.
func DigestsMissReads(w signal.Window) bool {
	unlisted := w.Mean(signal.Unlisted)
	return !unlisted.OK || unlisted.V >= min(least.Extra, least.Part*w.Mean(signal.Reads).V)
}

func clearer(a, b signal.Excess) signal.Excess {
	if !a.OK || b.OK && b.Z() > a.Z() {
		return b
	}
	return a
}

func emptiestStatement(rises []StatementRise) (best Empties, checks float64) {
	sure := func(e signal.Excess) float64 { return e.Extra() - 2*e.Sigma }
	for _, s := range rises {
		switch {
		case s.FromJob() && !s.FindsRows, s.emptyAsEver():
			checks += max(0, s.Empties.Extra())
		case !best.OK || sure(s.Empties) > sure(best.Excess):
			best = Empties{Excess: s.Empties, Counted: true, Shape: s.Shape, NeverFound: !s.FindsRows}
		}
	}
	return best, checks
}

// emptyAsEver reports whether a statement that sometimes finds nothing is merely run more often. Absent ids would change its share of empty results.
func (s StatementRise) emptyAsEver() bool {
	usual, now := triage.Of(s.Empties.Before()/s.More.Before()), triage.Of(s.Empties.Now/s.More.Now)
	return s.More.Before() >= least.Extra && usual.V > least.Some && now.V < min(usual.V+least.Some, 1-least.Part/2)
}
