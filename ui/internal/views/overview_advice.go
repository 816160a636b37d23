package views

import (
	"slices"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// topItems is the most that the overview lists.
const topItems = 5

// worthFixing is the head of the list, in h rows at most. It keeps out of the way of a state that needs attention.
func worthFixing(s *pane.Scene, w, h int) []grid.Line {
	if s.Frame.Advice == nil || s.Verdict.State != triage.Healthy || h < 2 {
		return nil
	}
	open := s.Frame.Advice.Open()
	if len(open) == 0 {
		rows := slices.Concat([]grid.Line{adviceHeading(s, w, nil)}, nothingToFix(s).Wrap(w), samplingOffer(s, w))
		return grid.AtMost(rows, h, s.Glyphs.Cut)
	}
	// A sentence that is cut short says little, so each item has two rows where three items still fit.
	rowsEach := min(2, max((h-1)/min(len(open), 3), 1))
	top := lists.First(open, topItems)
	keys := reachingKeys(s, top)
	keysWidth := 0
	for _, k := range keys {
		keysWidth = max(keysWidth, k.Width())
	}
	savesWidth := widestSaving(s, top, w)
	var rows []grid.Line
	shown := 0
	for n, item := range top {
		room := w - keysWidth - savesWidth - 2
		lines := grid.Hang(grid.Muted(strconv.Itoa(n+1)+" "), itemSummary(s, item, themes.Text).Cut(rowsEach*room, s.Glyphs.Cut), room)
		lines = withSaving(s, grid.AtMost(lines, rowsEach, s.Glyphs.Cut), item, w-keysWidth, savesWidth)
		if len(lines) == 0 || len(rows)+len(lines) >= h {
			break
		}
		lines[0] = grid.Concat(lines[0], keys[n])
		rows, shown = append(rows, lines...), n+1
	}
	more := s.T("screen.key.evidence")
	if shown < len(open) {
		more = s.T("screen.more", triage.Count(len(open)-shown))
	}
	return append([]grid.Line{adviceHeading(s, w, pane.Hint("7", more))}, rows...)
}

// reachingKeys gives each cure's key to the first item that it fits, which is the one that it opens from the overview.
func reachingKeys(s *pane.Scene, items []triage.Item) []grid.Line {
	keys := make([]grid.Line, len(items))
	var taken []string
	for n, item := range items {
		for _, o := range itemOffers(s, item) {
			if !slices.Contains(taken, o.Key) {
				keys[n], taken = grid.Concat(keys[n], grid.Space(1), pane.Key(o.Key)), append(taken, o.Key)
			}
		}
	}
	return keys
}

// calmLines adds to the head of a verdict with no finding what can be seen and what is worth fixing, in h rows at most.
func calmLines(s *pane.Scene, head []grid.Line, w, h int) []grid.Line {
	gaps := unseenEvidence(s, w)
	var gap []grid.Line
	if s.Height >= 30 {
		gap = []grid.Line{nil}
	}
	worth := worthFixing(s, w, min(h-len(head)-len(gaps)-len(gap), max(s.Height/4, 7)))
	if len(worth) == 0 {
		return grid.AtMost(append(head, evidenceSummary(s, w, h-len(head))...), h, s.Glyphs.Cut)
	}
	// The list takes the place of the evidence that is there, and of the remedies for what is not.
	if len(s.Frame.Advice.Open()) == 0 {
		gaps = evidenceSummary(s, w, h-len(head)-len(gap)-len(worth))
	}
	return grid.AtMost(slices.Concat(head, gaps, gap, worth), h, s.Glyphs.Cut)
}
