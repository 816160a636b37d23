package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// problems comes first, so that one bad node of fifty needs no scrolling.
func (s *Scene) problems(w int) []grid.Line {
	var rows []grid.Line
	for i := range s.sample.Nodes {
		if n := &s.sample.Nodes[i]; !n.Problem.Empty() {
			rows = append(rows, s.problem(n, w)...)
		}
	}
	return rows
}

func (s *Scene) redisNodes(w int) []grid.Line {
	return s.nodes(w, "Redis", triage.Redis, triage.RedisOps, triage.HitRate, triage.Keys, triage.Memory, triage.RedisRTT, triage.RedisClients, triage.Expired, triage.Evicted)
}

func (s *Scene) mysqlNodes(w int) []grid.Line {
	return s.nodes(w, "MySQL", triage.MySQL, triage.DBReads, triage.Connected, triage.Running, triage.DBRTT, triage.DBWrites, triage.DBRefused, triage.DBSlow)
}

func (s *Scene) probeNodes(w int) []grid.Line {
	return s.nodes(w, s.T("screen.nodes.probe"), triage.Probe, triage.ProbeP50, triage.ProbeP99, triage.ProbeErrors, triage.ProbeRequests)
}

func (s *Scene) nodes(w int, title string, source triage.Source, metrics ...triage.Metric) []grid.Line {
	columns := []grid.Column{{Title: s.T("screen.col.node"), Shrinks: true}, {Title: s.T("screen.col.state")}}
	if source != triage.Probe {
		columns = append(columns, grid.Column{Title: s.T("screen.col.role")})
	}
	for _, m := range metrics {
		columns = append(columns, grid.Numbers(s.metricName(m)))
	}
	if source != triage.Probe {
		columns = append(columns, grid.Numbers(s.T("screen.col.uptime")), grid.Column{Title: s.T("screen.col.product")})
	}
	var rows [][]grid.Line
	up := 0
	for i := range s.sample.Nodes {
		n := &s.sample.Nodes[i]
		if n.Source != source {
			continue
		}
		if n.Status == triage.Up {
			up++
		}
		row := []grid.Line{grid.Plain(s.Words(n.Addr)), s.status(n.Status)}
		if source != triage.Probe {
			row = append(row, s.role(n))
		}
		for _, m := range metrics {
			row = append(row, s.nodeReading(n, m))
		}
		if source != triage.Probe {
			uptime := s.none()
			if n.Uptime > 0 {
				uptime = grid.Muted(s.Duration(n.Uptime))
			}
			row = append(row, uptime, grid.Join(s.dot(), grid.Muted(s.Words(n.Product)), grid.Muted(s.Words(n.Policy))))
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil
	}
	return s.listing(w, caption{title: title, remark: s.T("screen.nodes.up", triage.Count(up), triage.Count(len(rows)))}, columns, rows)
}

func (s *Scene) role(n *triage.Node) grid.Line {
	role := grid.Plain(s.T("screen.nodes.primary"))
	if n.Replica {
		role = grid.Muted(s.T("screen.nodes.replica"))
	}
	return grid.Join(grid.Space(1), role, grid.Muted(s.Words(n.Shard)).Cut(16, s.Glyphs.Cut))
}

func (s *Scene) nodeReading(n *triage.Node, m triage.Metric) grid.Line {
	v, of := n.Metrics[m], &n.Metrics
	if m == triage.HitRate {
		v = of[triage.Hits].Over(of[triage.Hits].Plus(of[triage.Misses]))
	}
	l := grid.Plain(s.Measure(m, v))
	switch {
	case !v.OK:
		return s.none()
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
func (s *Scene) allEvidence(w int) []grid.Line {
	var unseen []grid.Line
	for _, g := range s.allGaps() {
		unseen = append(unseen, s.gapLines(g, w)...)
	}
	return append(append([]grid.Line{s.heading(s.T("screen.nodes.evidence"), "", w)}, grid.Flow(s.availableEvidence(), w, 3)...), unseen...)
}

// refusals has a row for each Redis that refuses writes. Such a node is up, so nothing else marks it.
func (s *Scene) refusals(w int) (rows []grid.Line) {
	for i := range s.sample.Nodes {
		if n := &s.sample.Nodes[i]; len(n.Refusals) > 0 {
			rows = append(rows, s.refusal(n).Cut(w, s.Glyphs.Cut))
		}
	}
	return rows
}

func (s *Scene) refusal(n *triage.Node) grid.Line {
	var errors []grid.Line
	for _, e := range n.Refusals {
		errors = append(errors, grid.Concat(grid.Strong(s.Words(e.Error)), grid.Plain(" "+text.Rate(e.Rate))))
	}
	return grid.Concat(grid.Styled(themes.Caution, s.Glyphs.Alarm+" "), grid.Plain(s.T("screen.refuses", triage.Name(n.Addr))+" "), grid.Join(grid.Plain(", "), errors...))
}

func (s *Scene) problem(n *triage.Node, w int) []grid.Line {
	return grid.Hang(grid.Styled(themes.Critical, s.Glyphs.Down+" "), grid.Concat(grid.Strong(s.Words(n.Addr)), grid.Space(2), grid.Plain(s.Msg(n.Problem))), w)
}
