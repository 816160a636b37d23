package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// startTimeout is generous because the machine may be overloaded; a server that fails exits long before.
	startTimeout = 3 * time.Minute
	portAttempts = 5
	// maxTempDir leaves room for a socket's name under the limit of 104 bytes on its path.
	maxTempDir = 60
)

var (
	errPortTaken = errors.New("its port is taken")
	errStopped   = errors.New("the server was stopped for good")
)

// janitorScript remembers the last process group it was told of. Its input ends when this program
// does, even by SIGKILL; it then kills that group and removes the folder.
const janitorScript = `trap '' HUP INT TERM
while read -r line; do group=$line; done
if [ -n "$group" ]; then kill -9 "-$group"; sleep 1; fi
rm -rf "$1"`

// sandbox is a temporary folder and the one process at a time that runs in it.
type sandbox struct {
	dir     string
	janitor *exec.Cmd
	notes   io.WriteCloser // the janitor's input

	mu      sync.Mutex
	child   *child
	stopped bool
}

type child struct {
	pid  int
	done chan struct{}
	err  error // set before done is closed
}

func newSandbox(kind string) (*sandbox, error) {
	parent := os.TempDir()
	if len(parent) > maxTempDir {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "cachetriage-"+kind+"-")
	if err != nil {
		return nil, err
	}
	s := &sandbox{dir: dir, janitor: exec.Command("/bin/sh", "-c", janitorScript, "janitor", dir)}
	s.janitor.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.notes, err = s.janitor.StdinPipe()
	if err == nil {
		err = s.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

// spawn replaces the running process, if there is one, and its log.
func (s *sandbox) spawn(program string, args []string) (*child, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil, errStopped
	}
	s.child.kill()

	log, err := os.Create(s.path("log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	// Redis will not start in a locale that is not installed, as one passed on by SSH often is not.
	cmd.Env = append(os.Environ(), "TMPDIR="+s.dir, "LC_ALL=C")

	c := &child{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		tieToParent(cmd)
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		c.pid = cmd.Process.Pid
		fmt.Fprintln(s.notes, c.pid)
		started <- nil
		c.err = cmd.Wait()
		fmt.Fprintln(s.notes) // the number may now be given to another process
		close(c.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	s.child = c
	return c, nil
}

// run runs a program to its end.
func (s *sandbox) run(ctx context.Context, program string, args []string) error {
	c, err := s.spawn(program, args)
	if err != nil {
		return err
	}
	select {
	case <-c.done:
		if c.err != nil {
			return s.failure(program, c.err)
		}
		return nil
	case <-ctx.Done():
		c.kill()
		return ctx.Err()
	}
}

// serve starts a server and waits for its log to say ready. An open port would not do as
// the sign: it may be another program's, and the server may want a password or TLS.
func (s *sandbox) serve(ctx context.Context, program string, args []string, ready string) error {
	c, err := s.spawn(program, args)
	if err != nil {
		return err
	}
	err = waitFor(ctx, filepath.Base(program)+" to start", func() (bool, error) {
		if c.exited() {
			return false, s.failure(program, c.err)
		}
		return strings.Contains(strings.ToLower(s.Log()), ready), nil
	})
	if err != nil {
		c.kill()
	}
	return err
}

// failure explains an exit with the end of the log, on one line.
func (s *sandbox) failure(program string, exit error) error {
	log := s.Log()
	if strings.Contains(strings.ToLower(log), "address already in use") {
		return fmt.Errorf("%s: %w", program, errPortTaken)
	}
	if exit == nil {
		exit = errors.New("exit status 0")
	}
	lines := strings.Split(log, "\n")
	return fmt.Errorf("%s ended (%w): %s", program, exit, strings.Join(lines[max(0, len(lines)-6):], " | "))
}

// Log returns what the server has printed since it last started.
func (s *sandbox) Log() string {
	log, _ := os.ReadFile(s.path("log"))
	return string(bytes.TrimSpace(log))
}

// Dir returns the server's temporary folder.
func (s *sandbox) Dir() string { return s.dir }

// PID returns the id of the server's latest process.
func (s *sandbox) PID() int { return s.current().pid }

// Kill ends the server as a crash would, and waits until it is gone. Restart brings it back.
func (s *sandbox) Kill() { s.current().kill() }

// Freeze suspends the server: connections stay open and nothing is answered.
func (s *sandbox) Freeze() { s.current().signal(syscall.SIGSTOP) }

// Thaw resumes a frozen server.
func (s *sandbox) Thaw() { s.current().signal(syscall.SIGCONT) }

// Stop ends the server for good and removes its files. It may be called more than once.
func (s *sandbox) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return
	}
	s.stopped = true
	s.child.kill()
	_ = s.notes.Close()
	if s.janitor.Wait() != nil {
		_ = os.RemoveAll(s.dir)
	}
}

func (s *sandbox) current() *child {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.child
}

func (c *child) exited() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *child) signal(sig syscall.Signal) {
	if c != nil && !c.exited() {
		_ = syscall.Kill(-c.pid, sig)
	}
}

func (c *child) kill() {
	if c != nil {
		c.signal(syscall.SIGKILL)
		<-c.done
	}
}

// waitFor polls until done says so, fails, or startTimeout has passed.
func waitFor(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(pause):
		}
	}
}

// FreePort returns a loopback port that nothing listens on. It lies below the range that the system hands
// to outgoing connections, so that none of them takes it while its server is down.
func FreePort() (int, error) {
	const first, count = 12000, 20000
	var err error
	for range 100 {
		port := first + rand.IntN(count)
		var l net.Listener
		l, err = net.Listen("tcp", loopback(port))
		if err == nil {
			return port, l.Close()
		}
	}
	return 0, fmt.Errorf("no free loopback port: %w", err)
}

// onFreePort calls start with a free port, and again with another if some program got there first.
func onFreePort(start func(port int) error) error {
	for attempt := 1; ; attempt++ {
		port, err := FreePort()
		if err == nil {
			err = start(port)
		}
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return err
		}
	}
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
