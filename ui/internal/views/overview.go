package views

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Overview is the first view: the verdict, the metrics beneath it, and the latest events at the foot.
var Overview = &pane.View{Tab: triage.M("screen.tab.overview"), BigBanner: true, Draw: drawOverview}

// leastChart is the fewest rows in which a chart is worth drawing.
const leastChart = 5

func drawOverview(s *pane.Scene, b grid.Box, _ *pane.Scroller) {
	roomy := b.H >= 24
	if roomy {
		b.Top(1)
	}
	b.Top(verdictArea(s, b, roomy && b.W >= pane.TwoColumns))
	if b.H > leastChart+3 || roomy {
		b.Top(1)
	}

	eventRows := grid.Clamp(b.H/5, 1, 7)
	if b.H <= leastChart {
		eventRows = b.H / 2
	}
	recentEvents(s, b.Bottom(eventRows))
	if roomy {
		b.Bottom(1)
	}
	metricsArea(s, b)
}

// verdictArea draws the verdict at the top of b, and returns the rows that it took.
func verdictArea(s *pane.Scene, b grid.Box, withAside bool) int {
	width, most := b.W, b.H
	if withAside {
		width = b.W * 11 / 20
	}
	if b.H >= 15 {
		most = max(b.H*9/20, min(b.H-leastChart-3, 12))
	}
	verdict := verdictLines(s, width, most)
	// It keeps a least height, so that the charts stay put when a finding opens.
	area := b.Top(max(len(verdict), min(b.H*3/10, 12)))
	if len(s.Verdict.Findings) == 0 && s.Detail.Statements != nil {
		verdict = topUp(s, verdict, area.H, width, statements)
	}
	area.Part(0, 0, width, area.H).Lines(verdict)
	if withAside {
		sidePanel(s, area.Part(width+3, 0, b.W, area.H))
	}
	return area.H
}

// metricsArea gives a chart to as many metrics as fit, and a sparkline to the next ones.
func metricsArea(s *pane.Scene, b grid.Box) {
	across, sparkAcross := pane.ChartsAcross(b.W), grid.Clamp((b.W+3)/39, 1, 4)
	sparkRows := grid.Clamp((b.H-leastChart)/2, 0, 2)
	down := max(grid.Clamp((b.H-sparkRows)/7, 1, 2), min(b.H/11, 3))
	if b.H < leastChart {
		sparkRows, down = b.H, 0
	}
	metrics := rankedMetrics(s)
	charted, rest := metrics[:across*down], metrics[across*down:]
	s.Sparklines(b.Bottom(min(sparkRows, max(len(rest)/sparkAcross, 1))), rest, sparkAcross)
	if b.H >= 10 {
		b.Bottom(1)
	}
	s.Charts(b, charted, across)
}

// rankedMetrics lists the metrics of the overview, the most telling first.
func rankedMetrics(s *pane.Scene) []triage.Metric {
	ranked := []triage.Metric{triage.HitRate, triage.DBReads, triage.Connected}
	if s.Probe() != nil {
		ranked = append(ranked, triage.ProbeP99)
	}
	return append(ranked, triage.Running, triage.Misses, triage.RedisOps, triage.Expired, triage.Fills, triage.Keys,
		triage.Evicted, triage.Memory, triage.DBWrites, triage.RedisClients)
}

// sidePanel stands beside the verdict on a wide screen: the reasons for a finding, or else what can be seen.
func sidePanel(s *pane.Scene, b grid.Box) {
	if f := &s.Subject.Finding; s.Subject.End.IsZero() && len(f.Table) > 0 {
		b.Lines(headOfWhy(s, b.W, b.H))
		return
	}
	rows := grid.AtMost(servers(s, b.W), b.H, s.Glyphs.Cut)
	if s.Detail.Survey != nil {
		rows = topUp(s, rows, b.H, b.W, families)
	}
	b.Lines(rows)
}

// topUp fills rows to h with the head of a section, if there is room for its title and some of it.
func topUp(s *pane.Scene, rows []grid.Line, h, w int, more pane.Section) []grid.Line {
	if h-len(rows) < 4 {
		return rows
	}
	rows = append(append(rows, nil), more(s, w)...)
	return rows[:min(len(rows), h)]
}

// recentEvents is the overview's foot: past incidents until they are acknowledged, then the latest events.
func recentEvents(s *pane.Scene, b grid.Box) {
	if b.H >= 4 {
		b.Top(1).Put(0, 0, s.Heading(s.T("screen.tab.events"), "", b.W))
	}
	unseen := s.Unacknowledged()
	shown := unseen[:min(len(unseen), (b.H+1)/2)]
	for i, e := range shown {
		row := b.Top(1)
		if i == 0 {
			var more, key grid.Line
			if n := len(unseen) - len(shown); n > 0 {
				more = grid.Muted("+" + text.Number(float64(n)))
			}
			if s.HasControls {
				key = grid.FirstFit(row.W/3, pane.Hint("a", s.T("screen.key.acknowledge")), pane.Hint("a", ""))
			}
			row.W = row.PutRight(0, grid.Join(grid.Space(2), more, key)) - 1
		}
		row.Put(0, 0, episode(s, e))
	}
	for i := len(s.Events) - 1; i >= 0 && b.H > 0; i-- {
		// A change of state adds nothing to the event that caused it.
		if e := &s.Events[i]; e.Kind != triage.StateChanged || i == 0 || !s.Events[i-1].At.Equal(e.At) {
			b.Top(1).Put(0, 0, grid.Concat(eventLabel(s, e), eventText(s, e)))
		}
	}
}

// servers is a row for each node, those in trouble first.
func servers(s *pane.Scene, w int) []grid.Line {
	var bad, good [][]grid.Line
	for i := range s.Sample.Nodes {
		n := &s.Sample.Nodes[i]
		row := []grid.Line{grid.Plain(s.Words(n.Addr)), s.NodeStatus(n.Status), nil, grid.Muted(s.Words(n.Product))}
		if n.Source != triage.Probe {
			row[2] = nodeRole(s, n)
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
	return append([]grid.Line{s.Heading(s.T("screen.tab.nodes"), "", w)}, grid.Table(w, []grid.Column{{Shrinks: true}, {}, {}, {}}, append(bad, good...), s.Glyphs.Cut)[1:]...)
}
