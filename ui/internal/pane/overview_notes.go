package pane

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// probeOffer says what a healthy state leaves unsaid while no page is timed.
func (s *Scene) probeOffer(w int) []grid.Line {
	if s.probe() != nil {
		return nil
	}
	return grid.Hang(grid.Styled(themes.Caution, s.Glyphs.Maybe+" "), grid.Plain(s.T("screen.probe.offer")), w)
}

// probeNote counts the probe's recent failures, and says whether they go on.
func (s *Scene) probeNote(w int) []grid.Line {
	probe, failed := s.probe(), s.Totals[triage.ProbeErrors]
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
func (s *Scene) refusalNote(w int) []grid.Line {
	i := slices.IndexFunc(s.sample.Nodes, func(n triage.Node) bool { return len(n.Refusals) > 0 })
	if i < 0 {
		return nil
	}
	key := Hint("5", s.T("screen.tab.nodes"))
	return []grid.Line{grid.Join(grid.Space(2), s.refusal(&s.sample.Nodes[i]).Cut(w-key.Width()-2, s.Glyphs.Cut), key)}
}

// stallNote is the overview's row for the longest recent stall, if there was one.
func (s *Scene) stallNote(w int) []grid.Line {
	recent := slices.DeleteFunc(slices.Clone(s.Detail.SlowRedis), func(c triage.SlowCommand) bool {
		return c.Took < leastStall || s.at.Sub(c.At) > stallStays
	})
	if len(recent) == 0 {
		return nil
	}
	longest := slices.MaxFunc(recent, func(a, b triage.SlowCommand) int { return cmp.Compare(a.Took, b.Took) })
	stalled := s.T("screen.stalled", triage.Duration(longest.Took), triage.Name(s.timeOfDay(longest.At)))
	note, key := grid.Concat(grid.Styled(themes.Caution, s.Glyphs.Alarm+" "), grid.Plain(stalled+" "), s.command(longest)), Hint("2", s.T("screen.key.slow-log"))
	return []grid.Line{grid.Join(grid.Space(2), note.Cut(w-key.Width()-2, s.Glyphs.Cut), key)}
}
