package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

const (
	// serviceFolder is the unit's RuntimeDirectory.
	serviceFolder = "/run/cachetriage"
	// lookEvery is how often a process looks for another collector, or for what one held.
	lookEvery = 250 * time.Millisecond
	// yieldWithin is how long a dashboard is given to let go of the port and the webhook.
	yieldWithin = 4 * time.Second
	// A frame that is older than handoverLife says nothing of what is open now.
	handoverLife = time.Minute
)

// The settings whose work is done outside the screen. A dashboard attaches only to a collector that has those that it has.
const (
	postsWebhook = "webhook"
	opensPort    = "listen"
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

// Folders returns where the sockets of these settings lie.
func Folders(cfg *config.Config) share.Folders {
	folders := share.Folders{Shared: cmp.Or(cfg.SocketDir, serviceFolder)}
	if root, err := cfg.StateRoot(); err == nil {
		// Several machines may mount one home folder.
		host, _ := os.Hostname()
		host, _, _ = strings.Cut(host, ".")
		folders.Own = filepath.Join(root, "run", fmt.Sprintf("%.12s", host))
	}
	return folders
}

// stackOf goes by the addresses: on one machine, one address is one server.
func stackOf(cfg *config.Config, targets config.Targets) share.Stack {
	stack := share.Stack{Name: cfg.Name, Listed: cfg.Listed}
	for _, r := range targets.Redis {
		stack.Servers = append(stack.Servers, "redis "+footprint.Address(r.String()))
	}
	for _, m := range targets.MySQL {
		stack.Servers = append(stack.Servers, "mysql "+footprint.Address(m.Addr()))
	}
	slices.Sort(stack.Servers)
	return stack
}

// settingsOf names the settings that are in force and that only a collector can obey.
func settingsOf(cfg *config.Config) (names []string) {
	for _, setting := range []struct {
		name string
		set  bool
	}{
		{postsWebhook, cfg.Webhook.URL != ""}, {opensPort, cfg.Listen != ""},
		{"probe", cfg.Probe != ""}, {"access-log", cfg.AccessLog != ""}, {"sample-commands", cfg.SampleCommands},
		{"min-hit-rate", cfg.Thresholds.MinHitRate != 0}, {"max-db-reads", cfg.Thresholds.MaxDBReads != 0}, {"max-probe-p99", cfg.Thresholds.MaxProbeP99 != 0},
	} {
		if setting.set {
			names = append(names, setting.name)
		}
	}
	return names
}

func newHub(cfg *config.Config, targets config.Targets, o Options, service bool) *share.Hub {
	return share.NewHub(share.Hello{
		Release: o.Release, Stack: stackOf(cfg, targets), Interval: cfg.Interval, Owner: config.Operator(),
		Service: service, Settings: settingsOf(cfg), Redacted: cfg.Redact,
	}, configuredCaches(cfg))
}

// openSocket uses the shared folder if it may, and else the user's own, where no group could reach it.
func openSocket(hub *share.Hub, cfg *config.Config) (err error) {
	folders := Folders(cfg)
	switch {
	case mayShare(cfg, folders.Shared):
		err = hub.Listen(folders.Shared, cfg.SocketGroup)
	case hub.Hello().Service && (cfg.SocketGroup != "" || cfg.SocketDir != ""):
		err = fmt.Errorf("cannot write to %s; give --socket-dir a folder of this user's that viewers can read", folders.Shared)
	default:
		err = os.MkdirAll(folders.Own, 0o700)
		if err == nil {
			err = hub.Listen(folders.Own, "")
		}
	}
	if err != nil {
		return fmt.Errorf("no socket for viewers: %w", err)
	}
	return nil
}

// mayShare makes a folder that the user has named. The service's is for its own user alone, so that root leaves nothing in its way.
func mayShare(cfg *config.Config, dir string) bool {
	info, err := os.Stat(dir)
	if cfg.SocketDir == "" {
		return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
	}
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(dir, 0o755) == nil {
		_ = os.Chmod(dir, 0o755) // whatever the umask; the socket's own mode says who may attach
	}
	return unix.Access(dir, unix.W_OK) == nil
}
