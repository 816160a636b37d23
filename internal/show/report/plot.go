package report

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

const maxBuckets = 480

// plot holds the headline metrics of a period in equal buckets, with their extremes, so that a spike survives.
type plot struct {
	from, to time.Time
	interval time.Duration
	buckets  []bucket
}

type bucket struct {
	values, usual export.Extremes
	state         triage.State // the gravest; empty without a frame
}

func newPlot(from, to time.Time, interval time.Duration) *plot {
	to = laterOf(to, from.Add(interval))
	// Each bucket is centred on a poll, so that a poll a little early or late leaves none empty.
	n := min(maxBuckets, int((to.Sub(from)+interval/2)/interval)+1)
	return &plot{from, to, interval, make([]bucket, max(n, 2))}
}

// place is how far through the period t lies, from 0 to 1.
func (p *plot) place(t time.Time) float64 {
	return min(max(t.Sub(p.from).Seconds()/p.to.Sub(p.from).Seconds(), 0), 1)
}

func (p *plot) add(f *triage.Frame, totals *triage.Metrics) {
	b := &p.buckets[int(math.Round(p.place(f.Sample.At)*float64(len(p.buckets)-1)))]
	b.values.Add(totals)
	b.usual.Add(&f.Verdict.Usual)
	if rank := slices.Index(export.States, f.Verdict.State); rank >= 0 && (b.state == "" || rank < slices.Index(export.States, b.state)) {
		b.state = f.Verdict.State
	}
}

// bridges reports whether a line may join two buckets with none but empty ones between.
func (p *plot) bridges(i, j int) bool {
	return j-i == 1 || p.to.Sub(p.from)/time.Duration(len(p.buckets)-1)*time.Duration(j-i) <= 5*p.interval/2
}

func (p *plot) overall() (all export.Extremes) {
	for _, b := range p.buckets {
		for i := range all {
			all[i].Merge(b.values[i])
		}
	}
	return all
}

// axisTop is a round number, with a round half, that is no less than high.
func axisTop(m triage.Metric, high float64) float64 {
	if m.Unit() == triage.Share {
		return 1
	}
	if high <= 0 {
		return 2
	}
	if m.Unit() == triage.Number && high <= 8 { // there is no half of a connection
		return 2 * math.Ceil(high/2)
	}
	unit := math.Pow10(int(math.Floor(math.Log10(high))))
	for _, step := range []float64{1, 2, 3, 4, 6, 8} {
		if step*unit >= high {
			return step * unit
		}
	}
	return 10 * unit
}
