package views

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

const (
	// Set-up that takes slowSetUp is waiting for something, and is listed like any statement.
	slowSetUp = 50 * time.Millisecond
	// A look at the process list seldom catches a quick statement, so one that was caught stays listed for sightingStays.
	sightingStays = 5 * time.Minute
	// sightingStep is less than the time that one reading of the activity covers.
	sightingStep = 5 * time.Second
)

// byTime puts the statements that findings name first, then those that take the most time. It sums up connection set-up.
func byTime(s *pane.Scene, all []triage.Statement) (ranked []triage.Statement, setUp triage.Remainder) {
	var named, others []triage.Statement
	longer := func(a, b triage.Statement) int { return cmp.Compare(b.Time(), a.Time()) }
	for _, st := range slices.SortedStableFunc(slices.Values(all), longer) {
		switch {
		case findingAbout(s, st.Shape) != nil:
			named = append(named, st)
		case st.Latency < slowSetUp && sqltext.SetsUp(st.Shape):
			setUp.Add(triage.Remainder{Calls: st.Calls, Time: st.Time()})
		default:
			others = append(others, st)
		}
	}
	return append(named, others...), setUp
}

// statements is the overview's table, which has room for few columns.
func statements(s *pane.Scene, w int) []grid.Line {
	ranked, _ := byTime(s, s.Detail.Statements.List)
	var rows [][]grid.Line
	for _, st := range ranked {
		rows = append(rows, []grid.Line{grid.Strong(secondsASecond(s, st.Time())), grid.Plain(text.Rate(st.Calls)), statementCell(s, st.Shape, st.Shape)})
	}
	return s.Listing(w, statementsCaption(s), []grid.Column{grid.Numbers(s.T("screen.col.db-time")), grid.Numbers(s.T("screen.col.rate")), statementColumn(s)}, rows)
}

func statementsCaption(s *pane.Scene) pane.Caption {
	none := s.T("screen.unread")
	if s.Detail.Statements != nil {
		none = s.T("screen.queries.statements.none")
	}
	return pane.Caption{Title: s.T("screen.queries.statements"), Evidence: triage.EvidenceStatements, IfEmpty: none}
}

// statementTimes gives each statement's rates, the database's time and who sends it.
func statementTimes(s *pane.Scene, w int) []grid.Line {
	all := s.Detail.Statements
	if all == nil {
		return estimatedTimes(s, w)
	}
	ranked, setUp := byTime(s, all.List)
	var rows [][]grid.Line
	for _, st := range ranked {
		rows = append(rows, slices.Concat(rateCells(s, st), timeCells(s, st.Shape, st.Time(), st.Schema)))
	}
	addSum := func(sum triage.Remainder, name string) {
		if sum.Time > 0 {
			rows = append(rows, []grid.Line{grid.Muted(text.Rate(sum.Calls)), nil, nil, grid.Muted(secondsASecond(s, sum.Time)), nil, grid.Muted(name)})
		}
	}
	addSum(setUp, s.T("screen.queries.set-up"))
	addSum(all.Rest, s.T("screen.queries.rest"))
	return s.Listing(w, statementsCaption(s), append(rateColumns(s), timeColumns(s)...), rows)
}

// estimatedTimes is all that there is without digests: what was caught running.
func estimatedTimes(s *pane.Scene, w int) []grid.Line {
	estimate := s.Sample.DatabaseTime(&s.Detail, triage.MaxStatements)
	if estimate == nil {
		return s.Listing(w, statementsCaption(s), nil, nil)
	}
	var rows [][]grid.Line
	var listed []string
	for _, line := range estimate.Lines {
		if line.Time > 0 {
			rows, listed = append(rows, timeCells(s, line.Shape, line.Time, "")), append(listed, line.Shape)
		}
	}
	if estimate.Rest > 0 {
		rows = append(rows, []grid.Line{grid.Muted(secondsASecond(s, estimate.Rest)), nil, grid.Muted(s.T("screen.queries.rest"))})
	}
	for _, shape := range latelyCaught(s) {
		if !slices.Contains(listed, shape) {
			rows = append(rows, []grid.Line{s.None(), s.None(), statementCell(s, shape, shape)})
		}
	}
	columns := timeColumns(s)
	gap, _ := s.GapIn(triage.EvidenceStatements)
	return append(s.Listing(w, pane.Caption{
		Title: s.T("screen.queries.statements"), Remark: s.T("screen.queries.estimated", triage.Count(s.Detail.Activity.Looks)),
		IfEmpty: s.T("screen.queries.uncaught"),
	}, columns, rows), s.GapLines(gap, w)...)
}

// latelyCaught lists the shapes that were seen running in the last minutes, the latest first, without connection set-up.
func latelyCaught(s *pane.Scene) (shapes []string) {
	add := func(d *triage.Detail) {
		if d == nil || d.Activity == nil {
			return
		}
		for _, seen := range d.Activity.Shapes {
			if len(shapes) < triage.MaxStatements && !slices.Contains(shapes, seen.Shape) && !sqltext.SetsUp(seen.Shape) {
				shapes = append(shapes, seen.Shape)
			}
		}
	}
	add(&s.Detail)
	for age := sightingStep; age <= sightingStays && s.History != nil; age += sightingStep {
		frame, _, _ := s.History.FrameAt(s.At.Add(-age))
		add(frame.Sample.Detail)
	}
	return shapes
}

func rateColumns(s *pane.Scene) []grid.Column {
	return []grid.Column{grid.Numbers(s.T("screen.col.rate")), grid.Numbers(s.T("screen.col.empty")), grid.Numbers(s.T("screen.col.latency"))}
}

func rateCells(s *pane.Scene, st triage.Statement) []grid.Line {
	empty := s.None()
	if share := st.Empty(); share.OK && sqltext.Parse(st.Shape).Select {
		empty = grid.Plain(text.Percent(share.V))
	}
	return []grid.Line{grid.Plain(text.Rate(st.Calls)), empty, grid.Plain(s.Duration(st.Latency))}
}

func timeColumns(s *pane.Scene) []grid.Column {
	return []grid.Column{
		grid.Numbers(s.T("screen.col.db-time")), grid.Numbers(s.T("screen.col.connections")), statementColumn(s),
		{Title: s.T("screen.col.schema")}, {Title: s.T("screen.col.from")},
	}
}

func timeCells(s *pane.Scene, shape string, spent float64, schema string) []grid.Line {
	seen, connections := s.Detail.Activity.Of(shape), s.None()
	if senders := seen.Senders(); senders.OK {
		connections = grid.Plain(text.Number(senders.V))
	}
	return []grid.Line{
		grid.Strong(secondsASecond(s, spent)), connections, statementCell(s, shape, shape),
		grid.Muted(s.Words(schema)), hostCounts(s, seen.Hosts).Cut(28, s.Glyphs.Cut),
	}
}

func secondsASecond(s *pane.Scene, spent float64) string {
	if spent < 1 {
		return s.Duration(time.Duration(spent*float64(time.Second))) + "/s"
	}
	return text.Number(spent) + " s/s"
}
