package drill

import "math"

const (
	// sigmas is the width of a margin, in standard deviations of the other traffic.
	sigmas = 3
	// drift is how far the other traffic's level may move between its measurement and a step.
	drift = 0.05
)

// Estimate is a figure from which other traffic has been subtracted, and how far off that may leave it.
type Estimate struct{ Value, Margin float64 }

func (e Estimate) above(limit float64) bool  { return e.Value-e.Margin > limit }
func (e Estimate) within(limit float64) bool { return e.Value+e.Margin <= limit }

func (e Estimate) times(f float64) Estimate { return Estimate{e.Value * f, e.Margin * f} }

// per divides by a count, and reads a result below zero as zero.
func (e Estimate) per(n int) Estimate {
	e = e.times(1 / float64(max(n, 1)))
	e.Value = max(e.Value, 0)
	return e
}

// plus adds an independent estimate.
func (e Estimate) plus(f Estimate) Estimate {
	return Estimate{e.Value + f.Value, math.Hypot(e.Margin, f.Margin)}
}

// background is windows in which the drill caused nothing: one for each 100 ms of its bounded time, at most.
type background []window

func reads(w window) float64    { return w.reads }
func dbWrites(w window) float64 { return w.dbWrites }
func calls(w window) float64    { return w.calls }

func (b background) total() (sum window) {
	for _, w := range b {
		sum = sum.plus(w)
	}
	return sum
}

func (b background) rate(count func(window) float64) float64 {
	if sum := b.total(); sum.seconds > 0 {
		return max(count(sum), 0) / sum.seconds
	}
	return 0
}

// excess is how much more happened in w than the background explains.
func (b background) excess(w window, count func(window) float64) Estimate {
	rate, measured := b.rate(count), b.total().seconds
	if measured == 0 {
		return Estimate{Value: count(w)}
	}
	// Independent arrivals vary by their mean; traffic that comes in bursts varies by more.
	var squares float64
	for _, quiet := range b {
		squares += math.Pow(count(quiet)-rate*quiet.seconds, 2)
	}
	expected := rate * w.seconds
	variance := max(rate, squares/measured) * w.seconds * (1 + w.seconds/measured) // the rate is an estimate too
	return Estimate{count(w) - expected, sigmas*math.Sqrt(variance) + drift*expected}
}
