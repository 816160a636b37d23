package session

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

const (
	// lookEvery is how often a process looks for another collector, or for what one held.
	lookEvery = 250 * time.Millisecond
	// yieldWithin is how long a dashboard is given to let go of the port and the webhook.
	yieldWithin = 4 * time.Second
	// A frame that is older than handoverLife says nothing of what is open now.
	handoverLife = time.Minute
)

// Serve is New for watch, which always collects for itself. It opens the socket first, so that
// a dashboard which stood in for it sees it, and hands over the port and the webhook.
func Serve(ctx context.Context, cfg *config.Config, targets config.Targets, o Options) (*Session, error) {
	hub := newHub(cfg, targets, o, cfg.For == 0 && cfg.FailOn == "")
	err := openSocket(hub, cfg)
	switch {
	case err == nil:
	case cfg.SocketGroup != "" || cfg.SocketDir != "":
		return nil, err
	case !cfg.NoHistory: // which is how one says that there is nowhere to write
		o.Warn(err)
	}
	if hub.Hello().Service && cfg.Webhook.URL != "" {
		for _, standIn := range hub.Hello().Stack.StandIns() {
			await(ctx, func() bool {
				release, free := Folders(cfg).Turn(standIn)
				release()
				return free
			})
		}
	}
	var s *Session
	await(ctx, func() bool {
		s, err = New(cfg, targets, o)
		return !errors.Is(err, syscall.EADDRINUSE)
	})
	if err != nil {
		hub.Close()
		return nil, err
	}
	s.share(hub, &footprint.Ledger{})
	return s, nil
}

// await tries until done, for yieldWithin at most.
func await(ctx context.Context, done func() bool) {
	for deadline := time.Now().Add(yieldWithin); !done() && time.Now().Before(deadline) && ctx.Err() == nil; {
		pause(ctx, lookEvery)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (s *Session) share(hub *share.Hub, cures *footprint.Ledger) {
	s.hub = hub
	hub.Serve(s.Monitor, cures)
}

// takeHandover goes on from where a dashboard that stood in has left off.
func (s *Session) takeHandover() {
	if last := s.hub.Handover(); last != nil && time.Since(last.Sample.At).Abs() < handoverLife {
		s.Preload(*last)
		s.resumePosts(*last)
	}
}

// resumePosts takes the findings of another collector's last frame as posted.
func (s *Session) resumePosts(last triage.Frame) {
	if s.webhook != nil && time.Since(last.Sample.At).Abs() < handoverLife {
		s.webhook.Resume(last)
	}
}
