package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Capture is the state of the short MONITOR that a key press starts.
type Capture struct {
	Running bool
	Result  triage.Capture
	Err     error
}

func (s *Scene) busiestKeys(w int) []grid.Line {
	title, c := s.T("screen.capture"), &s.Capture.Result
	say := func(l grid.Line) []grid.Line { return append([]grid.Line{s.heading(title, "", w)}, l.Wrap(w)...) }
	switch {
	case !s.HasControls:
		return nil
	case s.Capture.Running:
		return say(grid.Styled(themes.Caution, s.T("screen.capture.running")))
	case s.Capture.Err != nil:
		return say(grid.Styled(themes.Caution, s.T("screen.capture.failed", triage.ErrorText(s.Capture.Err))))
	case c.At.IsZero():
		return say(Hint("M", s.T("screen.capture.offer")))
	}
	var rows [][]grid.Line
	for _, k := range c.Keys[:min(len(c.Keys), 16)] {
		share := float64(k.Reads+k.Writes) / float64(max(c.Commands, 1))
		rows = append(rows, []grid.Line{grid.Plain(s.Key(k.Key)), count(k.Reads), count(k.Writes), s.countdown(k.Expires), grid.Plain(text.Percent(share)), s.meter(share, 12, themes.Curve)})
	}
	remark := s.T("screen.capture.saw", triage.Count(c.Commands), triage.Duration(c.Span), triage.Clock(c.At))
	if c.Skipped > 0 {
		remark = s.T("screen.capture.skipped", triage.Name(remark), triage.Count(c.Skipped))
	}
	return s.listing(w, caption{title: title, remark: remark, ifEmpty: s.T("screen.capture.none")}, []grid.Column{
		s.keyColumn(), grid.Numbers(s.T("screen.col.reads")), grid.Numbers(s.T("screen.col.writes")), grid.Numbers(s.T("screen.col.expires")), grid.Numbers(s.T("screen.col.share")), {},
	}, rows)
}
