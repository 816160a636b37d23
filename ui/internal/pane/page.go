package pane

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// twoColumns is the width from which panes stand side by side.
const twoColumns = 150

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
