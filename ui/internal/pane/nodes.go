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

// servers is a row for each node, those in trouble first.
func (s *Scene) servers(w int) []grid.Line {
	var bad, good [][]grid.Line
	for i := range s.sample.Nodes {
		n := &s.sample.Nodes[i]
		row := []grid.Line{grid.Plain(s.Words(n.Addr)), s.status(n.Status), nil, grid.Muted(s.Words(n.Product))}
		if n.Source != triage.Probe {
			row[2] = s.role(n)
		}
		if n.Status == triage.Up {
			good = append(good, row)
		} else {
			bad = append(bad, row)
		}
	}
	if len(bad)+len(good) == 0 {
		return nil
	}
	return append([]grid.Line{s.heading(s.T("screen.tab.nodes"), "", w)}, grid.Table(w, []grid.Column{{Shrinks: true}, {}, {}, {}}, append(bad, good...), s.Glyphs.Cut)[1:]...)
}

// allEvidence lists in full what can and cannot be seen.
func (s *Scene) allEvidence(w int) []grid.Line {
	var unseen []grid.Line
	for _, g := range s.allGaps() {
		unseen = append(unseen, s.gapLines(g, w)...)
	}
	return append(append([]grid.Line{s.heading(s.T("screen.nodes.evidence"), "", w)}, grid.Flow(s.availableEvidence(), w, 3)...), unseen...)
}
