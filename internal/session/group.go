package session

import (
	"sync"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

// Group is what the stacks of one process share. Its methods are safe for concurrent use.
type Group struct {
	// Stacks is how many there are. With several, their metrics are labelled,
	// and a server that refuses the settings leaves its stack blind in place of ending the run.
	Stacks int

	backfilling sync.Mutex // held by the stack that is reading its older history

	mu      sync.Mutex
	port    *export.Prometheus // open while it has users
	serving int
}

func (g *Group) several() bool { return g.Stacks > 1 }

// metrics returns the output that serves a stack on the group's one port.
func (g *Group) metrics(cfg *config.Config) (Output, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.serving == 0 {
		port, err := export.Listen(cfg.Listen)
		if err != nil {
			return Output{}, err
		}
		g.port = port
	}
	g.serving++
	write := g.port.Add(export.Stack{Name: cfg.Name, Labelled: g.several(), Redact: cfg.Redact})
	return Output{Name: "the metrics", Write: write, Close: func() error { return g.leavePort(cfg.Name) }}, nil
}

func (g *Group) leavePort(name string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.port.Remove(name)
	g.serving--
	if g.serving > 0 {
		return nil
	}
	return g.port.Close()
}
