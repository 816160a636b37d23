package compare

import "math"

const (
	slots = 64
	// The noise is estimated from the slowest cosines of the window, by the equal-weighted cosine method. Those carry the
	// autocorrelation of polls, and pass over quick waves, which cancel in a mean. Each is one degree of freedom.
	cosines = 6
	// The 99.5th and the 95th percentile of Student's t with that many.
	studentT, oneSidedT = 3.707, 1.943
	// leastReadings of a quantity are needed to tell its noise.
	leastReadings = 15
)

// series is an amount in each slot of a window.
type series [slots]float64

func (s *series) sum() (total float64) {
	for _, v := range s {
		total += v
	}
	return total
}

// ratio is an amount, and the traffic in the polls that measured it.
type ratio struct {
	amount, traffic series
	readings        int
	// grain is the amount of one event, such as 1 for a read. It is 0 for what is not counted.
	grain float64
}

func (r *ratio) add(slot int, amount, traffic float64) {
	r.amount[slot] += amount
	r.traffic[slot] += traffic
	r.readings++
}

func (r *ratio) value() float64 { return r.amount.sum() / r.traffic.sum() }

// residuals are each slot's part in the error of the value.
func (r *ratio) residuals() (s series) {
	value, traffic := r.value(), r.traffic.sum()
	for i := range s {
		s[i] = (r.amount[i] - value*r.traffic[i]) / traffic
	}
	return s
}

// countingVariance is that of so many independent events. A few events may look steady by luck.
func (r *ratio) countingVariance() float64 {
	traffic := r.traffic.sum()
	return r.grain * (r.amount.sum() + r.grain) / (traffic * traffic)
}

// difference is a ratio in both runs.
type difference struct {
	before, after float64
	// noise is the difference that chance exceeds about once in a hundred. It is infinite if there are too few readings.
	noise float64
}

// differ reports false if a run has not measured the ratio.
func differ(before, after *ratio) (difference, bool) {
	if before.traffic.sum() <= 0 || after.traffic.sum() <= 0 {
		return difference{}, false
	}
	d := difference{before.value(), after.value(), math.Inf(1)}
	if min(before.readings, after.readings) < leastReadings {
		return d, true
	}
	b, a := before.residuals(), after.residuals()
	spread := standardError(&b, &a, 1, 1)
	if min(d.before, d.after) > 0 && d.after/d.before != 1 {
		// Bursts make a run's noise grow with its mean, so that they would hide themselves. On a logarithmic scale they do not.
		spread = min(spread, standardError(&b, &a, d.before, d.after)*d.rise()/math.Log(d.after/d.before))
	}
	// The counting variance is known and not estimated, so it takes the normal distribution's percentile.
	const normalZ = 2.576
	d.noise = max(studentT*spread, normalZ*math.Sqrt(before.countingVariance()+after.countingVariance()))
	return d, true
}

// standardError is that of after − before, given the residuals of each and a scale to divide them by.
func standardError(before, after *series, beforeScale, afterScale float64) float64 {
	var variance float64
	for j := 1.0; j <= cosines; j++ {
		var projection float64
		for i := range slots {
			projection += math.Sqrt2 * math.Cos(math.Pi*j*(float64(i)+0.5)/slots) * (after[i]/afterScale - before[i]/beforeScale)
		}
		variance += projection * projection / cosines
	}
	return math.Sqrt(variance)
}

func (d difference) rise() float64 { return d.after - d.before }

// likely gives two bounds of the true rise, each with 95% confidence.
func (d difference) likely() (least, most float64) {
	margin := d.noise * oneSidedT / studentT
	return d.rise() - margin, d.rise() + margin
}

// Change is what a difference amounts to.
type Change string

// The changes.
const (
	Worse    Change = "worse"
	Better   Change = "better"
	Slight   Change = "slight" // beyond the noise, but under the floor
	Noise    Change = "noise"
	Unjudged Change = "unjudged" // too few readings
	// Up and Down are for what explains a verdict and has no part in it: a lock that is gone has fewer writes.
	Up   Change = "up"
	Down Change = "down"
)

// direction is the change without the judgement.
func (c Change) direction() Change {
	switch c {
	case Worse:
		return Up
	case Better:
		return Down
	}
	return c
}

// floor is the least difference that matters: a share of the lower value, kept between two amounts for each unit of traffic.
type floor struct{ share, least, most float64 }

func (f floor) of(d difference) float64 {
	return min(max(f.share*min(d.before, d.after), f.least), f.most)
}

// change takes a rise for the worse.
func (d difference) change(f floor) Change {
	switch size := math.Abs(d.rise()); {
	case math.IsInf(d.noise, 1):
		return Unjudged
	case size <= d.noise:
		return Noise
	case size < f.of(d):
		return Slight
	case d.rise() > 0:
		return Worse
	}
	return Better
}
