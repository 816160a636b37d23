package outage

import (
	"math"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// minPolls leave a fit of three terms something to be checked against.
	minPolls = 8
	// A fitted cost is believed if it is this many times its standard error.
	minStandardErrors = 4
)

// poll is one second's rates.
type poll struct {
	age                 time.Duration
	hits, misses, reads float64
}

// pollsBefore leaves out the seconds in which either server was not seen.
func pollsBefore(history triage.History, at time.Time) (polls []poll) {
	const n = int(costSpan / time.Second)
	series := func(m triage.Metric) []triage.Bucket { return history.Series(m, at.Add(-costSpan), at, n) }
	hits, misses, reads := series(triage.Hits), series(triage.Misses), series(triage.DBReads)
	for i := range n {
		if h, m, r := hits[i].Mean, misses[i].Mean, reads[i].Mean; h.OK && m.OK && r.OK {
			polls = append(polls, poll{time.Duration(n-1-i) * time.Second, h.V, m.V, r.V})
		}
	}
	return polls
}

// readsPerMiss fits reads = a·misses + b·lookups + c by least squares, and returns a: what a lookup costs more if it
// misses. The lookups stand for the traffic, which also raises the reads that no cache covers.
// Where the misses are too few or too steady to tell, it assumes 1.
func readsPerMiss(polls []poll) (perMiss float64, measured bool) {
	n := float64(len(polls))
	var mean poll
	for _, p := range polls {
		mean.hits += p.hits / n
		mean.misses += p.misses / n
		mean.reads += p.reads / n
	}
	var ll, lm, lr, mm, mr, rr float64 // sums of products of the deviations of lookups, misses and reads
	for _, p := range polls {
		m, r := p.misses-mean.misses, p.reads-mean.reads
		l := p.hits - mean.hits + m
		ll += l * l
		lm += l * m
		lr += l * r
		mm += m * m
		mr += m * r
		rr += r * r
	}
	if ll > 0 { // Take out what the lookups explain.
		mm, mr, rr = mm-lm*lm/ll, mr-lm*lr/ll, rr-lr*lr/ll
	}
	if n < minPolls || mm < n { // The misses must vary by one a second of their own accord.
		return 1, false
	}
	slope := mr / mm
	if standardError := math.Sqrt(max(rr-slope*mr, 0) / (n - 3) / mm); slope <= minStandardErrors*standardError {
		return 1, false
	}
	return slope, true
}
