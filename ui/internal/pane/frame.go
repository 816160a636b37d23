// Package pane draws the dashboard from a Scene. A pane changes nothing, and waits for nothing.
//
// Most panes are a method of Scene that takes a width and returns rows, in the file of their view
// (keys.go, queries.go and so on). Scene.page, in this file, lists the panes of each view.
package pane

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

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
