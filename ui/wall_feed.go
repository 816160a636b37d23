package ui

import (
	"context"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

func (w *wall) fit(t *terminal) {
	for _, s := range w.stacks {
		s.fit(t)
	}
	w.resize(t.Size())
}

// feed gives each stack a goroutine of its own, and ticks each second.
func (w *wall) feed(ctx context.Context, program *tea.Program) {
	ctx, allEnded := context.WithCancel(ctx)
	var feeding sync.WaitGroup
	for _, s := range w.stacks {
		feeding.Go(func() { s.forward(ctx, program) })
	}
	go func() {
		feeding.Wait()
		allEnded()
	}()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			program.Send(tick{})
		}
	}
}

// forward leaves the row to go stale if the snapshots end.
func (s *stack) forward(ctx context.Context, program *tea.Program) {
	for {
		select {
		case <-ctx.Done():
			return
		case snapshot, open := <-s.Snapshots:
			if !open {
				return
			}
			program.Send(forStack{s, &snapshot})
		}
	}
}
