package detect

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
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

// isSlowDecline: a lasting fall that is no cliff, being gradual or shallow.
func (c curve) isSlowDecline() bool {
	run := c.departure()
	return ongoing(run) && lasts(run) >= 1500*time.Millisecond && !c.isCliff()
}

// isNarrowSpike: a short rise that has just ended.
func (c curve) isNarrowSpike() bool {
	run := c.departure()
	return len(run) > 0 && !ongoing(run) && lasts(run) < spikeWithin && run[len(run)-1].age <= spikeWithin
}

// isBroadClimb: a rise that goes on.
func (c curve) isBroadClimb() bool {
	run := c.departure()
	return ongoing(run) && lasts(run) >= 1500*time.Millisecond
}

// shapes classifies the hit rate and the DB reads over the last minute.
func (d *Detector) shapes(on basis) triage.Shapes {
	var shapes triage.Shapes
	if !d.usual.learned() {
		return shapes
	}
	v := d.against(on)
	hit := curve{noise: max(0.02, 4*v.levels[hitRate].spread)}
	read := curve{noise: max(10, 0.25*v.level(reads), 4*v.levels[reads].spread)}
	for _, r := range d.recent {
		age := d.now().clock - r.clock
		if h := r.v[hitRate]; h.OK && r.v[lookups].V >= 20 {
			hit.points = append(hit.points, point{age, v.level(hitRate) - h.V})
		}
		if n := r.v[reads]; n.OK {
			read.points = append(read.points, point{age, n.V - v.level(reads)})
		}
	}
	if hit.isCliff() {
		shapes.HitRate = triage.Cliff
	} else if hit.isSlowDecline() {
		shapes.HitRate = triage.SlowDecline
	}
	if read.isNarrowSpike() {
		shapes.DBReads = triage.NarrowSpike
	} else if read.isBroadClimb() {
		shapes.DBReads = triage.BroadClimb
	}
	return shapes
}
