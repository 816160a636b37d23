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

// Queries shows what MySQL runs, and for whom.
var Queries = &pane.View{Tab: triage.M("screen.tab.queries"), Draw: pane.Page{
	Above:  []pane.Section{runningNow, statementTimes},
	Left:   []pane.Section{clientHosts},
	Right:  []pane.Section{slowQueries},
	Charts: []triage.Metric{triage.DBReads, triage.Running, triage.Connected},
}.Draw}

func statementColumn(s *pane.Scene) grid.Column {
	return grid.Column{Title: s.T("screen.col.statement"), Shrinks: true}
}

// findingAbout returns the first finding that names a statement's shape, or nil.
func findingAbout(s *pane.Scene, shape string) *triage.Finding {
	for i := range s.Verdict.Findings {
		if f := &s.Verdict.Findings[i]; slices.ContainsFunc(f.Queries, func(q triage.Query) bool { return q.Shape == shape }) {
			return f
		}
	}
	return nil
}

// statementCell flags the text of a statement whose shape a finding names.
func statementCell(s *pane.Scene, shape, sql string) grid.Line {
	if f := findingAbout(s, shape); f != nil {
		return grid.Styled(pane.SeverityRole(f), s.Glyphs.Alarm+" "+s.SQL(sql))
	}
	return grid.Plain(s.SQL(sql))
}

func runningNow(s *pane.Scene, w int) []grid.Line {
	var rows [][]grid.Line
	none := s.T("screen.unread")
	if now := s.Detail.Processes; now != nil {
		none = s.T("screen.queries.running.none")
		for _, p := range gatherSmallPiles(everyPile(now)) {
			state := grid.Muted(s.Words(p.State))
			if p.Locked > 0 {
				state = grid.Styled(themes.Caution, s.T("screen.queries.locked", triage.Count(p.Locked)))
			}
			rows = append(rows, []grid.Line{pane.Count(p.Count).As(themes.Strong), grid.Plain(s.Duration(p.Oldest)), statementCell(s, p.Shape, cmp.Or(p.Example, p.Shape)),
				state.Cut(20, s.Glyphs.Cut), hostCounts(s, p.Hosts).Cut(28, s.Glyphs.Cut)})
		}
		if now.Unread > 0 {
			rows = append(rows, []grid.Line{pane.Count(now.Unread), nil, grid.Muted(s.T("screen.queries.rest"))})
		}
	}
	out := s.Listing(w, pane.Caption{Title: s.T("screen.queries.running"), Evidence: triage.EvidenceProcesslist, IfEmpty: none}, []grid.Column{
		grid.Numbers(s.T("screen.col.count")), grid.Numbers(s.T("screen.col.oldest")), statementColumn(s), {Title: s.T("screen.col.state")}, {Title: s.T("screen.col.from")},
	}, rows)
	// Statements come and go each second; what stands below should not jump with them.
	for len(out) < 4 {
		out = append(out, nil)
	}
	return out
}

// everyPile adds a pile with no example for what each shape has beyond those that are listed.
func everyPile(now *triage.Processes) []triage.Pile {
	listed := slices.Concat(now.Running, now.Further)
	all := listed
	for _, shape := range now.Shapes {
		rest := triage.Pile{Shape: shape.Shape, Count: shape.Count, Locked: shape.Locked, Oldest: shape.Oldest}
		for _, p := range listed {
			if p.Shape == shape.Shape {
				rest.Count -= p.Count
				rest.Locked -= p.Locked
			}
		}
		if rest.Count > 0 {
			all = append(all, rest)
		}
	}
	return all
}

// gatherSmallPiles makes one row of the statements that have a shape in common and few copies each.
// Behind a lock, every id would otherwise have a row of its own.
func gatherSmallPiles(piles []triage.Pile) (rows []triage.Pile) {
	const small = 4
	rowOf := map[string]int{}
	for _, p := range piles {
		at, gathering := rowOf[p.Shape]
		ownRow := p.Count > small && p.Example != ""
		if ownRow || !gathering {
			if !ownRow {
				rowOf[p.Shape] = len(rows)
			}
			rows = append(rows, p)
			continue
		}
		row := &rows[at]
		row.Example = ""
		row.Count += p.Count
		row.Locked += p.Locked
		row.Oldest = max(row.Oldest, p.Oldest)
		row.Hosts = addHosts(row.Hosts, p.Hosts)
	}
	slices.SortStableFunc(rows, func(a, b triage.Pile) int { return b.Count - a.Count })
	return rows
}

func addHosts(hosts, more []triage.Host) []triage.Host {
	hosts = slices.Clone(hosts)
	for _, h := range more {
		if at := slices.IndexFunc(hosts, func(known triage.Host) bool { return known.Name == h.Name }); at >= 0 {
			hosts[at].Count += h.Count
		} else {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func clientHosts(s *pane.Scene, w int) []grid.Line {
	now := s.Detail.Processes
	if now == nil || len(now.Hosts) == 0 || s.Sample.Lacks(triage.EvidenceProcesslist) {
		return nil
	}
	var rows [][]grid.Line
	for _, h := range now.Hosts {
		share := float64(h.Count) / max(s.Totals[triage.MaxConnected].V, float64(now.Hosts[0].Count), 1)
		rows = append(rows, []grid.Line{grid.Plain(s.Words(h.Name)), pane.Count(h.Count), s.Meter(share, 24, themes.Curve)})
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.queries.hosts")},
		[]grid.Column{{Title: s.T("screen.col.host"), Shrinks: true}, grid.Numbers(s.MetricName(triage.Connected)), {Title: s.T("screen.col.of-limit")}}, rows)
}

func slowQueries(s *pane.Scene, w int) []grid.Line {
	var rows [][]grid.Line
	for _, q := range slices.Backward(s.Detail.SlowSQL) {
		rows = append(rows, []grid.Line{grid.Muted(s.TimeOfDay(q.At)), grid.Plain(s.Duration(q.Took)), grid.Plain(s.SQL(q.SQL)), grid.Muted(s.Words(q.Host))})
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.queries.slow"), IfEmpty: s.T("screen.slow.none")},
		[]grid.Column{{Title: s.T("screen.col.time")}, grid.Numbers(s.T("screen.col.took")), statementColumn(s), {Title: s.T("screen.col.from")}}, rows)
}

func hostCounts(s *pane.Scene, hosts []triage.Host) grid.Line {
	items := make([]grid.Line, len(hosts))
	for i, h := range hosts {
		items[i] = grid.Concat(grid.Plain(s.Words(h.Name)), grid.Muted(" ("+text.Number(float64(h.Count))+")"))
	}
	return grid.Join(grid.Plain(", "), items...)
}
