package views

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Events shows what has happened: past findings, the runs between marks, and the timeline.
var Events = &pane.View{Tab: triage.M("screen.tab.events"), Draw: drawEvents}

func drawEvents(s *pane.Scene, b grid.Box, scroll *pane.Scroller) {
	page := pane.Page{
		Left:   []pane.Section{markedRuns, episodes},
		Right:  []pane.Section{timeline, markOffer},
		Charts: []triage.Metric{triage.HitRate, triage.DBReads, triage.Connected},
	}
	if !hasMarks(s) && len(s.Past) == 0 { // the left would be empty
		page.Left, page.Right = []pane.Section{timeline}, []pane.Section{markOffer}
	}
	page.Draw(s, b, scroll)
}

func episode(s *pane.Scene, e *triage.Episode) grid.Line {
	f := &e.Finding
	sign, role := s.Glyphs.Alarm, pane.SeverityRole(f)
	if e.Acknowledged {
		sign, role = s.Glyphs.Yes, themes.Muted
	}
	if f.ID == s.Subject.Finding.ID {
		sign = s.Glyphs.Pointer
	}
	return grid.Concat(grid.Muted(s.TimeOfDay(f.Since)), grid.Styled(role, " "+sign+" "+s.T("screen.episode", triage.Sub(f.Title()), triage.Name(s.Lasted(f.Since, e.End)))),
		grid.Space(2), grid.Muted(s.BriefMsg(text.Past(f.Summary))))
}

func eventLabel(s *pane.Scene, e *triage.Event) grid.Line {
	sign := grid.Muted(s.Glyphs.Dot)
	switch e.Kind {
	case triage.Opened:
		sign = grid.Styled(themes.Critical, s.Glyphs.Alarm)
	case triage.Closed:
		sign = grid.Styled(themes.Good, s.Glyphs.Yes)
	case triage.Marked:
		sign = grid.Styled(themes.Accent, s.Glyphs.Mark)
	case triage.Cured, triage.Proved:
		sign = grid.Styled(themes.Good, s.Glyphs.Cure)
	}
	return grid.Concat(grid.Muted(s.TimeOfDay(e.At)), grid.Space(1), sign, grid.Space(1))
}

func eventText(s *pane.Scene, e *triage.Event) grid.Line {
	if e.Text.Empty() {
		return grid.Plain(s.Words(e.Label))
	}
	return grid.Plain(s.BriefMsg(e.Signed()))
}

func timeline(s *pane.Scene, w int) []grid.Line {
	rows := []grid.Line{s.Heading(s.T("screen.events.timeline"), s.T("screen.events.newest"), w)}
	for i := len(s.Events) - 1; i >= 0; i-- {
		rows = append(rows, grid.Hang(eventLabel(s, &s.Events[i]), eventText(s, &s.Events[i]), w)...)
	}
	if len(rows) == 1 {
		rows = append(rows, grid.Muted(s.T("screen.events.none")))
	}
	return rows
}

func episodes(s *pane.Scene, w int) []grid.Line {
	if len(s.Past) == 0 {
		return nil
	}
	rows := []grid.Line{s.Heading(s.T("screen.events.past"), s.T("screen.events.open"), w)}
	// A window that follows the selection, so that a hundred do not bury the timeline.
	const most = 8
	newest := len(s.Past) - 1
	if at := slices.IndexFunc(s.Past, func(e triage.Episode) bool { return e.Finding.ID == s.Subject.Finding.ID }); at >= 0 {
		newest = min(newest, at+most-1)
	}
	for i := newest; i >= 0 && i > newest-most; i-- {
		rows = append(rows, episode(s, &s.Past[i]))
	}
	if n := newest + 1 - most; n > 0 {
		rows = append(rows, grid.Muted(s.T("screen.more", triage.Count(n))))
	}
	return rows
}

func hasMarks(s *pane.Scene) bool {
	return len(s.Laps) > 1 || len(s.Laps) == 1 && s.Laps[0].Label != ""
}

func markOffer(s *pane.Scene, w int) []grid.Line {
	if hasMarks(s) || !s.HasControls {
		return nil
	}
	return append([]grid.Line{s.Heading(s.T("screen.laps"), "", w)}, pane.Hint("m", s.T("screen.laps.offer")).Wrap(w)...)
}

// markedRuns compares the runs between marks.
func markedRuns(s *pane.Scene, w int) []grid.Line {
	if !hasMarks(s) {
		return nil
	}
	columns := []grid.Column{{Title: s.T("screen.col.mark"), Shrinks: true}, grid.Numbers(s.T("screen.col.took")), grid.Numbers(s.MetricName(triage.HitRate)), grid.Numbers(s.MetricName(triage.DBReads))}
	peaks := []triage.Metric{triage.DBReads, triage.Connected}
	columns = append(columns, grid.Numbers(s.T("screen.col.peak")), grid.Numbers(s.T("screen.col.connections")))
	if slices.ContainsFunc(s.Laps, func(l triage.Lap) bool { return l.Max[triage.ProbeP99].OK }) {
		peaks, columns = append(peaks, triage.ProbeP99), append(columns, grid.Numbers("P99"))
	}
	columns = append(columns, grid.Column{Title: s.T("screen.col.faults")}, grid.Numbers(s.MetricName(triage.RedisOps)), grid.Numbers(s.T("screen.col.time")))

	var rows [][]grid.Line
	for i := range s.Laps {
		lap := &s.Laps[i]
		label := grid.Styled(themes.Accent, s.Words(lap.Label)).Cut(16, s.Glyphs.Cut)
		if lap.Label == "" {
			label = grid.Muted(s.T("screen.laps.start"))
		}
		mean := func(m triage.Metric) grid.Line { return grid.Plain(s.Measure(m, lap.Mean[m])) }
		row := []grid.Line{label, grid.Plain(s.Lasted(lap.From, lap.To)), mean(triage.HitRate), mean(triage.DBReads)}
		for _, m := range peaks {
			row = append(row, grid.Plain(s.Measure(m, lap.Max[m])))
		}
		var kinds []grid.Line
		for _, kind := range lap.Findings {
			kinds = append(kinds, grid.Styled(themes.Critical, text.Word(s.Printer, kind)))
		}
		if len(kinds) == 0 {
			kinds = []grid.Line{s.None()}
		}
		rows = append(rows, append(row, grid.Join(grid.Plain("+"), kinds...).Cut(max(w-66, 12), s.Glyphs.Cut), mean(triage.RedisOps), grid.Muted(s.TimeOfDay(lap.From))))
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.laps"), Remark: s.T("screen.laps.remark")}, columns, rows)
}
