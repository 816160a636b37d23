package ui

import (
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// sparklines fills b with as many of the metrics as fit, so many across.
func (s *scene) sparklines(b box, metrics []triage.Metric, across int) {
	metrics = metrics[:min(len(metrics), b.h*across)]
	names, values := make([]int, across), make([]int, across)
	for i, m := range metrics {
		names[i%across] = max(names[i%across], plain(s.metricName(m)).width())
		values[i%across] = max(values[i%across], s.reading(m).width(), 8)
	}
	for i, m := range metrics {
		cell := b.part(0, i/across, b.w, 1).column(i%across, across, 3)
		x := cell.put(0, 0, cat(muted(s.metricName(m)).pad(names[i%across]+1), s.reading(m).pad(values[i%across]+1)))
		s.sparkline(cell.part(x, 0, cell.w, 1), m)
	}
}

func (s *scene) sparkline(b box, m triage.Metric) {
	series := s.series(m, b.w)
	_, high := series.scale(m)
	levels := s.g.Levels[:len(s.g.Levels)-1] // so that rows do not touch
	for x := 0; x < b.w && len(series.buckets) > 0; x++ {
		i := x * len(series.buckets) / b.w
		if series.jitter(i) {
			i--
		}
		bucket := series.buckets[i]
		v := bucket.Max
		if m == triage.HitRate { // its trouble is a dip
			v = bucket.Min
		}
		if !v.OK {
			continue
		}
		role := themes.Spark
		if v.V > 1.5*bucket.Usual.Or(v.V) { // a metric that a fault leaves alone keeps its colour
			role = stateRole(bucket.State, role)
		}
		b.set(x, 0, levels[int(min(max(v.V/high, 0), 0.999)*float64(len(levels)))], role)
	}
}

var metricNames = map[triage.Metric]triage.Msg{
	triage.HitRate:      triage.M("screen.metric.hit-rate"),
	triage.Misses:       triage.M("screen.metric.misses"),
	triage.Fills:        triage.M("screen.metric.fills"),
	triage.Expired:      triage.M("screen.metric.expired"),
	triage.Evicted:      triage.M("screen.metric.evicted"),
	triage.RedisOps:     triage.M("screen.metric.redis-ops"),
	triage.Keys:         triage.M("screen.metric.keys"),
	triage.Memory:       triage.M("screen.metric.memory"),
	triage.RedisClients: triage.M("screen.metric.clients"),
	triage.DBReads:      triage.M("screen.metric.db-reads"),
	triage.DBWrites:     triage.M("screen.metric.db-writes"),
	triage.Connected:    triage.M("screen.metric.connections"),
	triage.Running:      triage.M("screen.metric.running"),
	triage.DBRefused:    triage.M("screen.metric.refused"),
	triage.DBSlow:       triage.M("screen.metric.slow"),
	triage.RedisRTT:     triage.M("screen.metric.rtt"),
	triage.DBRTT:        triage.M("screen.metric.rtt"),
	triage.ProbeP50:     triage.M("screen.metric.p50"),
	triage.ProbeP99:     triage.M("screen.metric.p99"),
	triage.ProbeErrors:  triage.M("screen.metric.errors"),

	triage.ProbeRequests: triage.M("screen.metric.requests"),
}

func (s *scene) metricName(m triage.Metric) string { return s.p.Msg(metricNames[m]) }
