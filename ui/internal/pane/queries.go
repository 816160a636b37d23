package pane

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

func (s *Scene) statementColumn() grid.Column {
	return grid.Column{Title: s.T("screen.col.statement"), Shrinks: true}
}

// findingAbout returns the first finding that names a statement's shape, or nil.
func (s *Scene) findingAbout(shape string) *triage.Finding {
	for i := range s.verdict.Findings {
		if f := &s.verdict.Findings[i]; slices.ContainsFunc(f.Queries, func(q triage.Query) bool { return q.Shape == shape }) {
			return f
		}
	}
	return nil
}

// statement flags the text of a statement whose shape a finding names.
func (s *Scene) statement(shape, sql string) grid.Line {
	if f := s.findingAbout(shape); f != nil {
		return grid.Styled(severityRole(f), s.Glyphs.Alarm+" "+s.SQL(sql))
	}
	return grid.Plain(s.SQL(sql))
}

// byInterest puts the statements that findings name first, and then the most frequent: those are often a driver's SET.
func (s *Scene) byInterest(a, b triage.Statement) int {
	switch namesA, namesB := s.findingAbout(a.Shape) != nil, s.findingAbout(b.Shape) != nil; {
	case namesA == namesB:
		return cmp.Compare(b.Calls, a.Calls)
	case namesA:
		return -1
	default:
		return 1
	}
}

func (s *Scene) statements(w int) []grid.Line {
	var rows [][]grid.Line
	none := s.T("screen.unread")
	if all := s.Detail.Statements; all != nil {
		none = s.T("screen.queries.statements.none")
		for _, st := range slices.SortedStableFunc(slices.Values(all.List), s.byInterest) {
			empty := s.none()
			if share := st.Empty(); share.OK && sqltext.Parse(st.Shape).Select {
				empty = grid.Plain(text.Percent(share.V))
			}
			rows = append(rows, []grid.Line{grid.Strong(text.Rate(st.Calls)), empty, grid.Plain(s.Duration(st.Latency)), s.statement(st.Shape, st.Shape), grid.Muted(s.Words(st.Schema))})
		}
	}
	return s.listing(w, caption{title: s.T("screen.queries.statements"), evidence: triage.EvidenceStatements, ifEmpty: none}, []grid.Column{
		grid.Numbers(s.T("screen.col.rate")), grid.Numbers(s.T("screen.col.empty")), grid.Numbers(s.T("screen.col.latency")), s.statementColumn(), {Title: s.T("screen.col.schema")},
	}, rows)
}

func (s *Scene) runningNow(w int) []grid.Line {
	var rows [][]grid.Line
	none := s.T("screen.unread")
	if now := s.Detail.Processes; now != nil {
		none = s.T("screen.queries.running.none")
		for _, p := range gatherSmallPiles(now.Running) {
			state := grid.Muted(s.Words(p.State))
			if p.Locked > 0 {
				state = grid.Styled(themes.Caution, s.T("screen.queries.locked", triage.Count(p.Locked)))
			}
			rows = append(rows, []grid.Line{count(p.Count).As(themes.Strong), grid.Plain(s.Duration(p.Oldest)), s.statement(p.Shape, cmp.Or(p.Example, p.Shape)),
				state.Cut(20, s.Glyphs.Cut), s.hosts(p.Hosts).Cut(28, s.Glyphs.Cut)})
		}
	}
	out := s.listing(w, caption{title: s.T("screen.queries.running"), evidence: triage.EvidenceProcesslist, ifEmpty: none}, []grid.Column{
		grid.Numbers(s.T("screen.col.count")), grid.Numbers(s.T("screen.col.oldest")), s.statementColumn(), {Title: s.T("screen.col.state")}, {Title: s.T("screen.col.from")},
	}, rows)
	// Statements come and go each second; what stands below should not jump with them.
	for len(out) < 4 {
		out = append(out, nil)
	}
	return out
}

// gatherSmallPiles makes one row of the statements that have a shape in common and few copies each.
// Behind a lock, every id would otherwise have a row of its own.
func gatherSmallPiles(piles []triage.Pile) (rows []triage.Pile) {
	const small = 4
	rowOf := map[string]int{}
	for _, p := range piles {
		at, gathering := rowOf[p.Shape]
		if p.Count > small || !gathering {
			if p.Count <= small {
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

func (s *Scene) clientHosts(w int) []grid.Line {
	now := s.Detail.Processes
	if now == nil || len(now.Hosts) == 0 || s.sample.Lacks(triage.EvidenceProcesslist) {
		return nil
	}
	var rows [][]grid.Line
	for _, h := range now.Hosts {
		share := float64(h.Count) / max(s.Totals[triage.MaxConnected].V, float64(now.Hosts[0].Count), 1)
		rows = append(rows, []grid.Line{grid.Plain(s.Words(h.Name)), count(h.Count), s.meter(share, 24, themes.Curve)})
	}
	return s.listing(w, caption{title: s.T("screen.queries.hosts")},
		[]grid.Column{{Title: s.T("screen.col.host"), Shrinks: true}, grid.Numbers(s.metricName(triage.Connected)), {Title: s.T("screen.col.of-limit")}}, rows)
}

func (s *Scene) slowQueries(w int) []grid.Line {
	var rows [][]grid.Line
	for _, q := range slices.Backward(s.Detail.SlowSQL) {
		rows = append(rows, []grid.Line{grid.Muted(s.timeOfDay(q.At)), grid.Plain(s.Duration(q.Took)), grid.Plain(s.SQL(q.SQL)), grid.Muted(s.Words(q.Host))})
	}
	return s.listing(w, caption{title: s.T("screen.queries.slow"), ifEmpty: s.T("screen.slow.none")},
		[]grid.Column{{Title: s.T("screen.col.time")}, grid.Numbers(s.T("screen.col.took")), s.statementColumn(), {Title: s.T("screen.col.from")}}, rows)
}

func (s *Scene) hosts(hosts []triage.Host) grid.Line {
	items := make([]grid.Line, len(hosts))
	for i, h := range hosts {
		items[i] = grid.Concat(grid.Plain(s.Words(h.Name)), grid.Muted(" ("+text.Number(float64(h.Count))+")"))
	}
	return grid.Join(grid.Plain(", "), items...)
}
