package views

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// probeOffer says what a healthy state leaves unsaid while no page is timed.
func probeOffer(s *pane.Scene, w int) []grid.Line {
	if s.Probe() != nil {
		return nil
	}
	return grid.Hang(grid.Styled(themes.Caution, s.Glyphs.Maybe+" "), grid.Plain(s.T("screen.probe.offer")), w)
}

// probeNote counts the probe's recent failures, and says whether they go on.
func probeNote(s *pane.Scene, w int) []grid.Line {
	probe, failed := s.Probe(), s.Totals[triage.ProbeErrors]
	if probe == nil || failed.V == 0 {
		return nil
	}
	share, of := triage.Percent(failed.V), triage.Count(s.Totals[triage.ProbeRequests].V)
	if probe.Status == triage.Up {
		return grid.Hang(grid.Muted(s.Glyphs.Dot+" "), grid.Muted(s.T("screen.probe.failed", share, of)), w)
	}
	return grid.Hang(grid.Styled(themes.Critical, s.Glyphs.Alarm+" "), grid.Plain(s.T("screen.probe.fails", share, of, triage.Sub(probe.Problem))), w)
}

// refusalNote is the overview's row for the first of them.
func refusalNote(s *pane.Scene, w int) []grid.Line {
	i := slices.IndexFunc(s.Sample.Nodes, func(n triage.Node) bool { return len(n.Refusals) > 0 })
	if i < 0 {
		return nil
	}
	key := pane.Hint("5", s.T("screen.tab.nodes"))
	return []grid.Line{grid.Join(grid.Space(2), refusal(s, &s.Sample.Nodes[i]).Cut(w-key.Width()-2, s.Glyphs.Cut), key)}
}

// stallNote is the overview's row for the longest recent stall, if there was one.
func stallNote(s *pane.Scene, w int) []grid.Line {
	recent := slices.DeleteFunc(slices.Clone(s.Detail.SlowRedis), func(c triage.SlowCommand) bool {
		return c.Took < leastStall || s.At.Sub(c.At) > stallStays
	})
	if len(recent) == 0 {
		return nil
	}
	longest := slices.MaxFunc(recent, func(a, b triage.SlowCommand) int { return cmp.Compare(a.Took, b.Took) })
	stalled := s.T("screen.stalled", triage.Duration(longest.Took), triage.Name(s.TimeOfDay(longest.At)))
	note, key := grid.Concat(grid.Styled(themes.Caution, s.Glyphs.Alarm+" "), grid.Plain(stalled+" "), commandCell(s, longest)), pane.Hint("2", s.T("screen.key.slow-log"))
	return []grid.Line{grid.Join(grid.Space(2), note.Cut(w-key.Width()-2, s.Glyphs.Cut), key)}
}
