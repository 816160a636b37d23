package ui

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

func (s *scene) statementColumn() column {
	return column{title: s.p.T("screen.col.statement"), gives: true}
}

// statement flags the text of a statement whose shape a finding names.
func (s *scene) statement(shape, sql string) line {
	for i := range s.verdict.Findings {
		f := &s.verdict.Findings[i]
		if slices.ContainsFunc(f.Queries, func(q triage.Query) bool { return q.Shape == shape }) {
			return in(gravity(f), s.g.Alarm+" "+s.p.SQL(sql))
		}
	}
	return plain(s.p.SQL(sql))
}

func (s *scene) statements(w int) []line {
	var rows [][]line
	none := s.p.T("screen.unread")
	if all := s.Detail.Statements; all != nil {
		none = s.p.T("screen.queries.statements.none")
		for _, st := range slices.SortedStableFunc(slices.Values(all.List), func(a, b triage.Statement) int { return cmp.Compare(b.Calls, a.Calls) }) {
			empty := s.none()
			if share := st.Empty(); share.OK && triage.ParseSQL(st.Shape).Select {
				empty = plain(text.Percent(share.V))
			}
			rows = append(rows, []line{strong(text.Rate(st.Calls)), empty, plain(s.p.Duration(st.Latency)), s.statement(st.Shape, st.Shape), muted(s.p.Words(st.Schema))})
		}
	}
	return s.listing(w, s.p.T("screen.queries.statements"), "", triage.SightStatements, none, []column{
		figures(s.p.T("screen.col.rate")), figures(s.p.T("screen.col.empty")), figures(s.p.T("screen.col.latency")), s.statementColumn(), {title: s.p.T("screen.col.schema")},
	}, rows)
}

func (s *scene) piles(w int) []line {
	var rows [][]line
	none := s.p.T("screen.unread")
	if now := s.Detail.Processes; now != nil {
		none = s.p.T("screen.queries.running.none")
		for _, p := range now.Running {
			state := muted(s.p.Words(p.State))
			if p.Locked > 0 {
				state = in(themes.Caution, s.p.T("screen.queries.locked", triage.Count(p.Locked)))
			}
			rows = append(rows, []line{count(p.Count).as(themes.Strong), plain(s.p.Duration(p.Oldest)), s.statement(p.Shape, cmp.Or(p.Example, p.Shape)),
				s.hosts(p.Hosts).cut(28, s.g.Cut), state.cut(20, s.g.Cut)})
		}
	}
	out := s.listing(w, s.p.T("screen.queries.running"), "", triage.SightProcesslist, none, []column{
		figures(s.p.T("screen.col.count")), figures(s.p.T("screen.col.oldest")), s.statementColumn(), {title: s.p.T("screen.col.from")}, {title: s.p.T("screen.col.state")},
	}, rows)
	// Statements come and go each second; what stands below should not jump with them.
	for len(out) < 4 {
		out = append(out, nil)
	}
	return out
}

func (s *scene) clientHosts(w int) []line {
	now := s.Detail.Processes
	if now == nil || len(now.Hosts) == 0 || s.sample.Lacks(triage.SightProcesslist) {
		return nil
	}
	var rows [][]line
	for _, h := range now.Hosts {
		share := float64(h.Count) / max(s.Totals[triage.MaxConnected].V, float64(now.Hosts[0].Count), 1)
		rows = append(rows, []line{plain(s.p.Words(h.Name)), count(h.Count), s.meter(share, 24, themes.Curve)})
	}
	return s.listing(w, s.p.T("screen.queries.hosts"), "", "", "",
		[]column{{title: s.p.T("screen.col.host"), gives: true}, figures(s.metricName(triage.Connected)), {title: s.p.T("screen.col.of-limit")}}, rows)
}

func (s *scene) slowQueries(w int) []line {
	var rows [][]line
	for _, q := range slices.Backward(s.Detail.SlowSQL) {
		rows = append(rows, []line{muted(s.when(q.At)), plain(s.p.Duration(q.Took)), plain(s.p.SQL(q.SQL)), muted(s.p.Words(q.Host))})
	}
	return s.listing(w, s.p.T("screen.queries.slow"), "", "", s.p.T("screen.slow.none"),
		[]column{{title: s.p.T("screen.col.time")}, figures(s.p.T("screen.col.took")), s.statementColumn(), {title: s.p.T("screen.col.from")}}, rows)
}
