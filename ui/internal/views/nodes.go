package views

import (
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Nodes shows each server, and what can be seen of it.
var Nodes = &pane.View{Tab: triage.M("screen.tab.nodes"), Draw: pane.Page{
	Above:  []pane.Section{problems, refusals, redisNodes, mysqlNodes, probeNodes, pages, allEvidence},
	Charts: []triage.Metric{triage.RedisOps, triage.Connected, triage.Memory},
}.Draw}

// problems comes first, so that one bad node of fifty needs no scrolling.
func problems(s *pane.Scene, w int) []grid.Line {
	var rows []grid.Line
	for i := range s.Sample.Nodes {
		if n := &s.Sample.Nodes[i]; !n.Problem.Empty() {
			rows = append(rows, problem(s, n, w)...)
		}
	}
	return rows
}

func redisNodes(s *pane.Scene, w int) []grid.Line {
	return nodeTable(s, w, "Redis", triage.Redis, triage.RedisOps, triage.HitRate, triage.Keys, triage.Memory, triage.RedisRTT, triage.RedisClients, triage.Expired, triage.Evicted)
}

func mysqlNodes(s *pane.Scene, w int) []grid.Line {
	return nodeTable(s, w, "MySQL", triage.MySQL, triage.DBReads, triage.Connected, triage.Running, triage.DBRTT, triage.DBWrites, triage.DBRefused, triage.DBSlow)
}

func probeNodes(s *pane.Scene, w int) []grid.Line {
	return nodeTable(s, w, s.T("screen.nodes.probe"), triage.Probe, triage.ProbeP50, triage.ProbeP99, triage.ProbeErrors, triage.ProbeRequests)
}

// pages shows how the whole site answers, by its access log.
func pages(s *pane.Scene, w int) []grid.Line {
	p := s.Sample.Pages
	if p == nil {
		return nil
	}
	columns, row := []grid.Column{grid.Numbers(s.T("screen.col.rate"))}, []grid.Line{grid.Plain(text.Rate(p.Rate().V))}
	add := func(title string, known bool, value string) {
		cell := s.None()
		if known {
			cell = grid.Plain(value)
		}
		columns, row = append(columns, grid.Numbers(title)), append(row, cell)
	}
	for class := 2; class <= 5; class++ {
		add(strconv.Itoa(class)+"xx", p.Share(class).OK, text.Percent(p.Share(class).V))
	}
	add("P50", p.Timed > 0, s.Duration(p.P50))
	add("P90", p.Timed > 0, s.Duration(p.P90))
	add("P99", p.Timed > 0, s.Duration(p.P99))
	caption := pane.Caption{Title: s.T("screen.nodes.pages"), Remark: s.T("screen.nodes.pages.span", triage.Duration(p.Span.Round(time.Second)))}
	return s.Listing(w, caption, columns, [][]grid.Line{row})
}

func nodeTable(s *pane.Scene, w int, title string, source triage.Source, metrics ...triage.Metric) []grid.Line {
	columns := []grid.Column{{Title: s.T("screen.col.node"), Shrinks: true}, {Title: s.T("screen.col.state")}}
	if source != triage.Probe {
		columns = append(columns, grid.Column{Title: s.T("screen.col.role")})
	}
	for _, m := range metrics {
		columns = append(columns, grid.Numbers(s.MetricName(m)))
	}
	if source != triage.Probe {
		columns = append(columns, grid.Numbers(s.T("screen.col.uptime")), grid.Column{Title: s.T("screen.col.product")})
	}
	var rows [][]grid.Line
	up := 0
	for i := range s.Sample.Nodes {
		n := &s.Sample.Nodes[i]
		if n.Source != source {
			continue
		}
		if n.Status == triage.Up {
			up++
		}
		row := []grid.Line{grid.Plain(s.Words(n.Addr)), s.NodeStatus(n.Status)}
		if source != triage.Probe {
			row = append(row, nodeRole(s, n))
		}
		for _, m := range metrics {
			row = append(row, nodeReading(s, n, m))
		}
		if source != triage.Probe {
			uptime := s.None()
			if n.Uptime > 0 {
				uptime = grid.Muted(s.Duration(n.Uptime))
			}
			row = append(row, uptime, grid.Join(s.Dot(), grid.Muted(s.Words(n.Product)), grid.Muted(s.Words(n.Policy))))
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil
	}
	return s.Listing(w, pane.Caption{Title: title, Remark: s.T("screen.nodes.up", triage.Count(up), triage.Count(len(rows)))}, columns, rows)
}

func nodeRole(s *pane.Scene, n *triage.Node) grid.Line {
	role := grid.Plain(s.T("screen.nodes.primary"))
	if n.Replica {
		role = grid.Muted(s.T("screen.nodes.replica"))
	}
	return grid.Join(grid.Space(1), role, grid.Muted(s.Words(n.Shard)).Cut(16, s.Glyphs.Cut))
}

func nodeReading(s *pane.Scene, n *triage.Node, m triage.Metric) grid.Line {
	v, of := n.Metrics[m], &n.Metrics
	if m == triage.HitRate {
		v = of[triage.Hits].Over(of[triage.Hits].Plus(of[triage.Misses]))
	}
	l := grid.Plain(s.Measure(m, v))
	switch {
	case !v.OK:
		return s.None()
	case m == triage.Connected && of[triage.MaxConnected].V > 0:
		return grid.Concat(l, grid.Muted("/"+text.Number(of[triage.MaxConnected].V)))
	case m == triage.Memory && of[triage.MaxMemory].V > 0 && v.V >= of[triage.MaxMemory].V:
		return grid.Concat(l, grid.Styled(themes.Caution, " "+s.T("screen.nodes.full")))
	case m == triage.Memory && of[triage.MaxMemory].V > 0:
		return grid.Concat(l, grid.Muted(" "+text.Percent(v.V/of[triage.MaxMemory].V)))
	default:
		return l
	}
}

// allEvidence lists in full what can and cannot be seen.
func allEvidence(s *pane.Scene, w int) []grid.Line {
	var unseen []grid.Line
	for _, g := range s.AllGaps() {
		unseen = append(unseen, s.GapLines(g, w)...)
	}
	return append(append([]grid.Line{s.Heading(s.T("screen.nodes.evidence"), "", w)}, grid.Flow(availableEvidence(s), w, 3)...), unseen...)
}

// refusals has a row for each Redis that refuses writes, or fails them. Such a node is up, so nothing else marks it.
func refusals(s *pane.Scene, w int) (rows []grid.Line) {
	for i := range s.Sample.Nodes {
		switch n := &s.Sample.Nodes[i]; {
		case n.WriteErrors != nil && !onlyRefuses(n):
			rows = append(rows, failedWrites(s, n).Cut(w, s.Glyphs.Cut))
		case len(n.Refusals) > 0:
			rows = append(rows, refusal(s, n).Cut(w, s.Glyphs.Cut))
		}
	}
	return rows
}

func refusal(s *pane.Scene, n *triage.Node) grid.Line {
	var errors []grid.Line
	for _, e := range n.Refusals {
		errors = append(errors, grid.Concat(grid.Strong(s.Words(e.Error)), grid.Plain(" "+text.Rate(e.Rate))))
	}
	return grid.Concat(grid.Styled(themes.Caution, s.Glyphs.Alarm+" "), grid.Plain(s.T("screen.refuses", triage.Name(n.Addr))+" "), grid.Join(grid.Plain(", "), errors...))
}

// onlyRefuses reports whether the node's refusals account for all of its failed writes, but for rounding.
func onlyRefuses(n *triage.Node) bool {
	var refused float64
	for _, e := range n.Refusals {
		refused += e.Rate
	}
	return refused > 0.99*n.WriteErrors.Rate
}

func failedWrites(s *pane.Scene, n *triage.Node) grid.Line {
	e := n.WriteErrors
	var commands []grid.Line
	for _, c := range e.Commands {
		commands = append(commands, grid.Concat(grid.Strong(s.Words(c.Command)), grid.Plain(" "+text.Rate(c.Rate))))
	}
	parts := []grid.Line{grid.Styled(themes.Caution, s.Glyphs.Alarm), grid.Plain(s.T("screen.writes-fail", triage.Name(n.Addr))), grid.Join(grid.Plain(", "), commands...)}
	if len(e.Errors) > 0 {
		words := lists.Map(e.Errors, func(r triage.ErrorRate) string { return r.Error })
		parts = append(parts, grid.Plain(s.T("screen.writes-fail.errors", triage.List(triage.Name, words))))
	}
	if len(e.Suspects) > 0 {
		parts = append(parts, grid.Muted(s.T("screen.writes-fail.perhaps", triage.List(triage.Name, e.Suspects))))
	}
	return grid.Join(grid.Space(1), parts...)
}

func problem(s *pane.Scene, n *triage.Node, w int) []grid.Line {
	return grid.Hang(grid.Styled(themes.Critical, s.Glyphs.Down+" "), grid.Concat(grid.Strong(s.Words(n.Addr)), grid.Space(2), grid.Plain(s.Msg(n.Problem))), w)
}
