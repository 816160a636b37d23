package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// user is someone with a home folder of their own, which is also the working folder.
type user struct {
	t    *testing.T
	home string
	env  []string
}

// newUser has no config, no history, a UTF-8 locale and a colour terminal. Only PATH is inherited.
func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, home: t.TempDir()}
	u.setenv("PATH="+os.Getenv("PATH"), "HOME="+u.home, "LANG=en_US.UTF-8", "TERM=xterm-256color", "TZ=UTC",
		"XDG_CONFIG_HOME="+u.path(".config"), "XDG_STATE_HOME="+u.path(".local/state"), "XDG_CACHE_HOME="+u.path(".cache"),
		"CACHETRIAGE_SOCKET_DIR="+u.path(".sockets")) // so that it sees no service of this machine
	return u
}

// setenv takes NAME=value pairs, for the programs started after it.
func (u *user) setenv(pairs ...string) { u.env = append(u.env, pairs...) }

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

// write makes a file under the home folder, and returns its path.
func (u *user) write(name, content string) string {
	u.t.Helper()
	path := u.path(name)
	must(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(u.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// configure writes the config file that is read by default.
func (u *user) configure(toml string) { u.write(".config/cachetriage/config.toml", toml) }

// command is the program in a session of its own, so it has no terminal unless it is given one.
func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = u.home, u.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// run runs the program to its end.
func (u *user) run(args ...string) result {
	u.t.Helper()
	return u.start(args...).wait()
}

func (u *user) start(args ...string) *process {
	u.t.Helper()
	return launch(u.t, u.command(args...))
}

// process is a running program. It is killed when the test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// launch starts cmd, and gathers the outputs that it has no other use for.
func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	cmd.WaitDelay = 10 * time.Second // for a child that outlives it and holds its output open
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // wait reports the exit code
		close(p.done)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		bedtest.Receive(t, "the killed program to close its outputs", p.done)
	})
	return p
}

func (p *process) signal(s syscall.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(s))
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) wait() result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(bedtest.Patience):
		p.t.Fatalf("%q did not end\nstdout: %s\nstderr: %s", p.cmd.Args[1:], tail(p.stdout.String()), p.stderr.String())
	}
	return result{t: p.t, code: p.cmd.ProcessState.ExitCode(), stdout: p.stdout.String(), stderr: p.stderr.String()}
}

// stop sends SIGTERM and waits.
func (p *process) stop() result {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	return p.wait()
}

// until polls a condition, and fails the test with what seen returns if the program ends first or it never holds.
func (p *process) until(what string, holds func() bool, seen func() string) {
	p.t.Helper()
	for deadline := time.Now().Add(bedtest.Patience); ; time.Sleep(25 * time.Millisecond) {
		ended := p.exited()
		if holds() {
			return
		}
		if ended || time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s (the program has ended: %t)\n%s\n%s", what, ended, seen(), p.stderr.String())
		}
	}
}

// waitOutput waits until stdout or stderr holds the text.
func (p *process) waitOutput(text string) {
	p.t.Helper()
	p.until(text, func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), text) },
		func() string { return tail(p.stdout.String()) })
}

// result is how a program ended. The code is -1 if a signal killed it.
type result struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

// expect checks the exit code, and that each text is in stdout or stderr.
func (r result) expect(code int, texts ...string) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("exit %d, want %d\nstdout: %s\nstderr: %s", r.code, code, tail(r.stdout), r.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.t.Errorf("the output lacks %q\nstdout: %s\nstderr: %s", text, tail(r.stdout), r.stderr)
		}
	}
	return r
}

// refused checks for exit 2 and one line on stderr that holds each text.
func (r result) refused(texts ...string) result {
	r.t.Helper()
	r.expect(2)
	if strings.Count(r.stderr, "\n") != 1 || !strings.HasPrefix(r.stderr, "cachetriage: ") {
		r.t.Errorf("stderr is not one line: %q", r.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.stderr, text) {
			r.t.Errorf("stderr lacks %q: %s", text, r.stderr)
		}
	}
	return r
}

// hides checks that no output holds any of the texts.
func (r result) hides(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout+r.stderr, text) {
			r.t.Errorf("the output shows %q\nstdout: %s\nstderr: %s", text, tail(r.stdout), r.stderr)
		}
	}
	return r
}

// output may be read while a program writes to it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

func tail(text string) string { return text[max(0, len(text)-6000):] }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
