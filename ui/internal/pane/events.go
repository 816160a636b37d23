package pane

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

func (s *Scene) episode(e *triage.Episode) grid.Line {
	f := &e.Finding
	sign, role := s.Glyphs.Alarm, severityRole(f)
	if e.Acknowledged {
		sign, role = s.Glyphs.Yes, themes.Muted
	}
	if f.ID == s.Subject.Finding.ID {
		sign = s.Glyphs.Pointer
	}
	return grid.Concat(grid.Muted(s.timeOfDay(f.Since)), grid.Styled(role, " "+sign+" "+s.T("screen.episode", triage.Sub(f.Title()), triage.Name(s.lasted(f.Since, e.End)))),
		grid.Space(2), grid.Muted(s.brief(text.Past(f.Summary))))
}

func (s *Scene) eventLabel(e *triage.Event) grid.Line {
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
	return grid.Concat(grid.Muted(s.timeOfDay(e.At)), grid.Space(1), sign, grid.Space(1))
}

func (s *Scene) eventText(e *triage.Event) grid.Line {
	if e.Text.Empty() {
		return grid.Plain(s.Words(e.Label))
	}
	return grid.Plain(s.brief(e.Text))
}

func (s *Scene) timeline(w int) []grid.Line {
	rows := []grid.Line{s.heading(s.T("screen.events.timeline"), s.T("screen.events.newest"), w)}
	for i := len(s.Events) - 1; i >= 0; i-- {
		rows = append(rows, grid.Hang(s.eventLabel(&s.Events[i]), s.eventText(&s.Events[i]), w)...)
	}
	if len(rows) == 1 {
		rows = append(rows, grid.Muted(s.T("screen.events.none")))
	}
	return rows
}

func (s *Scene) episodes(w int) []grid.Line {
	if len(s.Past) == 0 {
		return nil
	}
	rows := []grid.Line{s.heading(s.T("screen.events.past"), s.T("screen.events.open"), w)}
	// A window that follows the selection, so that a hundred do not bury the timeline.
	const most = 8
	newest := len(s.Past) - 1
	if at := slices.IndexFunc(s.Past, func(e triage.Episode) bool { return e.Finding.ID == s.Subject.Finding.ID }); at >= 0 {
		newest = min(newest, at+most-1)
	}
	for i := newest; i >= 0 && i > newest-most; i-- {
		rows = append(rows, s.episode(&s.Past[i]))
	}
	if n := newest + 1 - most; n > 0 {
		rows = append(rows, grid.Muted(s.T("screen.more", triage.Count(n))))
	}
	return rows
}

func (s *Scene) hasMarks() bool { return len(s.Laps) > 1 || len(s.Laps) == 1 && s.Laps[0].Label != "" }

func (s *Scene) markOffer(w int) []grid.Line {
	if s.hasMarks() || !s.HasControls {
		return nil
	}
	return append([]grid.Line{s.heading(s.T("screen.laps"), "", w)}, Hint("m", s.T("screen.laps.offer")).Wrap(w)...)
}

// markedRuns compares the runs between marks.
func (s *Scene) markedRuns(w int) []grid.Line {
	if !s.hasMarks() {
		return nil
	}
	columns := []grid.Column{{Title: s.T("screen.col.mark"), Shrinks: true}, grid.Numbers(s.T("screen.col.took")), grid.Numbers(s.metricName(triage.HitRate)), grid.Numbers(s.metricName(triage.DBReads))}
	peaks := []triage.Metric{triage.DBReads, triage.Connected}
	columns = append(columns, grid.Numbers(s.T("screen.col.peak")), grid.Numbers(s.T("screen.col.connections")))
	if slices.ContainsFunc(s.Laps, func(l triage.Lap) bool { return l.Max[triage.ProbeP99].OK }) {
		peaks, columns = append(peaks, triage.ProbeP99), append(columns, grid.Numbers("P99"))
	}
	columns = append(columns, grid.Column{Title: s.T("screen.col.faults")}, grid.Numbers(s.metricName(triage.RedisOps)), grid.Numbers(s.T("screen.col.time")))

	var rows [][]grid.Line
	for i := range s.Laps {
		lap := &s.Laps[i]
		label := grid.Styled(themes.Accent, s.Words(lap.Label)).Cut(16, s.Glyphs.Cut)
		if lap.Label == "" {
			label = grid.Muted(s.T("screen.laps.start"))
		}
		mean := func(m triage.Metric) grid.Line { return grid.Plain(s.Measure(m, lap.Mean[m])) }
		row := []grid.Line{label, grid.Plain(s.lasted(lap.From, lap.To)), mean(triage.HitRate), mean(triage.DBReads)}
		for _, m := range peaks {
			row = append(row, grid.Plain(s.Measure(m, lap.Max[m])))
		}
		var kinds []grid.Line
		for _, kind := range lap.Findings {
			kinds = append(kinds, grid.Styled(themes.Critical, text.Word(s.Printer, kind)))
		}
		if len(kinds) == 0 {
			kinds = []grid.Line{s.none()}
		}
		rows = append(rows, append(row, grid.Join(grid.Plain("+"), kinds...).Cut(max(w-66, 12), s.Glyphs.Cut), mean(triage.RedisOps), grid.Muted(s.timeOfDay(lap.From))))
	}
	return s.listing(w, caption{title: s.T("screen.laps"), remark: s.T("screen.laps.remark")}, columns, rows)
}
