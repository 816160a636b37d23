package pane

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// probe returns the node that times a page, or nil without --probe.
func (s *Scene) probe() *triage.Node {
	if i := slices.IndexFunc(s.sample.Nodes, func(n triage.Node) bool { return n.Source == triage.Probe }); i >= 0 {
		return &s.sample.Nodes[i]
	}
	return nil
}

// probeOffer says what a healthy state leaves unsaid while no page is timed.
func (s *Scene) probeOffer(w int) []grid.Line {
	if s.probe() != nil {
		return nil
	}
	return grid.Hang(grid.Styled(themes.Caution, s.Glyphs.Maybe+" "), grid.Plain(s.T("screen.probe.offer")), w)
}

// probeSpan is about how far back the probe's figures reach: it makes a request at each poll.
func (s *Scene) probeSpan() string {
	return s.T("screen.probe.span", triage.Duration(time.Duration(s.Totals[triage.ProbeRequests].V)*s.Interval))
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
