package pane

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Wall is a row for each stack, worst first. It has at least one.
type Wall []Row

// Draw gives each stack a card with big letters if there is room for all of them, and else a line.
func (w Wall) Draw(screen grid.Box, scroll *Scroller) {
	body := screen
	if body.H >= 6 {
		w.header(body.Top(1).Inset(1))
		w.footer(body.Bottom(1).Inset(1))
	}
	columns := w.columns(body.W)
	each := body.H / len(w)
	if band := w[0].bandRows(body.W, each); band > 0 {
		for _, r := range w {
			r.card(body.Top(each), band, columns)
		}
		return
	}
	if len(columns.metrics) > 0 && body.H >= 6 {
		w.legend(body.Top(1), columns)
	}
	w.lines(body, scroll, columns)
}

// lines spaces the rows out if they are few, and scrolls to the selection if they are many.
func (w Wall) lines(b grid.Box, scroll *Scroller, c columns) {
	selected := max(0, slices.IndexFunc(w, func(r Row) bool { return r.Selected }))
	b, first := scroll.follow(w[0].Scene, b, len(w), selected)
	spacing := grid.Clamp(b.H/len(w), 1, 2)
	for i, r := range w[first:min(first+b.H, len(w))] {
		r.line(b.Part(0, i*spacing, b.W, 1), c)
	}
}

// header counts the stacks in each state, so that trouble shows wherever the rows are scrolled to.
func (w Wall) header(b grid.Box) {
	s := w[0].Scene
	right := grid.Plain(s.Clock(s.Now))
	if s.Playback != nil {
		right = grid.Styled(themes.FillCalm, " "+s.T("screen.replay")+" ")
	}
	room := b.PutRight(0, right) - 2
	counts := w.counts()
	b.Part(0, 0, room, 1).Put(0, 0, grid.FirstFit(room,
		grid.Join(grid.Space(3), grid.Strong("cachetriage"), grid.Muted(s.T("wall.stacks", triage.Count(len(w)))), counts),
		grid.Join(grid.Space(2), grid.Strong("cachetriage"), counts), counts, w.troubled().counts()))
}

// troubled is the rows in trouble, which come first.
func (w Wall) troubled() Wall {
	return w[:sort.Search(len(w), func(i int) bool { return !w[i].inTrouble() })]
}

// counts is "2 INCIDENT  1 BLIND  47 healthy".
func (w Wall) counts() grid.Line {
	var parts []grid.Line
	for rest := w; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].word() == rest[0].word() {
			n++
		}
		parts = append(parts, rest[0].badge(strconv.Itoa(n)+" "+rest[0].word(), 0))
		rest = rest[n:]
	}
	return grid.Join(grid.Space(1), parts...)
}

func (w Wall) footer(b grid.Box) {
	s := w[0].Scene
	open := s.T("wall.key.open-first")
	if slices.ContainsFunc(w, func(r Row) bool { return r.Selected }) {
		open = s.T("wall.key.open")
	}
	b.Put(0, 0, grid.Join(grid.Space(2), footerKey(s.Glyphs.Above+" "+s.Glyphs.Below, s.T("screen.key.select")), footerKey("enter", open)))
	b.PutRight(0, footerKey("q", s.T("screen.key.quit")))
}

// StripRows is how many rows of a screen the strip takes.
func StripRows(height int) int { return min(height/6, 1) }

// DrawStrip shows, above the selected stack's own dashboard, the way back and any trouble in the others.
func (w Wall) DrawStrip(b grid.Box) {
	b = b.Inset(1)
	s := w[0].Scene
	x := b.Put(0, 0, footerKey("0", s.T("wall.key.back"))) + 3
	others := slices.DeleteFunc(slices.Clone(w), func(r Row) bool { return r.Selected })
	// As many are named as fit. The rest are counted.
	for named := min(len(others.troubled()), b.W/10); named >= 0; named-- {
		var parts []grid.Line
		for _, r := range others[:named] {
			parts = append(parts, r.badge(r.word()+" "+r.Words(r.Stack), 0))
		}
		strip := grid.Join(grid.Space(1), append(parts, others[named:].counts())...)
		if strip.Width() <= b.W-x || named == 0 {
			b.Put(x, 0, strip)
			return
		}
	}
}

// Title is the terminal's: the worst state, with its stack if that is in trouble.
func (w Wall) Title() string {
	worst := w[0]
	title := strings.ToUpper(worst.word())
	if worst.inTrouble() {
		title += " " + worst.Words(worst.Stack)
	}
	return title + " - cachetriage"
}
