package signal

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// curve is how far a signal has been from its usual level, towards trouble, oldest first.
type curve struct {
	points []point
	noise  float64 // less than this is no departure
}

type point struct {
	age  time.Duration
	away float64
}

const (
	// A cliff does most of its falling in this time.
	cliffWithin = 3 * time.Second
	// A step takes this long, with the pools and queues that smooth it.
	stepWithin = 5 * time.Second
	// A spike is over in this time, and is named for as long again.
	spikeWithin = 5 * time.Second
)

// departure returns the latest run of points beyond the noise.
func (c curve) departure() []point {
	to := len(c.points)
	for to > 0 && c.points[to-1].away <= c.noise {
		to--
	}
	from := to
	for from > 0 && c.points[from-1].away > c.noise {
		from--
	}
	return c.points[from:to]
}

func peak(points []point) float64 {
	highest := 0.0
	for _, p := range points {
		highest = max(highest, p.away)
	}
	return highest
}

func lasts(run []point) time.Duration { return run[0].age - run[len(run)-1].age }

func ongoing(run []point) bool { return len(run) > 0 && run[len(run)-1].age == 0 }

// isCliff: a deep fall, nearly all of it at once.
func (c curve) isCliff() bool {
	run := c.departure()
	if !ongoing(run) || peak(run) < 5*c.noise {
		return false
	}
	start := slices.DeleteFunc(slices.Clone(run), func(p point) bool { return run[0].age-p.age >= cliffWithin })
	return peak(start) >= 0.8*peak(run)
}

// lasting reports whether the curve has been away for more than a poll, and still is.
func (c curve) lasting() bool {
	run := c.departure()
	return ongoing(run) && lasts(run) >= 1500*time.Millisecond
}

// isNarrowSpike: a short rise that has just ended.
func (c curve) isNarrowSpike() bool {
	run := c.departure()
	return len(run) > 0 && !ongoing(run) && lasts(run) < spikeWithin && run[len(run)-1].age <= spikeWithin
}

// isGradual: it has lately been much further away than it got in its first seconds. A step is not, however shallow.
func (c curve) isGradual() bool {
	run := c.departure()
	if !ongoing(run) {
		return false
	}
	start := slices.DeleteFunc(slices.Clone(run), func(p point) bool { return run[0].age-p.age >= stepWithin })
	lately := slices.DeleteFunc(slices.Clone(run), func(p point) bool { return p.age >= cliffWithin })
	least := slices.MinFunc(lately, func(a, b point) int { return cmp.Compare(a.away, b.away) })
	return peak(start) < 0.8*least.away
}

// fall names the curve of the hit rate. One that began before the window may have had any shape.
func (c curve) fall() triage.Shape {
	switch {
	case c.isCliff() && len(c.departure()) < len(c.points):
		return triage.Cliff
	case c.isGradual():
		return triage.SlowDecline
	case c.isCliff() || c.lasting():
		return triage.Drop
	}
	return ""
}

// rise names the curve of the reads.
func (c curve) rise() triage.Shape {
	switch {
	case c.isNarrowSpike() && peak(c.departure()) >= peak(c.points)/2: // not a ripple at the foot of a larger rise
		return triage.NarrowSpike
	case c.isGradual():
		return triage.BroadClimb
	case c.lasting():
		return triage.Surge
	}
	return ""
}

// Curves is what the hit rate and the reads look like.
type Curves struct {
	HitRateDown bool
	Shapes      triage.Shapes // label the charts
}

// Curves classifies the hit rate and the reads of the window, against their usual levels.
func (w Window) Curves(hitRate, reads *Level) Curves {
	const (
		leastDip     = 0.02
		leastRise    = 10 // reads a second
		leastLookups = 20 // a second, for a hit rate to mean anything
	)
	hit := curve{noise: max(leastDip, 4*hitRate.spread)}
	read := curve{noise: max(leastRise, reads.Median()/4, 4*reads.spread)}
	for _, r := range w {
		age := w.Newest().Clock - r.Clock
		if h := r.Values[HitRate]; h.OK && r.Values[Lookups].V >= leastLookups {
			hit.points = append(hit.points, point{age, hitRate.Median() - h.V})
		}
		if n := r.Values[Reads]; n.OK {
			read.points = append(read.points, point{age, n.V - reads.Median()})
		}
	}
	return Curves{
		HitRateDown: hit.isCliff() || hit.lasting(),
		Shapes:      triage.Shapes{HitRate: hit.fall(), DBReads: read.rise()},
	}
}
