package session

import (
	"cmp"
	"context"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

// NewMonitor returns a monitor of the targets, within the limits that the settings put on watching.
// It polls each o.Interval, if that is set and shorter than the settings' own.
func NewMonitor(cfg *config.Config, targets config.Targets, o monitor.Options) *monitor.Monitor {
	o.Redis, o.MySQL, o.MaxCommands = targets.Redis, targets.MySQL, cfg.RedisMaxCommands
	o.Interval = min(cfg.Interval, cmp.Or(o.Interval, cfg.Interval))
	o.SampleCommands = cfg.SampleCommands
	o.Configured = cfg.Describes
	m := monitor.New(o)
	m.OrderOffersBy(cfg.AppReads)
	return m
}

// Observe runs a monitor for as long as work does. It has no outputs: a short check
// belongs in no history, and must not take the port of a watch that shares its config.
func Observe(ctx context.Context, m *monitor.Monitor, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	go PauseOnCtrlZ(ctx, m)
	refusal := make(chan error, 1)
	go func() {
		refusal <- m.Run(ctx)
		cancel()
	}()
	err := work(ctx)
	cancel()
	if refused := <-refusal; refused != nil {
		return refused
	}
	return err
}
