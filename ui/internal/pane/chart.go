package pane

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

func (s *Scene) series(m triage.Metric, buckets int) *timeSeries {
	return newTimeSeries(s.Snapshot, m, s.Window, buckets, s.Paused != nil)
}

func (s *Scene) chart(b grid.Box, m triage.Metric) {
	s.chartTitle(b.Top(1), m)
	values, plot, times := chartAxes(b)
	if plot.W < 2 || plot.H < 1 {
		return
	}
	series := s.series(m, 2*plot.W) // a cell is two dots wide
	series.valueAxis(values, &s.Glyphs)
	s.timeAxis(times)
	s.marks(plot, times, series)
	series.curve(plot, s.Theme)
}

func (s *Scene) chartTitle(b grid.Box, m triage.Metric) {
	var shape triage.Shape
	switch m {
	case triage.HitRate:
		shape = s.Verdict.Shapes.HitRate
	case triage.DBReads:
		shape = s.Verdict.Shapes.DBReads
	}
	title := grid.Concat(grid.Plain(s.MetricName(m)), grid.Space(2), s.reading(m))
	var usual grid.Line
	if v := s.Verdict.Usual[m]; v.OK {
		usual = grid.Muted(s.T("screen.usual", triage.Name(s.Measure(m, v))))
	}
	word := grid.Styled(StateRole(s.Verdict.State, themes.Caution), text.Word(s.Printer, shape))
	switch full := grid.Join(grid.Space(2), title, usual); {
	case full.Width()+word.Width() < b.W:
		b.Put(0, 0, full)
		b.PutRight(0, word)
	default: // the dotted line still shows the usual level
		b.Put(0, 0, grid.Join(grid.Space(2), title, word))
	}
}

// reading is a metric's value now, against its limit if it has one.
func (s *Scene) reading(m triage.Metric) grid.Line {
	v := s.Totals[m]
	if !v.OK {
		return s.None()
	}
	role := themes.Strong
	for _, a := range s.Verdict.Alerts {
		if a.Metric == m {
			role = themes.Caution
		}
	}
	var after grid.Line
	switch limit := s.Totals[triage.MaxConnected]; {
	case m == triage.Connected && limit.V > 0:
		after = grid.Muted("/" + text.Number(limit.V))
		if v.V >= 0.9*limit.V {
			role = themes.Critical
		}
	case m == triage.ProbeP99:
		after = grid.Muted(" " + s.probeSpan())
	}
	return grid.Concat(grid.Styled(role, s.Measure(m, v)), after)
}

func (s *Scene) timeAxis(b grid.Box) {
	b.Put(0, 0, grid.Muted("-"+s.Duration(s.Window)))
	end := s.T("screen.now")
	if s.InPast() || s.Stale > 0 {
		end = s.TimeOfDay(s.At)
	}
	b.PutRight(0, grid.Muted(end))
}

// marks draws the operator's marks and cures: an upright line, and a label on the axis.
func (s *Scene) marks(plot, axis grid.Box, series *timeSeries) {
	free := axis.W // the columns left of the labels drawn so far
	for _, e := range slices.Backward(s.Events) {
		if !e.At.After(series.From) {
			break
		}
		sign, role := s.Glyphs.Mark, themes.Accent
		if e.Kind == triage.Cured {
			sign, role = s.Glyphs.Cure, themes.Good
		} else if e.Kind != triage.Marked {
			continue
		}
		x := grid.Clamp(int(float64(plot.W)*e.At.Sub(series.From).Seconds()/series.To.Sub(series.From).Seconds()), 0, plot.W-1)
		plot.Part(x, 0, 1, plot.H).Fill(s.Glyphs.Dashed, themes.Muted)
		if x >= free {
			continue
		}
		name := grid.Styled(role, s.Words(e.Label)).Cut(16, s.Glyphs.Cut)
		label := grid.Concat(grid.Styled(role, sign), name)
		if x+label.Width() > free && x >= name.Width() {
			x, label = x-name.Width(), grid.Concat(name, grid.Styled(role, sign))
		}
		// The label takes the place of a time that it would run into.
		axis.WipeWords(x-1, min(x+label.Width(), free-1))
		axis.Part(0, 0, free, 1).Put(x, 0, label)
		free = x - 1
	}
}

// Charts fills b with rows of so many charts across.
func (s *Scene) Charts(b grid.Box, metrics []triage.Metric, across int) {
	down := (len(metrics) + across - 1) / across
	space := 0
	if b.H >= 8*down {
		space = 1
	}
	for i, metric := range metrics {
		from, to := i/across*(b.H+space)/down, (i/across+1)*(b.H+space)/down-space
		s.chart(b.Part(0, from, b.W, to-from).Column(i%across, across, 3), metric)
	}
}

// ChartsAcross is how many charts fit side by side in w columns.
func ChartsAcross(w int) int {
	if w < 60 {
		return 1
	}
	return grid.Clamp(w/72+1, 2, 3)
}

// Sparklines fills b with as many of the metrics as fit, so many across.
func (s *Scene) Sparklines(b grid.Box, metrics []triage.Metric, across int) {
	metrics = metrics[:min(len(metrics), b.H*across)]
	names, values := make([]int, across), make([]int, across)
	for i, m := range metrics {
		names[i%across] = max(names[i%across], grid.Plain(s.MetricName(m)).Width())
		values[i%across] = max(values[i%across], s.reading(m).Width(), 8)
	}
	for i, m := range metrics {
		cell := b.Part(0, i/across, b.W, 1).Column(i%across, across, 3)
		x := cell.Put(0, 0, grid.Concat(grid.Muted(s.MetricName(m)).Pad(names[i%across]+1), s.reading(m).Pad(values[i%across]+1)))
		cell = cell.Part(x, 0, cell.W, 1)
		s.series(m, cell.W).sparkline(cell, &s.Glyphs)
	}
}

var metricNames = map[triage.Metric]triage.Msg{
	triage.HitRate:      triage.M("screen.metric.hit-rate"),
	triage.Misses:       triage.M("screen.metric.misses"),
	triage.Fills:        triage.M("screen.metric.sets"),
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

// MetricName is the title of a chart or a column.
func (s *Scene) MetricName(m triage.Metric) string { return s.Msg(metricNames[m]) }

// probeSpan is about how far back the probe's figures reach: it makes a request at each poll.
func (s *Scene) probeSpan() string {
	return s.T("screen.probe.span", triage.Duration(time.Duration(s.Totals[triage.ProbeRequests].V)*s.Interval))
}
