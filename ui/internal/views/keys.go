package views

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Keys ranks single keys, and their families.
var Keys = &pane.View{Tab: triage.M("screen.tab.keys"), Draw: pane.Page{
	Above:  []pane.Section{stalls},
	Left:   []pane.Section{rebuiltKeys, missedKeys, hotKeys, busiestKeys},
	Right:  []pane.Section{familiesIfLost, bigKeys, changedKeys, slowLog},
	Charts: []triage.Metric{triage.Misses, triage.Fills, triage.Expired},
}.Draw}

// shortList is how many rows a ranking of keys gets, so that the panes beneath it stay in reach.
const shortList = 5

func keyColumn(s *pane.Scene) grid.Column {
	return grid.Column{Title: s.T("screen.col.key"), Shrinks: true}
}

func rebuiltKeys(s *pane.Scene, w int) []grid.Line {
	var rows [][]grid.Line
	for _, k := range s.Verdict.Watched {
		left := s.Countdown(k.Expires)
		if k.Missing {
			left = grid.Styled(themes.Critical, s.T("screen.keys.missing"))
		}
		rows = append(rows, []grid.Line{grid.Strong(s.Key(k.Key)), left, pane.Count(k.Rebuilders), pane.Count(k.Stampedes), grid.Muted(s.TimeOfDay(k.Last))})
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.keys.rebuilt"), Evidence: triage.EvidenceKeyWrites, IfEmpty: s.T("screen.keys.rebuilt.none")},
		[]grid.Column{keyColumn(s), grid.Numbers(s.T("screen.col.expires")), grid.Numbers(s.T("screen.col.rebuilders")), grid.Numbers(s.T("screen.col.stampedes")), grid.Numbers(s.T("screen.col.last"))}, rows)
}

// missedKeys is also where the view says that there are no miss events.
func missedKeys(s *pane.Scene, w int) []grid.Line {
	misses := s.Detail.Misses
	var rows [][]grid.Line
	if misses != nil {
		for _, k := range misses.Top[:min(len(misses.Top), shortList)] {
			var wait grid.Line
			if !k.Filled.IsZero() {
				wait = grid.Plain(s.Duration(k.Filled.Sub(k.First)))
			}
			rows = append(rows, []grid.Line{
				grid.Plain(s.Key(k.Key)), pane.Count(k.Misses), s.OrNone(pane.Rate(k.Recent, misses.Span)),
				grid.Muted(s.TimeOfDay(k.First)), s.OrNone(wait), s.OrNone(grid.Plain(s.Msg(lossNames[k.Loss]))),
			})
		}
	}
	// The history keeps no single keys of a quiet time, so an empty list from the past says nothing.
	if _, lacking := s.GapIn(triage.EvidenceMisses); !lacking && len(rows) == 0 && (misses == nil || s.InPast()) {
		return nil
	}
	words := pane.Caption{Title: s.T("screen.keys.missed"), Evidence: triage.EvidenceMisses, IfEmpty: s.T("screen.keys.missed.none")}
	if len(rows) > 0 {
		words.Remark = s.T("screen.keys.missed.since")
	} else if misses == nil {
		words.IfEmpty = s.T("screen.unread")
	}
	return s.Listing(w, words, []grid.Column{
		keyColumn(s), grid.Numbers(s.MetricName(triage.Misses)), grid.Numbers(s.T("screen.col.rate")),
		grid.Numbers(s.T("screen.col.since")), grid.Numbers(s.T("screen.col.filled-in")), {Title: s.T("screen.col.loss")},
	}, rows)
}

var lossNames = map[triage.Loss]triage.Msg{
	triage.LostToExpiry:   triage.M("screen.loss.expired"),
	triage.LostToEviction: triage.M("screen.loss.evicted"),
	triage.LostToChange:   triage.M("screen.loss.changed"),
}

func hotKeys(s *pane.Scene, w int) []grid.Line {
	columns := []grid.Column{keyColumn(s), grid.Numbers(s.T("screen.col.expires")), grid.Numbers(s.T("screen.col.share")), grid.Numbers("OBJECT FREQ")}
	if slices.ContainsFunc(s.Detail.Hot, func(k triage.HotKey) bool { return k.Bytes.OK }) {
		columns = append(columns, grid.Numbers(s.T("screen.col.size")))
	}
	var rows [][]grid.Line
	for _, k := range s.Detail.Hot {
		share, freq := s.None(), s.None()
		if k.Share.OK {
			share = grid.Plain(text.Percent(k.Share.V))
		}
		if k.Freq.OK {
			freq = grid.Plain(text.Number(k.Freq.V))
		}
		rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), s.Countdown(k.Expires), share, freq, s.OrNone(pane.Size(k.Bytes))}[:len(columns)])
	}
	if len(rows) == 0 {
		return nil
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.keys.hot")}, columns, rows)
}

// bigKeys is also where the view says that there are no sizes.
func bigKeys(s *pane.Scene, w int) []grid.Line {
	var rows [][]grid.Line
	if survey := s.Detail.Survey; survey != nil {
		for _, k := range survey.Big[:min(len(survey.Big), shortList)] {
			rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), grid.Plain(text.Bytes(k.Bytes))})
		}
	}
	words := pane.Caption{Title: s.T("screen.keys.big"), Evidence: triage.EvidenceSizes}
	if len(rows) > 0 {
		words.Remark = s.T("screen.keys.big.sampled")
	} else if _, lacking := s.GapIn(triage.EvidenceSizes); !lacking {
		return nil
	}
	return s.Listing(w, words, []grid.Column{keyColumn(s), grid.Numbers(s.T("screen.col.size"))}, rows)
}

func changedKeys(s *pane.Scene, w int) []grid.Line {
	writes := s.Detail.Writes
	if writes == nil || len(writes.Top) == 0 {
		return nil
	}
	top := slices.SortedStableFunc(slices.Values(writes.Top), func(a, b triage.KeyWrites) int { return b.Events - a.Events })
	var rows [][]grid.Line
	for _, k := range top[:min(len(top), shortList)] {
		rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), pane.Count(k.Events)})
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.keys.changed"), Remark: s.T("screen.within", triage.Duration(writes.Span.Round(10*time.Millisecond)))},
		[]grid.Column{keyColumn(s), grid.Numbers(s.T("screen.col.changes"))}, rows)
}

func busiestKeys(s *pane.Scene, w int) []grid.Line {
	title, c := s.T("screen.capture"), &s.Capture.Result
	say := func(l grid.Line) []grid.Line { return append([]grid.Line{s.Heading(title, "", w)}, l.Wrap(w)...) }
	switch {
	case !s.HasControls:
		return nil
	case s.Capture.Running:
		return say(grid.Styled(themes.Caution, s.T("screen.capture.running")))
	case s.Capture.Err != nil:
		return say(grid.Styled(themes.Caution, s.T("screen.capture.failed", triage.ErrorText(s.Capture.Err))))
	case c.At.IsZero():
		return say(pane.Hint("M", s.T("screen.capture.offer")))
	}
	var rows [][]grid.Line
	for _, k := range c.Keys[:min(len(c.Keys), 16)] {
		share := float64(k.Reads+k.Writes) / float64(max(c.Commands, 1))
		rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), pane.Count(k.Reads), pane.Count(k.Writes), s.Countdown(k.Expires), grid.Plain(text.Percent(share)), s.Meter(share, 12, themes.Curve)})
	}
	remark := s.T("screen.capture.saw", triage.Count(c.Commands), triage.Duration(c.Span), triage.Clock(c.At))
	if c.Skipped > 0 {
		remark = s.T("screen.capture.skipped", triage.Name(remark), triage.Count(c.Skipped))
	}
	return s.Listing(w, pane.Caption{Title: title, Remark: remark, IfEmpty: s.T("screen.capture.none")}, []grid.Column{
		keyColumn(s), grid.Numbers(s.T("screen.col.reads")), grid.Numbers(s.T("screen.col.writes")), grid.Numbers(s.T("screen.col.expires")), grid.Numbers(s.T("screen.col.share")), {},
	}, rows)
}
