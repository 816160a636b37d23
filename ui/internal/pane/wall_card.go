package pane

import (
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// leastChartRows hold a title, a curve and its axis.
const leastChartRows = 5

// bandRows is the height of the big letters on a card of this size, or 0 if they do not fit.
func (s *Scene) bandRows(w, h int) int {
	switch {
	case w < 72, h <= bigBanner, s.Theme.ASCII && h <= hugeBanner:
		return 0
	case s.Theme.ASCII, w >= 160 && h > hugeBanner+1:
		return hugeBanner
	default:
		return bigBanner
	}
}

// card is the state and the name in big letters, the stack's line, and charts if there is room.
func (r Row) card(b grid.Box, band int, c columns) {
	r.band(b.Top(band))
	line := b.Top(1)
	metrics := []triage.Metric{triage.HitRate, triage.DBReads, triage.Connected}[:ChartsAcross(b.W)]
	b = b.Inset(1)
	switch {
	case b.H > leastChartRows:
		c.metrics = nil
		r.Charts(b.Part(0, 0, b.W, b.H-1), metrics, len(metrics))
	case b.H > 0:
		c.metrics = nil
		r.Sparklines(b.Part(1, 0, b.W-1, 1), metrics, len(metrics))
	}
	r.fadeIfOld(b)
	r.line(line, c)
}

// band spells the state, the name and the kind of fault. Big letters are Latin; the line beneath has both in small ones.
func (r Row) band(b grid.Box) {
	role, scale := r.role(), 1
	if b.H == hugeBanner && !r.Theme.ASCII {
		scale = 2
	}
	if r.inTrouble() {
		b.Fill(" ", role)
		if b.H == bigBanner {
			b.Part(0, 0, b.W, 1).Fill("▄", role.Edge())
		}
	}
	if b.H == bigBanner {
		b.Top(1)
	}
	b = b.Inset(2)
	state, _, _ := r.headline(text.Printer{})
	drawLetters(b, strings.ToUpper(state), scale, r.Theme.ASCII, role)

	b = r.bigName(b.Part((lettersWidth("LEARNING")+3)*scale, 0, b.W, b.H), scale)
	if gravity := r.Gravity(); len(r.Verdict.Findings) > 0 && (gravity == incident || gravity == warning) {
		kind := strings.ToUpper(text.Word(text.Printer{}, r.Verdict.Findings[0].Kind))
		if x := b.W - lettersWidth(kind) + 1; x > 4 {
			drawLetters(b.Part(x, 0, b.W, b.H), kind, 1, r.Theme.ASCII, role)
		}
	}
}

// bigName draws the name as large as fits, and returns the room to its right.
func (r Row) bigName(b grid.Box, largest int) grid.Box {
	name := strings.ToUpper(r.Stack)
	for scale := largest; scale > 0; scale-- {
		if canSpell(name) && (lettersWidth(name)-1)*scale <= b.W {
			return drawLetters(b, name, scale, r.Theme.ASCII, r.role())
		}
	}
	return b.Part(b.Put(0, b.H/2, grid.Styled(r.role(), r.Words(r.Stack))), 0, b.W, b.H)
}
