package views

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Who sends a finding's load: the hosts that MySQL shows, and the URLs and clients of the access log.

// blamedHosts counts the connections only where there are hosts to compare.
func blamedHosts(s *pane.Scene, hosts []triage.Host) grid.Line {
	items := make([]grid.Line, len(hosts))
	for i, h := range hosts {
		items[i] = grid.Plain(s.Words(h.Name))
		if len(hosts) > 1 {
			items[i] = grid.Concat(items[i], grid.Muted(" ("+s.T("screen.connections", triage.Count(h.Count))+")"))
		}
	}
	return grid.Join(grid.Plain(", "), items...)
}

// serverEvidence is a finding's evidence without the access log's, which comes last and has trafficLines.
func serverEvidence(f *triage.Finding) []triage.Msg {
	return f.Evidence[:max(0, len(f.Evidence)-len(f.Traffic.Evidence()))]
}

// trafficLines lists the URLs that rose with a finding and then the clients, each in so many rows at most.
func trafficLines(s *pane.Scene, t *triage.Traffic, w, most int) (rows []grid.Line) {
	if t == nil {
		return nil
	}
	add := func(label string, risers []triage.Riser, name func(string) string) {
		var items []grid.Line
		for _, r := range risers {
			rate := s.T("screen.traffic.now", triage.Rate(r.Rate))
			if r.Usual.OK {
				rate = s.T("table.change", triage.Rate(r.Usual.V), triage.Rate(r.Rate))
			}
			items = append(items, grid.Concat(grid.Plain(s.Abridge(name(r.Name), w/2)), grid.Muted(" ("+rate+")")))
		}
		if len(items) > 0 {
			items[0] = grid.Concat(grid.Muted(label+" "), items[0])
			rows = append(rows, grid.AtMost(grid.Flow(items, w-2, 2), most, s.Glyphs.Cut)...)
		}
	}
	add(s.T("screen.traffic.urls"), t.URLs, s.Pattern)
	add(s.T("screen.traffic.clients"), t.Clients, s.ID)
	return rows
}
