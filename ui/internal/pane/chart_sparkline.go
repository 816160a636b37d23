package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// sparkline draws the series in one row, each bucket at its worst.
func (s *timeSeries) sparkline(b grid.Box, glyphs *themes.Glyphs) {
	_, high := s.scale()
	levels := glyphs.Levels[:len(glyphs.Levels)-1] // so that rows do not touch
	for x := 0; x < b.W && len(s.buckets) > 0; x++ {
		i := x * len(s.buckets) / b.W
		if s.falseGap(i) {
			i--
		}
		bucket := s.buckets[i]
		v := bucket.Max
		if s.metric == triage.HitRate { // its trouble is a dip
			v = bucket.Min
		}
		if !v.OK {
			continue
		}
		role := themes.Spark
		if v.V > 1.5*bucket.Usual.Or(v.V) { // a metric that a fault leaves alone keeps its colour
			role = StateRole(bucket.State, role)
		}
		b.Set(x, 0, levels[int(min(max(v.V/high, 0), 0.999)*float64(len(levels)))], role)
	}
}
