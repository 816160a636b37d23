package pane

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// shortList is how many rows a ranking of keys gets, so that the panes beneath it stay in reach.
const shortList = 5

func (s *Scene) keyColumn() grid.Column {
	return grid.Column{Title: s.T("screen.col.key"), Shrinks: true}
}

func (s *Scene) rebuiltKeys(w int) []grid.Line {
	var rows [][]grid.Line
	for _, k := range s.verdict.Watched {
		left := s.countdown(k.Expires)
		if k.Missing {
			left = grid.Styled(themes.Critical, s.T("screen.keys.missing"))
		}
		rows = append(rows, []grid.Line{grid.Strong(s.Key(k.Key)), left, count(k.Rebuilders), count(k.Stampedes), grid.Muted(s.timeOfDay(k.Last))})
	}
	return s.listing(w, caption{title: s.T("screen.keys.rebuilt"), evidence: triage.EvidenceKeyWrites, ifEmpty: s.T("screen.keys.rebuilt.none")},
		[]grid.Column{s.keyColumn(), grid.Numbers(s.T("screen.col.expires")), grid.Numbers(s.T("screen.col.rebuilders")), grid.Numbers(s.T("screen.col.stampedes")), grid.Numbers(s.T("screen.col.last"))}, rows)
}

// missedKeys is also where the view says that there are no miss events.
func (s *Scene) missedKeys(w int) []grid.Line {
	misses := s.Detail.Misses
	var rows [][]grid.Line
	if misses != nil {
		for _, k := range misses.Top[:min(len(misses.Top), shortList)] {
			var wait grid.Line
			if !k.Filled.IsZero() {
				wait = grid.Plain(s.Duration(k.Filled.Sub(k.First)))
			}
			rows = append(rows, []grid.Line{
				grid.Plain(s.Key(k.Key)), count(k.Misses), s.orNone(rate(k.Recent, misses.Span)),
				grid.Muted(s.timeOfDay(k.First)), s.orNone(wait), s.orNone(grid.Plain(s.Msg(lossNames[k.Loss]))),
			})
		}
	}
	// The history keeps no single keys of a quiet time, so an empty list from the past says nothing.
	if _, lacking := s.gapIn(triage.EvidenceMisses); !lacking && len(rows) == 0 && (misses == nil || s.past()) {
		return nil
	}
	words := caption{title: s.T("screen.keys.missed"), evidence: triage.EvidenceMisses, ifEmpty: s.T("screen.keys.missed.none")}
	if len(rows) > 0 {
		words.remark = s.T("screen.keys.missed.since")
	} else if misses == nil {
		words.ifEmpty = s.T("screen.unread")
	}
	return s.listing(w, words, []grid.Column{
		s.keyColumn(), grid.Numbers(s.metricName(triage.Misses)), grid.Numbers(s.T("screen.col.rate")),
		grid.Numbers(s.T("screen.col.since")), grid.Numbers(s.T("screen.col.filled-in")), {Title: s.T("screen.col.loss")},
	}, rows)
}

var lossNames = map[triage.Loss]triage.Msg{
	triage.LostToExpiry:   triage.M("screen.loss.expired"),
	triage.LostToEviction: triage.M("screen.loss.evicted"),
	triage.LostToChange:   triage.M("screen.loss.changed"),
}

func (s *Scene) hotKeys(w int) []grid.Line {
	columns := []grid.Column{s.keyColumn(), grid.Numbers(s.T("screen.col.expires")), grid.Numbers(s.T("screen.col.share")), grid.Numbers("OBJECT FREQ")}
	if slices.ContainsFunc(s.Detail.Hot, func(k triage.HotKey) bool { return k.Bytes.OK }) {
		columns = append(columns, grid.Numbers(s.T("screen.col.size")))
	}
	var rows [][]grid.Line
	for _, k := range s.Detail.Hot {
		share, freq := s.none(), s.none()
		if k.Share.OK {
			share = grid.Plain(text.Percent(k.Share.V))
		}
		if k.Freq.OK {
			freq = grid.Plain(text.Number(k.Freq.V))
		}
		rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), s.countdown(k.Expires), share, freq, s.orNone(size(k.Bytes))}[:len(columns)])
	}
	if len(rows) == 0 {
		return nil
	}
	return s.listing(w, caption{title: s.T("screen.keys.hot")}, columns, rows)
}

// bigKeys is also where the view says that there are no sizes.
func (s *Scene) bigKeys(w int) []grid.Line {
	var rows [][]grid.Line
	if survey := s.Detail.Survey; survey != nil {
		for _, k := range survey.Big[:min(len(survey.Big), shortList)] {
			rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), grid.Plain(text.Bytes(k.Bytes))})
		}
	}
	words := caption{title: s.T("screen.keys.big"), evidence: triage.EvidenceSizes}
	if len(rows) > 0 {
		words.remark = s.T("screen.keys.big.sampled")
	} else if _, lacking := s.gapIn(triage.EvidenceSizes); !lacking {
		return nil
	}
	return s.listing(w, words, []grid.Column{s.keyColumn(), grid.Numbers(s.T("screen.col.size"))}, rows)
}

func (s *Scene) changedKeys(w int) []grid.Line {
	writes := s.Detail.Writes
	if writes == nil || len(writes.Top) == 0 {
		return nil
	}
	top := slices.SortedStableFunc(slices.Values(writes.Top), func(a, b triage.KeyWrites) int { return b.Events - a.Events })
	var rows [][]grid.Line
	for _, k := range top[:min(len(top), shortList)] {
		rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), count(k.Events)})
	}
	return s.listing(w, caption{title: s.T("screen.keys.changed"), remark: s.T("screen.within", triage.Duration(writes.Span.Round(10*time.Millisecond)))},
		[]grid.Column{s.keyColumn(), grid.Numbers(s.T("screen.col.changes"))}, rows)
}

func (s *Scene) busiestKeys(w int) []grid.Line {
	title, c := s.T("screen.capture"), &s.Capture.Result
	say := func(l grid.Line) []grid.Line { return append([]grid.Line{s.heading(title, "", w)}, l.Wrap(w)...) }
	switch {
	case !s.HasControls:
		return nil
	case s.Capture.Running:
		return say(grid.Styled(themes.Caution, s.T("screen.capture.running")))
	case s.Capture.Err != nil:
		return say(grid.Styled(themes.Caution, s.T("screen.capture.failed", triage.ErrorText(s.Capture.Err))))
	case c.At.IsZero():
		return say(Hint("M", s.T("screen.capture.offer")))
	}
	var rows [][]grid.Line
	for _, k := range c.Keys[:min(len(c.Keys), 16)] {
		share := float64(k.Reads+k.Writes) / float64(max(c.Commands, 1))
		rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), count(k.Reads), count(k.Writes), s.countdown(k.Expires), grid.Plain(text.Percent(share)), s.meter(share, 12, themes.Curve)})
	}
	remark := s.T("screen.capture.saw", triage.Count(c.Commands), triage.Duration(c.Span), triage.Clock(c.At))
	if c.Skipped > 0 {
		remark = s.T("screen.capture.skipped", triage.Name(remark), triage.Count(c.Skipped))
	}
	return s.listing(w, caption{title: title, remark: remark, ifEmpty: s.T("screen.capture.none")}, []grid.Column{
		s.keyColumn(), grid.Numbers(s.T("screen.col.reads")), grid.Numbers(s.T("screen.col.writes")), grid.Numbers(s.T("screen.col.expires")), grid.Numbers(s.T("screen.col.share")), {},
	}, rows)
}
