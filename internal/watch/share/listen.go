package share

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	// maxCollectors of one stack can have a socket in one folder.
	maxCollectors = 16
	// maxAddress is the longest path that every system takes as a socket's address.
	maxAddress = 103
)

// listener is a socket, and the lock that makes its name this process's own.
type listener struct {
	*net.UnixListener
	path string
	lock *flock.Flock
}

// access is who may attach.
type access struct {
	mode fs.FileMode
	gid  int // -1 for the owner alone
}

func accessFor(group string) (access, error) {
	if group == "" {
		return access{0o600, -1}, nil
	}
	number := group
	if g, err := user.LookupGroup(group); err == nil {
		number = g.Gid
	}
	gid, err := strconv.Atoi(number)
	if err != nil || gid < 0 {
		return access{}, fmt.Errorf("--socket-group: /etc/group has no group %q; make it, or give its number", group)
	}
	return access{0o660, gid}, nil
}

func (a access) grant(path string) error {
	if err := os.Lchown(path, -1, a.gid); err != nil {
		return fmt.Errorf("%w; the user %s must be in the group of --socket-group", err, nameOf(os.Geteuid(), ""))
	}
	return os.Chmod(path, a.mode)
}

// listen takes the first name that no live collector has. A dashboard leaves the plain name to the service.
func listen(dir string, hello Hello, a access) (*listener, error) {
	stem := filepath.Join(dir, hello.Stack.stem())
	if !hello.Service {
		stem += "-dashboard"
	}
	failure := errors.New("too many collectors watch these servers")
	for n := 1; n <= maxCollectors; n++ {
		name := stem
		if n > 1 {
			name += "-" + strconv.Itoa(n)
		}
		l := &listener{path: name + socketSuffix, lock: flock.New(name+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW))}
		locked, err := l.lock.TryLock()
		if err != nil {
			failure = err
		}
		if !locked {
			continue
		}
		if err := l.open(a); err != nil {
			l.close()
			return nil, err
		}
		for _, standIn := range hello.Stack.StandIns() {
			a.leave(turnPath(dir, standIn))
		}
		return l, nil
	}
	return nil, failure
}

func (l *listener) open(a access) error {
	_ = os.Remove(l.path) // left by a collector that was killed
	// On Linux the file takes this mode, so it is never open to all for a moment.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.Fchmod(int(fd), 0o600) })
	}}
	opened, err := atAddress(l.path, func(address string) (net.Listener, error) {
		return config.Listen(context.Background(), "unix", address)
	})
	if err != nil {
		return err
	}
	l.UnixListener = opened.(*net.UnixListener)
	l.SetUnlinkOnClose(false)
	return a.grant(l.path)
}

// leave makes the file by which dashboards take turns. If it is another user's, it serves as it is.
func (a access) leave(turn string) {
	if file, err := os.OpenFile(turn, os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600); err == nil {
		_, _, _ = file.Chown(-1, a.gid), file.Chmod(a.mode&0o640), file.Close()
	}
}

func (l *listener) close() {
	if l.UnixListener != nil {
		_ = os.Remove(l.path)
		_ = l.Close()
	}
	_ = l.lock.Close()
}

// atAddress reaches a path that is too long for an address through its open folder, as Linux allows.
func atAddress[T any](path string, use func(address string) (T, error)) (result T, err error) {
	if len(path) <= maxAddress {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	short := fmt.Sprintf("/proc/self/fd/%d", dir.Fd())
	if _, err := os.Stat(short); err != nil {
		return result, fmt.Errorf("%s is too long for a socket; give a shorter --socket-dir", path)
	}
	return use(filepath.Join(short, filepath.Base(path)))
}
