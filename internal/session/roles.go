package session

import (
	"context"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/mitigate"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

const (
	// rolesWindow of sampled commands shows the role of a family that is used a few times a second.
	rolesWindow = 4 * time.Second
	// rolesWait is the most that a plan is put off for them.
	rolesWait = 10 * time.Second
)

// AwaitRoles returns a frame of a running monitor once it has heard enough commands to know roles, or will hear none.
func AwaitRoles(ctx context.Context, m *monitor.Monitor) triage.Frame {
	ctx, cancel := context.WithTimeout(ctx, rolesWait)
	defer cancel()
	frames := m.Subscribe(1).Frames()
	for {
		select {
		case f, open := <-frames:
			if !open {
				return triage.Frame{}
			}
			if !isStillHearing(&f.Sample) {
				return *f
			}
		case <-ctx.Done():
			return m.Snapshot().Frame
		}
	}
}

func isStillHearing(s *triage.Sample) bool {
	if s.Detail != nil && s.Detail.Commands != nil {
		return s.Detail.Commands.Window < rolesWindow
	}
	return s.Sampling && !s.Lacks(triage.EvidenceCommands)
}

// HearRoles samples Redis's commands for the plan of a single cure without a session.
func HearRoles(ctx context.Context, cfg *config.Config, targets config.Targets, curer *mitigate.Curer) error {
	m := NewMonitor(cfg, config.Targets{Redis: targets.Redis}, monitor.Options{Interval: time.Second, NoCharts: true})
	return Observe(ctx, m, func(ctx context.Context) error {
		curer.Preview(AwaitRoles(ctx, m))
		return nil
	})
}
