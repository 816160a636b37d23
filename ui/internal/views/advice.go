package views

import (
	"slices"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Advice lists all that is worth fixing. The selected item is spelt out, and all are where they fit.
var Advice = &pane.View{Tab: triage.M("screen.tab.advice"), Draw: drawAdvice}

// itemIndent is the room for the mark of the selection and the item's number.
const itemIndent = 5

// ListedItems are the items in the order of the view: the dismissed ones last.
func ListedItems(a *triage.Advice) []triage.Item {
	if a == nil {
		return nil
	}
	return append(a.Open(), slices.DeleteFunc(slices.Clone(a.Items), func(i triage.Item) bool { return !i.Dismissed })...)
}

func drawAdvice(s *pane.Scene, b grid.Box, scroll *pane.Scroller) {
	if b.H >= 16 {
		b.Top(1)
	}
	if b.W >= pane.TwoColumns {
		width := b.W * 11 / 20
		aside := b.Part(width+4, 0, b.W, b.H)
		aside.Lines(s.Stack([]pane.Section{sampled(familyUse), families, whereTimeGoes}, aside.W))
		b.W = width
	}
	items := ListedItems(s.Frame.Advice)
	b.Top(1).Put(0, 0, adviceHeading(s, b.W, selectHint(s, items)))
	foot := append(samplingOffer(s, b.W), untriedKey(s, b.W)...)
	if len(items) == 0 {
		b.Lines(slices.Concat(nothingToFix(s).Wrap(b.W), []grid.Line{nil}, foot))
		return
	}
	if b.H >= 12 {
		b.Bottom(len(foot)).Lines(foot)
	}
	rows, from, to := itemList(s, items, b.W, true)
	if len(rows) > b.H {
		rows, from, to = itemList(s, items, b.W, false)
	}
	if !s.Scrolled {
		scroll.Reveal(to - 1)
		scroll.Reveal(from)
	}
	scroll.Draw(s, b, rows)
}

func selectHint(s *pane.Scene, items []triage.Item) grid.Line {
	if len(items) < 2 {
		return nil
	}
	return pane.Hint("tab", s.T("screen.key.select"))
}

func whereTimeGoes(s *pane.Scene, w int) []grid.Line {
	if s.Detail.Statements == nil {
		return nil
	}
	return statements(s, w)
}

// adviceHeading ends in a key, if there is one.
func adviceHeading(s *pane.Scene, w int, key grid.Line) grid.Line {
	var remark string
	if len(s.Frame.Advice.Open()) > 0 {
		remark = s.T("screen.advice.saves")
	}
	if !key.Empty() {
		key = grid.Concat(grid.Space(1), key)
	}
	return grid.Concat(s.Heading(s.T("screen.advice"), remark, w-key.Width()), key)
}

// nothingToFix says what an empty list means.
func nothingToFix(s *pane.Scene) grid.Line {
	a := s.Frame.Advice
	if a == nil {
		return grid.Muted(s.T("screen.unread"))
	}
	return grid.Muted(s.Msg(a.WhyNone()))
}

// samplingOffer says what the list cannot hold while no commands are heard.
func samplingOffer(s *pane.Scene, w int) []grid.Line {
	if s.Sample.Sampling {
		return nil
	}
	if !s.HasControls {
		return grid.Muted(s.T("screen.advice.unsampled")).Wrap(w)
	}
	return grid.Hang(pane.Hint("L", ""), grid.Muted(s.T("screen.advice.sample")), w)
}

// untriedKey names the hottest key that will expire and has not been heard rebuilt. It is no item, since a protected key looks the same.
func untriedKey(s *pane.Scene, w int) []grid.Line {
	const leastReads = 5
	if !s.Sample.Sampling || s.Detail.Commands == nil {
		return nil
	}
	for _, k := range s.Detail.Commands.Hot {
		_, notCache := s.Verdict.NotCache(s.Detail.Patterns, k.Key)
		listed := slices.ContainsFunc(ListedItems(s.Frame.Advice), func(i triage.Item) bool { return slices.Contains(i.Keys, k.Key) })
		if k.Reads < leastReads || k.Rebuild > 0 || !k.Expires.After(s.At) || notCache || listed || keyname.Guarded(k.Key) {
			continue
		}
		note := triage.M("screen.advice.untried", triage.Key(k.Key), triage.Name(s.Lasted(s.At, k.Expires)), triage.About(k.Reads))
		return grid.Muted(withListedKeys(s, note)).Wrap(w)
	}
	return nil
}

// itemList also returns the rows that the selected item takes.
func itemList(s *pane.Scene, items []triage.Item, w int, spellAll bool) (rows []grid.Line, from, to int) {
	savesWidth := widestSaving(s, items, w)
	for n, item := range items {
		selected := item.ID == s.Item
		spelt := selected || spellAll && !item.Dismissed
		if spelt && len(rows) > 0 && rows[len(rows)-1] != nil {
			rows = append(rows, nil)
		}
		card := itemHead(s, n, item, w, savesWidth, spelt)
		if spelt {
			card = append(card, itemBody(s, item, w, selected)...)
		}
		if selected {
			for i, row := range card {
				_, rest := row.Split(1)
				card[i] = grid.Concat(grid.Styled(themes.Accent, s.Glyphs.Bar), rest)
			}
			from, to = len(rows), len(rows)+len(card)
		}
		rows = append(rows, card...)
		if spelt && n < len(items)-1 {
			rows = append(rows, nil)
		}
	}
	return rows, from, to
}

// itemSummary begins with a countdown, if the item has a deadline.
func itemSummary(s *pane.Scene, item triage.Item, role themes.Role) grid.Line {
	summary := grid.Styled(role, withListedKeys(s, item.Summary))
	if !item.Due.After(s.At) {
		return summary
	}
	return grid.Concat(grid.Styled(themes.Caution, s.T("screen.advice.due", triage.Name(s.Lasted(s.At, item.Due)))), summary)
}

func saving(s *pane.Scene, item triage.Item) grid.Line {
	switch {
	case item.Dismissed:
		return grid.Muted(s.T("screen.advice.dismissed"))
	case item.Saves.Empty():
		return nil
	}
	return grid.Styled(themes.Good, s.Msg(item.Saves))
}

func widestSaving(s *pane.Scene, items []triage.Item, w int) (width int) {
	for _, item := range items {
		width = max(width, saving(s, item).Width())
	}
	return min(width, w/3)
}

// withSaving puts the saving at the right edge of the first row.
func withSaving(s *pane.Scene, rows []grid.Line, item triage.Item, w, savesWidth int) []grid.Line {
	saves := saving(s, item).Cut(savesWidth, s.Glyphs.Cut)
	if len(rows) > 0 {
		rows[0] = grid.Concat(rows[0].Pad(w-saves.Width()), saves)
	}
	return rows
}

func itemHead(s *pane.Scene, n int, item triage.Item, w, savesWidth int, spelt bool) []grid.Line {
	number, summary := grid.Muted("  "+strconv.Itoa(n+1)), itemSummary(s, item, themes.Text)
	switch {
	case item.Dismissed:
		number, summary = nil, summary.As(themes.Muted)
	case spelt:
		summary = itemSummary(s, item, themes.Strong)
	}
	if !spelt {
		summary = summary.Cut(w-savesWidth-2-itemIndent, s.Glyphs.Cut)
	}
	return withSaving(s, grid.Hang(number.Pad(itemIndent), summary, w-savesWidth-2), item, w, savesWidth)
}

func itemBody(s *pane.Scene, item triage.Item, w int, selected bool) (rows []grid.Line) {
	indent := grid.Space(itemIndent)
	for _, e := range item.Evidence {
		rows = append(rows, grid.Hang(grid.Concat(indent, grid.Muted(s.Glyphs.Dot+" ")), grid.Plain(withListedKeys(s, e)), w)...)
	}
	for _, q := range item.Queries {
		rows = append(rows, grid.AtMost(grid.Hang(indent, grid.Styled(themes.Curve, s.Abridge(s.SQL(q.Shape), 2*w-4*itemIndent)), w), 3, s.Glyphs.Cut)...)
	}
	rows = append(rows, grid.Hang(grid.Concat(indent, grid.Muted(s.T("screen.advice.fix")+" ")), grid.Plain(withListedKeys(s, item.Fix)), w)...)
	if !selected {
		return rows
	}
	var keys []grid.Line
	for _, o := range itemOffers(s, item) {
		keys = append(keys, pane.Hint(o.Key, s.Msg(o.Label)))
	}
	switch {
	case s.HasControls && item.Dismissed:
		keys = append(keys, pane.Hint("D", s.T("screen.key.restore")))
	case s.HasControls:
		keys = append(keys, pane.Hint("D", s.T("screen.key.dismiss")))
	}
	for _, row := range grid.Flow(keys, w-itemIndent, 3) {
		rows = append(rows, grid.Concat(indent, row))
	}
	return rows
}

// itemOffers are the cures that can work for an item.
func itemOffers(s *pane.Scene, item triage.Item) []triage.Offer {
	if s.Curer == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Curer.Offers(item.Finding())), func(o triage.Offer) bool { return !o.Unavailable.Empty() })
}
