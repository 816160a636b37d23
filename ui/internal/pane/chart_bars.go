package pane

import (
	"math"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Bars draws counts as a histogram, in a warning's colour where warns says so of counts[from:to].
// It returns the row for the times, and how many of its columns the bars span.
func Bars(b grid.Box, glyphs *themes.Glyphs, counts []float64, warns func(from, to int) bool) (times grid.Box, width int) {
	values, plot, times := chartAxes(b)
	n := len(counts)
	even := plot.W%n <= plot.W/5
	if even { // bars of one width, where that leaves little unused
		plot.W -= plot.W % n
	}
	high := roundUp(max(slices.Max(counts), 8))
	drawAxis(values, glyphs, triage.Keys, 0, high)

	levels := glyphs.Levels
	for x := range plot.W {
		from := x * n / plot.W
		to := max((x+1)*n/plot.W, from+1)
		if even && plot.W >= 3*n && (x+1)%(plot.W/n) == 0 {
			continue // a space between bars
		}
		steps := int(math.Ceil(min(slices.Max(counts[from:to])/high, 1) * float64(plot.H*len(levels))))
		role := themes.Curve
		if warns(from, to) {
			role = themes.Caution
		}
		for y := plot.H - 1; steps > 0; y, steps = y-1, steps-len(levels) {
			plot.Set(x, y, levels[min(steps, len(levels))-1], role)
		}
	}
	return times, plot.W
}
