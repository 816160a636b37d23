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
	Above: []pane.Section{stalls, sampled(removals)},
	Left:  []pane.Section{rebuiltKeys, sampled(stampedes), hotKeys, missedKeys, changedKeys},
	Right: []pane.Section{sampled(familyUse), families, sampled(unpaired), bigKeys, slowLog},
	Narrow: []pane.Section{
		rebuiltKeys, sampled(stampedes), hotKeys, sampled(familyUse), missedKeys, families, sampled(unpaired), bigKeys, changedKeys, slowLog,
	},
	Charts: []triage.Metric{triage.Misses, triage.Fills, triage.Expired},
}.Draw}

// shortList is how many rows a ranking of keys gets, so that the panes beneath it stay in reach.
const shortList = 5

// longList is that for the hot keys and the families' use, which take more of a tall screen.
func longList(s *pane.Scene) int { return grid.Clamp(s.Height/5, shortList, 16) }

func rebuiltKeys(s *pane.Scene, w int) []grid.Line {
	var rows [][]grid.Line
	for _, k := range s.Verdict.Watched {
		left := s.Countdown(k.Expires)
		if k.Missing {
			left = grid.Styled(themes.Critical, s.T("screen.keys.missing"))
		}
		rows = append(rows, []grid.Line{grid.Strong(listedKey(s, k.Key)), left, pane.Count(k.Rebuilders), pane.Count(k.Stampedes), grid.Muted(s.TimeOfDay(k.Last))})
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
				grid.Plain(listedKey(s, k.Key)), pane.Count(k.Misses), s.OrNone(pane.Rate(k.Recent, misses.Span)),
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

// bigKeys is also where the view says that there are no sizes.
func bigKeys(s *pane.Scene, w int) []grid.Line {
	var rows [][]grid.Line
	if survey := s.Detail.Survey; survey != nil {
		for _, k := range survey.Big[:min(len(survey.Big), shortList)] {
			rows = append(rows, []grid.Line{grid.Plain(listedKey(s, k.Key)), grid.Plain(text.Bytes(k.Bytes))})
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
		rows = append(rows, []grid.Line{grid.Plain(listedKey(s, k.Key)), pane.Count(k.Events)})
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.keys.changed"), Remark: s.T("screen.within", triage.Duration(writes.Span.Round(10*time.Millisecond)))},
		[]grid.Column{keyColumn(s), grid.Numbers(s.T("screen.col.changes"))}, rows)
}
