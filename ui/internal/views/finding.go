package views

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Finding gives the selected finding in full.
var Finding = &pane.View{Draw: pane.Page{
	Left:   []pane.Section{findingHead, whyInFull, findingEvidence},
	Right:  []pane.Section{findingCures, findingNames},
	Charts: []triage.Metric{triage.HitRate, triage.DBReads, triage.Connected},
}.Draw}

func findingHead(s *pane.Scene, w int) []grid.Line {
	f := &s.Subject.Finding
	if f.ID == "" {
		return grid.Muted(s.T("screen.finding.none")).Wrap(w)
	}
	age, summary := s.Age(f), f.Summary
	if !s.Subject.End.IsZero() {
		age, summary = s.T("screen.finding.ended", triage.Name(s.Lasted(f.Since, s.Subject.End))), text.Past(summary)
	}
	var since grid.Line
	if f.Wave == nil { // a wave's own time is in its summary
		since = grid.Muted(s.TimeOfDay(f.Since))
	}
	head := grid.Concat(findingTitle(s, f), grid.Space(2), grid.Join(s.Dot(), grid.Muted(confidence(s, f)), since, grid.Muted(age)))
	rows := slices.Concat(head.Wrap(w-2), grid.Strong(s.BriefMsg(summary)).Wrap(w-2), trafficLines(s, f.Traffic, w-2, shortList))
	for i := range rows {
		rows[i] = grid.Concat(grid.Styled(pane.SeverityRole(f), s.Glyphs.Bar+" "), rows[i])
	}
	return rows
}

func findingEvidence(s *pane.Scene, w int) []grid.Line {
	evidence := serverEvidence(&s.Subject.Finding)
	if len(evidence) == 0 {
		return nil
	}
	rows := []grid.Line{s.Heading(s.T("screen.finding.evidence"), cmp.Or(asOf(s), s.T("screen.finding.means")), w)}
	for _, e := range evidence {
		rows = append(rows, grid.Hang(grid.Muted(s.Glyphs.Dot+" "), grid.Plain(s.Msg(e)), w)...)
	}
	return rows
}

func findingCures(s *pane.Scene, w int) []grid.Line {
	if s.Curer == nil || s.Subject.Finding.ID == "" {
		return nil
	}
	offers := s.Curer.Offers(s.Subject.Finding)
	rows := append([]grid.Line{s.Heading(s.T("screen.cures"), "", w)}, offerList(s, offers, w)...)
	if len(offers) == 0 {
		rows = append(rows, grid.Styled(themes.Caution, s.T("screen.helpless")).Wrap(w)...)
	}
	return rows
}

func findingNames(s *pane.Scene, w int) []grid.Line {
	const labelWidth = 10
	f := &s.Subject.Finding
	var rows []grid.Line
	add := func(label string, value grid.Line) {
		if !value.Empty() {
			rows = append(rows, grid.Hang(grid.Muted(label).Pad(labelWidth), value, w)...)
		}
	}
	add(s.T("screen.col.key"), grid.Strong(s.Arg(triage.List(triage.Key, f.Keys))))
	for _, pattern := range f.Families {
		family := s.Pattern(pattern)
		if len(f.Keys) > 0 { // the key has spelt it out
			family = s.Abridge(family, w-labelWidth)
		}
		add(s.T("screen.col.family"), grid.Plain(family))
	}
	add(s.T("screen.col.ids"), grid.Plain(s.Arg(triage.List(triage.ID, f.IDs))))
	for i := range f.Queries {
		q := &f.Queries[i]
		sql := grid.Styled(themes.Curve, s.SQL(q.Shape))
		if q.Running > 0 {
			sql = grid.Concat(sql, grid.Space(2), grid.Muted(runningFor(s, q)))
		}
		add(s.T("screen.col.statement"), sql)
		if q.Example != q.Shape && !s.Redact {
			add(s.T("screen.col.example"), grid.Plain(s.Abridge(s.SQL(q.Example), 2*(w-labelWidth))))
		}
	}
	add(s.T("screen.col.from"), blamedHosts(s, f.Hosts))
	add(s.T("screen.col.node"), grid.Plain(s.Arg(triage.List(triage.Name, f.Nodes))))
	if len(rows) == 0 {
		return nil
	}
	return slices.Insert(rows, 0, s.Heading(s.T("screen.finding.where"), "", w))
}
