package ui

import (
	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// twoColumns is the width from which panes stand side by side.
const twoColumns = 150

// draw lays out one frame. As room runs out the verdict is the last to go.
func (m *model) draw() *grid {
	s := m.scene()
	g := newGrid(m.width, m.height, s.g.Cut)
	b := g.box()
	if b.h >= 8 {
		s.header(b.top(1).inset(1))
	}
	if b.h >= 6 {
		m.footer(s, b.bottom(1))
	}
	bannerRows := 1
	if m.view == viewOverview {
		bannerRows = s.bannerRows(m.width, m.height)
	}
	s.banner(b.top(bannerRows))
	status := m.status(s, b.w-2)
	b.bottom(min(len(status), b.h/2)).inset(1).lines(status)

	if m.view == viewOverview {
		s.overview(b.inset(1))
	} else {
		m.page(s, b.inset(1))
	}
	if s.stale > 0 {
		b.fade(themes.Muted)
	}
	if m.dialog != nil {
		b.fade(themes.Faint)
		// A dialog keeps its place whatever the banner and the status lines do.
		whole := g.box()
		if whole.h >= 16 {
			whole = whole.part(0, 2, whole.w, whole.h-2)
		}
		whole.bottom(1).fill(" ", themes.Text)
		m.dialog.draw(s, g.box().part(0, whole.y, whole.w, whole.h+1))
	}
	return g
}

func (s *scene) overview(b box) {
	roomy := b.h >= 24
	space := 0
	if roomy {
		space = 1
		b.top(1)
	}

	// The verdict keeps a least height, so that the charts stay put when a finding opens.
	left := b.w
	if b.w >= twoColumns && roomy {
		left = b.w * 11 / 20
	}
	const leastChart = 5
	most := b.h
	if b.h >= 15 {
		most = max(b.h*9/20, min(b.h-leastChart-3, 12))
	}
	verdict := s.verdictLines(left, most)
	top := b.top(max(len(verdict), min(b.h*3/10, 12)))
	if len(s.verdict.Findings) == 0 && s.Detail.Statements != nil {
		verdict = topUp(verdict, top.h, left, s.statements)
	}
	top.part(0, 0, left, top.h).lines(verdict)
	if left < b.w {
		s.aside(top.part(left+3, 0, b.w, top.h))
	}
	if b.h > leastChart+3 || roomy {
		b.top(1)
	}

	eventRows := clamp(b.h/5, 1, 7)
	if b.h < leastChart+1 {
		eventRows = b.h / 2
	}
	s.recent(b.bottom(eventRows))
	b.bottom(space)

	across := clamp(b.w/72+1, 2, 3)
	if b.w < 60 {
		across = 1
	}
	sparkAcross := clamp((b.w+3)/39, 1, 4)
	sparkRows := clamp((b.h-leastChart)/2, 0, 2)
	down := max(clamp((b.h-sparkRows)/7, 1, 2), min(b.h/11, 3))
	if b.h < leastChart {
		sparkRows, down = b.h, 0
	}
	metrics := s.ranked()
	charted := metrics[:across*down]
	sparkRows = min(sparkRows, max((len(metrics)-len(charted))/sparkAcross, 1))
	s.sparklines(b.bottom(sparkRows), metrics[len(charted):], sparkAcross)
	if b.h >= 10 {
		b.bottom(1)
	}
	s.charts(b, charted, across)
}

// ranked lists the metrics of the overview, the most telling first.
func (s *scene) ranked() []triage.Metric {
	ranked := []triage.Metric{triage.HitRate, triage.DBReads, triage.Connected}
	for _, n := range s.sample.Nodes {
		if n.Source == triage.Probe {
			ranked = append(ranked, triage.ProbeP99)
			break
		}
	}
	return append(ranked, triage.Running, triage.Misses, triage.RedisOps, triage.Expired, triage.Fills, triage.Keys,
		triage.Evicted, triage.Memory, triage.DBWrites, triage.RedisClients)
}

// charts fills b with rows of so many charts across.
func (s *scene) charts(b box, metrics []triage.Metric, across int) {
	down := (len(metrics) + across - 1) / across
	space := 0
	if b.h >= 8*down {
		space = 1
	}
	for i, metric := range metrics {
		from, to := i/across*(b.h+space)/down, (i/across+1)*(b.h+space)/down-space
		s.chart(b.part(0, from, b.w, to-from).column(i%across, across, 3), metric)
	}
}

// aside stands beside the verdict on a wide screen: the reasons for a finding, or else what can be seen.
func (s *scene) aside(b box) {
	if f := &s.subject.Finding; s.subject.End.IsZero() && len(f.Table) > 0 {
		b.lines(atMost(s.decisionTable(f, b.w, false), b.h, s.g.Cut))
		return
	}
	rows := atMost(s.servers(b.w), b.h, s.g.Cut)
	if s.Detail.Survey != nil {
		rows = topUp(rows, b.h, b.w, s.families)
	}
	b.lines(rows)
}

// topUp fills rows to h with the head of a section, if there is room for its title and some of it.
func topUp(rows []line, h, w int, more section) []line {
	if h-len(rows) < 4 {
		return rows
	}
	rows = append(append(rows, nil), more(w)...)
	return rows[:min(len(rows), h)]
}
