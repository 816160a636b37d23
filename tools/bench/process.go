package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// process is a program under measurement.
type process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer // read only once it has ended
	ended  chan struct{}

	written atomic.Int64  // bytes of output
	awaited string        // by default the program's name, which the screen's header has
	drawn   chan struct{} // closed when the output first holds it
	draw    sync.Once
}

// command gives a program a bare environment and a home of its own, so that no setting of the user's takes part.
func (s *site) command(ctx context.Context, program string, args ...string) (*process, error) {
	home, err := s.scratch()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.CommandContext(ctx, program, args...), ended: make(chan struct{}), drawn: make(chan struct{})}
	p.cmd.Env = []string{"HOME=" + home, "CACHETRIAGE_SOCKET_DIR=" + home, "TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8"}
	p.cmd.Stderr = &p.stderr
	return p, nil
}

// tool starts cachetriage on the site, on a terminal if one is given.
func (s *site) tool(ctx context.Context, terminal *pty.Winsize, args ...string) (*process, error) {
	return s.toolUntil(ctx, "", terminal, args...)
}

// toolUntil is tool, with the text that counts as drawn.
func (s *site) toolUntil(ctx context.Context, awaited string, terminal *pty.Winsize, args ...string) (*process, error) {
	p, err := s.command(ctx, s.binary, args...)
	if err != nil {
		return nil, err
	}
	p.awaited = awaited
	p.cmd.Env = append(p.cmd.Env, "CACHETRIAGE_REDIS="+s.cache.URL(), "CACHETRIAGE_MYSQL="+s.db.URL(s.watcher, database))
	return p, p.start(terminal)
}

func (p *process) start(terminal *pty.Winsize) error {
	if terminal == nil {
		p.cmd.Stdout = p
		if err := p.cmd.Start(); err != nil {
			return err
		}
	} else {
		screen, err := pty.StartWithSize(p.cmd, terminal)
		if err != nil {
			return err
		}
		go func() {
			defer screen.Close()
			_, _ = io.Copy(p, screen) // It ends with an error when the program does.
		}()
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	return nil
}

func (p *process) Write(output []byte) (int, error) {
	p.written.Add(int64(len(output)))
	if bytes.Contains(output, []byte(cmp.Or(p.awaited, "cachetriage"))) {
		p.draw.Do(func() { close(p.drawn) })
	}
	return len(output), nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	<-p.ended
}

// died returns why the program has ended, if it has: a dead program would measure as a cheap one.
func (p *process) died() error {
	select {
	case <-p.ended:
		return fmt.Errorf("%s ended (%s): %s", filepath.Base(p.cmd.Path), p.cmd.ProcessState, strings.TrimSpace(p.stderr.String()))
	default:
		return nil
	}
}

// cpuTime returns a process's user and system time, to the nanosecond, which /proc/PID/stat would round to 10 ms.
func cpuTime(pid int) (time.Duration, error) {
	const schedClock = 2 // as clock_getcpuclockid(3) builds the id
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedClock), &t)
	return time.Duration(t.Nano()), err
}

func threadTime(pid, thread int) (ran time.Duration, err error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/schedstat", pid, thread))
	if err == nil {
		_, err = fmt.Sscan(string(stat), &ran)
	}
	return ran, err
}
