package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Scroller is a window on rows that do not all fit. Drawing keeps it within them.
type Scroller struct{ offset, page int }

// Reveal scrolls no further than it takes to show a row.
func (sc *Scroller) Reveal(row int) { sc.offset = grid.Clamp(sc.offset, row-max(sc.page, 1)+1, row) }

// Key scrolls, and reports whether the key was one that does.
func (sc *Scroller) Key(key string) bool {
	const end = 1 << 30
	by, scrolls := map[string]int{"up": -1, "down": 1, "pgup": -sc.page, "pgdown": sc.page, "home": -end, "end": end}[key]
	sc.offset = grid.Clamp(sc.offset+by, 0, end)
	return scrolls
}

// Draw shows the rows that fit, and says how many more lie above and below.
func (sc *Scroller) Draw(s *Scene, b grid.Box, rows []grid.Line) {
	if len(rows) <= b.H || b.H < 2 {
		sc.offset = 0
		b.Lines(rows)
		return
	}
	more := b.Bottom(1)
	sc.page, sc.offset = b.H, grid.Clamp(sc.offset, 0, len(rows)-b.H)
	b.Lines(rows[sc.offset:])
	sc.drawMore(s, more, len(rows))
}

// follow is Draw for a caller that draws the rows itself, with one of them in view. It returns their room and the first to draw.
func (sc *Scroller) follow(s *Scene, b grid.Box, rows, inView int) (room grid.Box, first int) {
	if rows <= b.H || b.H < 2 {
		return b, 0
	}
	more := b.Bottom(1)
	sc.page, sc.offset = b.H, min(sc.offset, rows-b.H)
	sc.Reveal(inView)
	sc.drawMore(s, more, rows)
	return b, sc.offset
}

func (sc *Scroller) drawMore(s *Scene, more grid.Box, rows int) {
	var above, below grid.Line
	if sc.offset > 0 {
		above = grid.Styled(themes.Accent, s.Glyphs.Above+" "+s.T("screen.more", triage.Count(sc.offset)))
	}
	if n := rows - sc.page - sc.offset; n > 0 {
		below = grid.Styled(themes.Accent, s.Glyphs.Below+" "+s.T("screen.more", triage.Count(n)))
	}
	more.PutRight(0, grid.Join(grid.Space(3), above, below))
}
