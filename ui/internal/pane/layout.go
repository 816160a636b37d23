// Package pane draws the dashboard from a Scene. A pane changes nothing, and waits for nothing.
//
// Most panes are a method of Scene that takes a width and returns rows, in the file of their view
// (keys.go, queries.go and so on). Scene.page, in this file, lists the panes of each view.
package pane

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// twoColumns is the width from which panes stand side by side.
const twoColumns = 150

// Draw lays out one frame, and returns the part that holds the view. As room runs out the verdict is the last to go.
func (s *Scene) Draw(screen grid.Box, scroll *Scroller) (body grid.Box) {
	body = screen
	if body.H >= 8 {
		s.header(body.Top(1).Inset(1))
	}
	if body.H >= 6 {
		s.footer(body.Bottom(1))
	}
	bannerRows := smallBanner
	if s.View == Overview {
		bannerRows = s.bannerRows(screen.W, screen.H)
	}
	s.banner(body.Top(bannerRows))
	status := s.statusLines(body.W - 2)
	body.Bottom(min(len(status), body.H/2)).Inset(1).Lines(status)

	if s.View == Overview {
		s.overview(body.Inset(1))
	} else {
		s.page(body.Inset(1), scroll)
	}
	if s.Stale > 0 {
		body.Fade(themes.Muted)
	}
	return body
}

// View is what fills the middle of the screen.
type View int

// The views. Those that a digit opens come first, in the order of tabs.
const (
	Overview View = iota
	Keys
	Queries
	Expiry
	Nodes
	Events
	Finding
	Help
)

// tabs names the views that a digit opens.
var tabs = []triage.Msg{
	triage.M("screen.tab.overview"), triage.M("screen.tab.keys"), triage.M("screen.tab.queries"),
	triage.M("screen.tab.expiry"), triage.M("screen.tab.nodes"), triage.M("screen.tab.events"),
}

// section is a pane of a page: its rows at a width, or none if it has nothing to say.
type section func(w int) []grid.Line

// page draws any view but the overview: its sections, which scroll, and charts in the room they leave.
func (s *Scene) page(b grid.Box, scroll *Scroller) {
	if b.H >= 16 {
		b.Top(1)
	}
	var above, left, right []section // on a narrow screen, one under the other
	var charts []triage.Metric
	switch s.View {
	case Keys:
		above = []section{s.stalls}
		left, right = []section{s.rebuiltKeys, s.missedKeys, s.hotKeys, s.busiestKeys}, []section{s.familiesIfLost, s.bigKeys, s.changedKeys, s.slowLog}
		charts = []triage.Metric{triage.Misses, triage.Fills, triage.Expired}
	case Queries:
		above, left, right = []section{s.runningNow, s.statements}, []section{s.clientHosts}, []section{s.slowQueries}
		charts = []triage.Metric{triage.DBReads, triage.Running, triage.Connected}
	case Expiry:
		s.histogram(b.Top(grid.Clamp(b.H*2/5, min(b.H, 7), 20)))
		b.Top(1)
		left, right = []section{s.cohorts}, []section{s.familyTTLs}
		charts = []triage.Metric{triage.Expired, triage.Keys, triage.Evicted}
	case Nodes:
		above = []section{s.problems, s.refusals, s.redisNodes, s.mysqlNodes, s.probeNodes, s.allEvidence}
		charts = []triage.Metric{triage.RedisOps, triage.Connected, triage.Memory}
	case Events:
		left, right = []section{s.markedRuns, s.episodes}, []section{s.timeline, s.markOffer}
		if !s.hasMarks() && len(s.Past) == 0 {
			left, right = right[:1], right[1:]
		}
		charts = []triage.Metric{triage.HitRate, triage.DBReads, triage.Connected}
	case Finding:
		left, right = []section{s.findingHead, s.why, s.findingEvidence}, []section{s.findingCures, s.findingNames}
		charts = []triage.Metric{triage.HitRate, triage.DBReads, triage.Connected}
	case Help:
		left, right = []section{s.helpKeys}, []section{s.helpCures, s.helpFaults}
	}

	rows := stack(append(above, func(w int) []grid.Line {
		if half := (w - 4) / 2; w >= twoColumns {
			return grid.Beside(stack(left, half), stack(right, half), half, 4, s.Glyphs.Cut)
		}
		return stack(slices.Concat(left, right), w)
	}), b.W)
	// In steps, so that the charts do not change size with each row that comes and goes.
	if room := min((b.H-len(rows)-1)/6*6, b.H/2, 24); room >= 6 && len(charts) > 0 && b.W >= 60 {
		across := chartsAcross(b.W)
		s.charts(b.Bottom(room), charts[:across], across)
	}
	scroll.Draw(s, b, rows)
}

func stack(sections []section, w int) []grid.Line {
	var rows []grid.Line
	for _, draw := range sections {
		if more := draw(w); len(more) > 0 {
			if len(rows) > 0 {
				rows = append(rows, nil)
			}
			rows = append(rows, more...)
		}
	}
	return rows
}
