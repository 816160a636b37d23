// Package pane is what every view shares: the Scene that it is drawn from, the frame around it (frame*.go),
// and the pages, tables, charts and cells that it is made of. Drawing changes nothing, and waits for nothing.
package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// View is what fills the middle of the screen.
type View struct {
	Tab       triage.Msg // its name in the footer, if a digit opens it
	BigBanner bool       // the state is spelt in big letters where they fit
	Draw      func(s *Scene, b grid.Box, scroll *Scroller)
}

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
	if s.View.BigBanner {
		bannerRows = s.bannerRows(screen.W, screen.H)
	}
	s.banner(body.Top(bannerRows))
	status := s.statusLines(body.W - 2)
	body.Bottom(min(len(status), body.H/2)).Inset(1).Lines(status)

	s.View.Draw(s, body.Inset(1), scroll)
	if s.Stale > 0 {
		body.Fade(themes.Muted)
	}
	return body
}
