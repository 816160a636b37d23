package compare

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	maxSteps = 4096
	// A load begins and ends with sustained busy steps in a row, so that a blip in an idle end is not taken for it.
	sustained = 3
	// Trouble within dwindling steps of a load is part of it: a site that jams goes quiet first.
	dwindling = 15
	// jammed is how many statements run at once in a site that is quiet because it is stuck.
	jammed = 5
	// The access log is used if it has lines in loggedShare of the load.
	loggedShare = 0.8
)

// load is the part of a run between its idle ends.
type load struct {
	from, to time.Time
	logged   bool
	keys     triage.Value // in the cache just before it
}

func (l load) length() time.Duration { return l.to.Sub(l.from) }

// step is a poll, or in a long run several.
type step struct {
	end           time.Time
	seconds, work float64 // see workIn
	logged        bool
	// troubled is a server that was not seen, or a site that failed or jammed. It may be quiet, but not idle.
	troubled bool
	keys     triage.Value
}

func (s step) rate() float64 { return triage.Of(s.work / s.seconds).V }

func (r *run) findLoad(ctx context.Context) error {
	var steps []step
	least := r.To.Sub(r.From).Seconds() / maxSteps
	err := r.read(ctx, r.From, r.To, func(f *triage.Frame) {
		if len(steps) == 0 || len(steps) <= maxSteps && steps[len(steps)-1].seconds > least {
			steps = append(steps, step{})
		}
		steps[len(steps)-1].add(&f.Sample)
	})
	r.load = loadIn(steps)
	return err
}

func (s *step) add(sample *triage.Sample) {
	totals, seconds := sample.Totals(), sample.Span.Seconds()
	lookups, reads := lookupsIn(&totals), totals[triage.DBReads]
	s.end, s.keys = sample.At, totals[triage.Keys]
	s.seconds += seconds
	s.work += workIn(&totals) * seconds
	s.logged = sample.Pages != nil
	s.troubled = !lookups.OK || !reads.OK || totals[triage.Running].V >= jammed || s.logged && sample.Pages.Share(serverError).V > 0.5
}

// workIn is the lookups and reads. Misses beyond the rest count for little: requests that wait on a lock
// miss many times a second, and their bursts would make the load between them look idle.
func workIn(totals *triage.Metrics) float64 {
	const missesPerWait = 50
	served, misses := totals[triage.Hits].V+totals[triage.DBReads].V, totals[triage.Misses].V
	return served + min(misses, served) + max(0, misses-served)/missesPerWait
}

func lookupsIn(totals *triage.Metrics) triage.Value {
	return totals[triage.Hits].Plus(totals[triage.Misses])
}

// loadIn leaves out the first and the last busy step, which the load may have filled only in part.
func loadIn(steps []step) load {
	threshold := typicalRate(steps) / 2
	first, last, streak, idleStreak := -1, -1, 0, 0
	ended := true
	for i, s := range steps {
		streak++
		if s.work == 0 || s.rate() < threshold {
			streak = 0
		}
		if streak >= sustained && first < 0 {
			first = i + 1 - sustained
		}
		idleStreak++
		if s.troubled || s.work > 0 {
			idleStreak = 0
		}
		ended = ended || idleStreak >= sustained || i-last > dwindling
		if streak >= sustained || !ended && s.troubled {
			last, ended = i, false
		}
	}
	if first < 0 {
		return load{}
	}
	logged := 0
	for _, s := range steps[first:last] {
		if s.logged {
			logged++
		}
	}
	return load{
		from: steps[first].end, to: steps[last-1].end, keys: steps[max(first-1, 0)].keys,
		logged: float64(logged) >= loggedShare*float64(last-first),
	}
}

// typicalRate is the median by work and not by time, so that long idle ends do not lower it.
// The busiest few steps are left out, since a burst can outweigh a short run.
func typicalRate(steps []step) float64 {
	steps = slices.SortedFunc(slices.Values(steps), func(a, b step) int { return cmp.Compare(a.rate(), b.rate()) })
	steps = steps[:max(0, len(steps)-sustained)]
	var all, below float64
	for _, s := range steps {
		all += s.work
	}
	for _, s := range steps {
		below += s.work
		if below >= all/2 {
			return s.rate()
		}
	}
	return 0
}
