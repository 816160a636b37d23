package detect

import (
	"math"
	"slices"
	"time"
)

// basis is which of a level's two memories a rule compares with.
type basis uint8

const (
	lately  basis = iota // the median of the last calm minute: follows the day, shows a sudden fault
	longAgo              // moves over hours, so that a creep cannot become the new normal
)

const (
	levelPolls  = 60
	anchorPolls = 15
	// An hour's creep moves the anchor by an eighth of its height.
	anchorMemory = 4 * time.Hour
)

// level is the usual value of one signal.
type level struct {
	calm   []float32 // the last levelPolls values, oldest first
	seen   int
	median float64
	spread float64 // a robust standard deviation
	anchor float64
}

func (l *level) known() bool { return l.seen > 0 }

func (l *level) at(b basis) float64 {
	if b == longAgo {
		return l.anchor
	}
	return l.median
}

func (l *level) add(v float64, span time.Duration) {
	if len(l.calm) == levelPolls {
		l.calm = slices.Delete(l.calm, 0, 1)
	}
	l.calm = append(l.calm, float32(v))
	l.seen++

	var buffer [levelPolls]float32
	sorted := append(buffer[:0], l.calm...)
	slices.Sort(sorted)
	moved := quantile(sorted, 0.5) - l.median
	l.median += moved
	l.spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.35
	switch {
	case l.seen <= anchorPolls:
		l.anchor = l.median
	case math.Abs(moved) > max(3, 0.05*math.Abs(l.median)): // a step that raised no finding is no creep
		l.anchor += moved
	default:
		l.anchor += (l.median - l.anchor) * min(1, span.Seconds()/anchorMemory.Seconds())
	}
}

// set replaces what was learned from a fault with an estimate of the level without it.
func (l *level) set(v float64) {
	for i := range l.calm {
		l.calm[i] = float32(v)
	}
	l.median, l.anchor, l.spread = v, v, min(l.spread, math.Abs(v)/4)
}

func quantile[F float32 | float64](sorted []F, q float64) float64 {
	whole, part := math.Modf(q * float64(len(sorted)-1))
	i := int(whole)
	return float64(sorted[i])*(1-part) + float64(sorted[min(i+1, len(sorted)-1)])*part
}
