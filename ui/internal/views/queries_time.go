package views

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// statementTimes adds to each statement the database's time and who sends it. Without digests, that is all there is.
func statementTimes(s *pane.Scene, w int) []grid.Line {
	caption := statementsCaption(s)
	var columns []grid.Column
	var rows [][]grid.Line
	var rest float64
	var restRates []grid.Line
	if all := s.Detail.Statements; all != nil {
		columns, rest = rateColumns(s), all.Rest.Time
		restRates = []grid.Line{grid.Muted(text.Rate(all.Rest.Calls)), nil, nil}
		for _, st := range byInterest(s, all.List) {
			rows = append(rows, slices.Concat(rateCells(s, st), timeCells(s, st.Shape, st.Time(), st.Schema)))
		}
	} else if estimate := s.Sample.DatabaseTime(&s.Detail, triage.MaxStatements); estimate != nil {
		caption.Remark, rest = s.T("screen.queries.estimated", triage.Count(s.Detail.Activity.Looks)), estimate.Rest
		for _, line := range estimate.Lines {
			rows = append(rows, timeCells(s, line.Shape, line.Time, ""))
		}
	}
	if rest > 0 {
		rows = append(rows, append(restRates, grid.Muted(secondsASecond(s, rest)), nil, grid.Muted(s.T("screen.queries.rest"))))
	}
	columns = append(columns, grid.Numbers(s.T("screen.col.db-time")), grid.Numbers(s.T("screen.col.connections")), statementColumn(s),
		grid.Column{Title: s.T("screen.col.schema")}, grid.Column{Title: s.T("screen.col.from")})
	return s.Listing(w, caption, columns, rows)
}

func timeCells(s *pane.Scene, shape string, spent float64, schema string) []grid.Line {
	seen, connections := s.Detail.Activity.Of(shape), s.None()
	if senders := seen.Senders(); senders.OK {
		connections = grid.Plain(text.Number(senders.V))
	}
	return []grid.Line{
		grid.Plain(secondsASecond(s, spent)), connections, statementCell(s, shape, shape),
		grid.Muted(s.Words(schema)), hostCounts(s, seen.Hosts).Cut(28, s.Glyphs.Cut),
	}
}

func secondsASecond(s *pane.Scene, spent float64) string {
	if spent < 1 {
		return s.Duration(time.Duration(spent*float64(time.Second))) + "/s"
	}
	return text.Number(spent) + " s/s"
}
