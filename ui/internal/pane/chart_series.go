package pane

import (
	"math"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// timeSeries is a metric over the charts' window.
type timeSeries struct {
	From, To time.Time
	metric   triage.Metric
	buckets  []triage.Bucket
	limit    float64 // of the metric, or 0
	tight    bool    // a bucket is hardly longer than a poll
}

// newTimeSeries cuts the window that ends at the snapshot into n buckets at most.
// Their edges are fixed in time, so that the curve slides without flickering.
func newTimeSeries(s *triage.Snapshot, m triage.Metric, window time.Duration, n int, paused bool) *timeSeries {
	at := s.Frame.Sample.At
	if s.History == nil || at.IsZero() || n <= 0 {
		return &timeSeries{From: at.Add(-window), To: at, metric: m}
	}
	interval := max(s.Interval, 100*time.Millisecond)
	n = grid.Clamp(int(window/interval), 1, n)
	step := window / time.Duration(n)
	to := at.Add(step - 1).Truncate(step)
	if paused { // nothing later than the moment shown may appear
		to = at
	}
	from := to.Add(-step * time.Duration(n))
	out := &timeSeries{From: from, To: to, metric: m, buckets: s.History.Series(m, from, to, n), tight: step < 2*interval}
	switch m {
	case triage.Connected:
		out.limit = s.Totals[triage.MaxConnected].V
	case triage.Memory:
		out.limit = s.Totals[triage.MaxMemory].V
	}
	return out
}

// falseGap reports whether bucket i is empty only because a poll fell just over its edge.
func (s *timeSeries) falseGap(i int) bool {
	return s.tight && s.buckets[i].State == "" && i > 0 && s.buckets[i-1].State != ""
}

// scale picks round bounds that hold every value.
func (s *timeSeries) scale() (low, high float64) {
	least := math.Inf(1)
	for _, b := range s.buckets {
		high = max(high, b.Max.Or(0), b.Usual.Or(0))
		least = min(least, b.Min.Or(least), b.Usual.Or(least))
	}
	if high <= s.limit && high > s.limit/10 { // full is then the top of the chart
		return 0, s.limit
	}
	switch s.metric.Unit() {
	case triage.Share:
		if least >= 0.55 && least <= 1 {
			return 0.5, 1
		}
		return 0, 1
	case triage.Seconds:
		return 0, roundUp(max(high, 0.002))
	case triage.Size:
		return 0, math.Exp2(math.Ceil(math.Log2(max(high, 1<<20))))
	default:
		return 0, roundUp(max(high, 8))
	}
}

// roundUp leaves a little room above v, at a number whose half is round too.
func roundUp(v float64) float64 {
	v = min(v, 1e15) * 1.05
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	for _, step := range []float64{1, 1.6, 2, 3, 4, 6, 8} {
		if v <= step*unit {
			return step * unit
		}
	}
	return 10 * unit
}
