package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

// serviceFolder is the unit's RuntimeDirectory.
const serviceFolder = "/run/cachetriage"

// The settings whose work is done outside the screen. A dashboard attaches only to a collector that has those that it has.
const (
	postsWebhook = "webhook"
	opensPort    = "listen"
)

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

// covers reports whether a collector with these settings posts and serves all that is wanted.
func covers(has, wanted []string) bool {
	lacks := func(duty string) bool { return slices.Contains(wanted, duty) && !slices.Contains(has, duty) }
	return !lacks(postsWebhook) && !lacks(opensPort)
}

func anyCollector(*share.Link) bool { return true }

// best returns the link to a service that suits, or else to the oldest collector that does, or nil. It closes the others.
func best(found []share.Socket, suits func(*share.Link) bool) (chosen *share.Link) {
	for _, socket := range found {
		if l := socket.Link; l != nil && suits(l) && (chosen == nil || l.Precedes(chosen.Hello)) {
			chosen = l
		}
	}
	for _, socket := range found {
		if socket.Link != nil && socket.Link != chosen {
			socket.Link.Close()
		}
	}
	return chosen
}

// obstacle is why a socket that is there cannot be attached to, or nil.
func obstacle(found []share.Socket) error {
	for _, socket := range found {
		if socket.Err != nil {
			return socket.Err
		}
	}
	return nil
}
