package pane

import (
	"math"

	"github.com/NimbleMarkets/ntcharts/canvas"
	"github.com/NimbleMarkets/ntcharts/canvas/graph"
	"github.com/NimbleMarkets/ntcharts/canvas/runes"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// curve plots each bucket from its least to its greatest value, over the usual level, dotted.
// In an incident the room between them is shaded.
func (s *timeSeries) curve(b grid.Box, theme *themes.Theme) {
	s.plot(b, theme.Glyphs.Shade).draw(b, theme.ASCII)
}

// layers are a chart's braille dots. A cell has one colour, so draw picks between them.
type layers struct {
	curve, usual *graph.BrailleGrid
	excess       *graph.BrailleGrid // nil if nothing is shaded
	roles        []themes.Role      // of the curve, by column
}

func (s *timeSeries) plot(b grid.Box, shade bool) layers {
	low, high := s.scale()
	w, h := 2*b.W, 4*b.H
	// Clamped before plotting: ntcharts allocates a point for every dot between two values.
	height := func(v float64) int {
		return int(math.Round(float64(h-1) * (1 - min(max((v-low)/(high-low), 0), 1))))
	}
	layer := func() *graph.BrailleGrid { return graph.NewBrailleGrid(b.W, b.H, 0, 1, 0, 1) }
	curve, usual := layer(), layer()
	var excess *graph.BrailleGrid
	roles := make([]themes.Role, b.W)
	var last canvas.Point
	joined := false
	for i, bucket := range s.buckets {
		if !bucket.Mean.OK {
			joined = joined && s.falseGap(i)
			continue
		}
		x := (i+1)*w/len(s.buckets) - 1
		at := canvas.Point{X: x, Y: height(bucket.Mean.V)}
		if !joined {
			last = at
		}
		for _, p := range graph.GetLinePoints(last, at) {
			curve.Set(p)
			if shade && bucket.State == triage.Incident && bucket.Usual.OK {
				if excess == nil {
					excess = layer()
				}
				upright(excess, p.X, p.Y, height(bucket.Usual.V))
			}
		}
		upright(curve, x, height(bucket.Max.Or(bucket.Mean.V)), height(bucket.Min.Or(bucket.Mean.V)))
		for col := min(last.X+1, x) / 2; col <= x/2; col++ {
			if roles[col] != themes.Critical {
				roles[col] = StateRole(bucket.State, themes.Curve)
			}
			if bucket.Usual.OK {
				usual.Set(canvas.Point{X: 2 * col, Y: height(bucket.Usual.V)})
			}
		}
		last, joined = at, true
	}
	return layers{curve, usual, excess, roles}
}

func (l layers) draw(b grid.Box, ascii bool) {
	const blank = runes.BrailleBlockOffset
	under := l.usual.BraillePatterns()
	var shade [][]rune
	if l.excess != nil {
		shade = l.excess.BraillePatterns()
	}
	for y, row := range l.curve.BraillePatterns() {
		for x, r := range row {
			shaded := rune(blank)
			if shade != nil {
				shaded = shade[y][x]
			}
			switch {
			case r != blank && ascii:
				b.Set(x, y, asciiDots(r), l.roles[x])
			case r != blank:
				b.Set(x, y, r|shaded, l.roles[x])
			case shaded != blank:
				b.Set(x, y, shaded, themes.Excess)
			case under[y][x] != blank && ascii:
				b.Set(x, y, '.', themes.Muted)
			case under[y][x] != blank:
				b.Set(x, y, under[y][x], themes.Muted)
			}
		}
	}
}

func upright(g *graph.BrailleGrid, x, y1, y2 int) {
	for y := min(y1, y2); y <= max(y1, y2); y++ {
		g.Set(canvas.Point{X: x, Y: y})
	}
}

// asciiDots is the nearest that ASCII has to a braille pattern.
func asciiDots(r rune) rune {
	const top, middle, bottom = 0x09, 0x36, 0xc0
	switch dots := r - runes.BrailleBlockOffset; {
	case dots&top != 0 && dots&bottom != 0:
		return '|'
	case dots&middle != 0:
		return '-'
	case dots&top != 0:
		return '"'
	default:
		return '_'
	}
}
