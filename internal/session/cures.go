package session

import (
	"context"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/mitigate"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

// Measure watches for a single cure without a session: it feeds the curer frames until stop is called.
// It returns once a frame has MySQL's load, or after baselineWait.
func Measure(ctx context.Context, cfg *config.Config, targets config.Targets, curer *mitigate.Curer) (stop func()) {
	m := NewMonitor(cfg, targets, monitor.Options{Interval: time.Second, Probe: cfg.Probe, Headers: cfg.Headers})
	m.LeaveOut(curer.Footprint())
	frames, measured, done := m.Subscribe(backlog).Frames(), make(chan struct{}), make(chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	go PauseOnCtrlZ(ctx, m)
	go func() { _ = m.Run(ctx) }() // If it cannot watch, the cure says that it was not measured.
	go func() {
		defer close(done)
		started := false
		for frame := range frames {
			if !started && !frame.Sample.Totals()[triage.DBReads].OK {
				continue
			}
			curer.Observe(*frame)
			if !started {
				started = true
				close(measured)
			}
		}
	}()
	select {
	case <-measured:
	case <-done:
	case <-time.After(baselineWait):
	}
	return func() {
		cancel()
		<-done
	}
}

// baselineWait is the most that a cure is put off for a measurement to compare with.
const baselineWait = 2 * time.Second
