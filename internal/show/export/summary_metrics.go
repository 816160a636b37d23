package export

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Spread sums up one metric over some frames.
type Spread struct {
	Low, High, sum float64
	Count          int
}

func (s *Spread) add(v triage.Value) {
	if v.OK {
		s.Merge(Spread{v.V, v.V, v.V, 1})
	}
}

// Merge adds the frames of t.
func (s *Spread) Merge(t Spread) {
	switch {
	case s.Count == 0:
		*s = t
	case t.Count > 0:
		*s = Spread{min(s.Low, t.Low), max(s.High, t.High), s.sum + t.sum, s.Count + t.Count}
	}
}

// Mean is not measured if there was no frame.
func (s Spread) Mean() triage.Value { return triage.Of(s.sum / float64(s.Count)) }

// Worst is the lowest hit rate, and the highest of anything else.
func (s Spread) Worst(m triage.Metric) triage.Value {
	if m == triage.HitRate {
		return triage.Value{V: s.Low, OK: s.Count > 0}
	}
	return triage.Value{V: s.High, OK: s.Count > 0}
}

// Headline is the metrics that summaries and reports show.
var Headline = [...]triage.Metric{triage.HitRate, triage.DBReads, triage.Connected, triage.Running, triage.RedisOps, triage.ProbeP99}

// Titles names the Headline metrics.
var Titles = map[triage.Metric]triage.Msg{
	triage.HitRate:   triage.M("out.hit-rate"),
	triage.DBReads:   triage.M("out.db-reads"),
	triage.Connected: triage.M("out.connections"),
	triage.Running:   triage.M("out.running"),
	triage.RedisOps:  triage.M("out.redis-ops"),
	triage.ProbeP99:  triage.M("out.probe-p99"),
}

// Extremes has a spread for each headline metric.
type Extremes [len(Headline)]Spread

// Add takes in one frame's totals.
func (e *Extremes) Add(totals *triage.Metrics) {
	for i, m := range Headline {
		e[i].add(totals[m])
	}
}
