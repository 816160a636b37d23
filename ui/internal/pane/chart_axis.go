package pane

import (
	"math"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

const axisWidth = 6 // a label of five cells, and the axis

// chartAxes cuts b into the axis of values at the left, the plot, and the row for times beneath the plot.
func chartAxes(b grid.Box) (values, plot, times grid.Box) {
	times = b.Bottom(1).Part(axisWidth, 0, b.W, 1)
	return b.Part(0, 0, axisWidth, b.H), b.Part(axisWidth, 0, b.W, b.H), times
}

// valueAxis draws the axis of values, with a label halfway if a row lies exactly there, and no half of a thing is counted.
func (s *timeSeries) valueAxis(b grid.Box, glyphs *themes.Glyphs) {
	low, high := s.scale()
	drawAxis(b, glyphs, s.metric, low, high)
	if middle := (low + high) / 2; b.H >= 5 && b.H%2 == 1 && (s.metric.Unit() != triage.Number || middle == math.Trunc(middle)) {
		b.PutRight(b.H/2, axisTick(glyphs, s.metric, middle))
	}
}

func drawAxis(b grid.Box, glyphs *themes.Glyphs, m triage.Metric, low, high float64) {
	b.Part(axisWidth-1, 0, 1, b.H).Fill(glyphs.Wall, themes.Faint)
	b.PutRight(b.H-1, axisTick(glyphs, m, low))
	b.PutRight(0, axisTick(glyphs, m, high))
}

func axisTick(glyphs *themes.Glyphs, m triage.Metric, v float64) grid.Line {
	return grid.Concat(grid.Muted(axisLabel(m, v)), grid.Faint(glyphs.Tick))
}

// axisLabel prints v in five cells at most.
func axisLabel(m triage.Metric, v float64) string {
	short := func(v float64) string { return strconv.FormatFloat(v, 'g', 3, 64) }
	switch {
	case m.Unit() == triage.Share:
		return short(v*100) + "%"
	case v == 0:
		return "0"
	case m.Unit() == triage.Seconds && v < 1:
		return short(v*1000) + "ms"
	case m.Unit() == triage.Seconds:
		return short(v) + "s"
	case m.Unit() == triage.Size:
		return strings.TrimSuffix(strings.ReplaceAll(text.Bytes(v), " ", ""), "B")
	}
	units := []string{"", "k", "M", "G", "T"}
	for v >= 1000 && len(units) > 1 {
		v, units = v/1000, units[1:]
	}
	return short(v) + units[0]
}
