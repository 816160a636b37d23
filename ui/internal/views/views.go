// Package views holds the dashboard's views, each in the file of its name. A view is a pane.View, most often a
// pane.Page that lists its sections.
package views

import (
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Tabs are the views that the digits open, from 1. A new one goes last: hints and the manual name the digits.
var Tabs = []*pane.View{
	Overview,
	Keys,
	Queries,
	Expiry,
	Nodes,
	Events,
	Advice,
}
