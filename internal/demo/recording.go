package demo

import _ "embed"

// Recording is the start of the tour as `cachetriage watch` saw it, for a machine without servers.
// `make demo-recording` remakes it.
//
//go:embed tour.ctr
var Recording []byte
