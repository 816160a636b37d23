package e2e

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// Keys that are not letters, as a terminal sends them.
const (
	keyEnter = "\r"
	keyTab   = "\t"
	keyEsc   = "\x1b"
	keyCtrlC = "\x03"
	keyCtrlZ = "\x1a"
)

// terminal is a program on a pseudo-terminal that, like an old tmux, answers no query.
// Every byte that it was sent is in stdout.
type terminal struct {
	*process
	master, slave *os.File
	cooked        *term.State

	reading sync.Mutex // held while the terminal is stalled
	mu      sync.Mutex
	screen  *vt.Emulator
	shown   string // the screen as text, which is costly to make; "" after a change
}

func (u *user) terminal(cols, rows int, args ...string) *terminal {
	u.t.Helper()
	return onTerminal(u.t, cols, rows, u.command(args...))
}

// onTerminal starts a command from user.command, which may have been changed, on a new terminal.
func onTerminal(t *testing.T, cols, rows int, cmd *exec.Cmd) *terminal {
	t.Helper()
	master, slave, err := pty.Open()
	must(t, err)
	s := &terminal{master: master, slave: slave, screen: vt.NewEmulator(cols, rows)}
	t.Cleanup(s.hangUp)
	must(t, pty.Setsize(master, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)}))
	s.cooked, err = term.GetState(int(slave.Fd()))
	must(t, err)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr.Setctty = true
	s.process = launch(t, cmd)
	go io.Copy(io.Discard, s.screen) //nolint:errcheck // The emulator's replies are dropped.
	go s.read()
	return s
}

func (s *terminal) read() {
	buf := make([]byte, 32<<10)
	for {
		n, err := s.master.Read(buf)
		s.reading.Lock()
		s.mu.Lock()
		_, _ = s.screen.Write(buf[:n])
		s.shown = ""
		_, _ = s.stdout.Write(buf[:n])
		s.mu.Unlock()
		s.reading.Unlock()
		if err != nil {
			return
		}
	}
}

// text returns what the screen shows.
func (s *terminal) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shown == "" {
		s.shown = s.screen.String()
	}
	return s.shown
}

// shows reports whether the screen holds every text.
func (s *terminal) shows(texts ...string) bool {
	screen := s.text()
	for _, text := range texts {
		if !strings.Contains(screen, text) {
			return false
		}
	}
	return true
}

// waitText waits until the screen holds every text at once.
func (s *terminal) waitText(texts ...string) {
	s.t.Helper()
	s.waitScreen(strings.Join(texts, " and "), func() bool { return s.shows(texts...) })
}

// waitGone waits until the screen no longer holds the text.
func (s *terminal) waitGone(text string) {
	s.t.Helper()
	s.waitScreen("the end of "+text, func() bool { return !s.shows(text) })
}

func (s *terminal) waitScreen(what string, holds func() bool) {
	s.t.Helper()
	s.until(what, func() bool {
		// A program's last words may still be on their way when it has ended.
		for patience := 200; s.exited() && !holds() && patience > 0; patience-- {
			time.Sleep(25 * time.Millisecond)
		}
		return holds()
	}, s.text)
}

// press types each key by itself, with a pause after it as fingers leave:
// bytes that arrive together are a paste, or Alt with a key.
func (s *terminal) press(keys ...string) {
	s.t.Helper()
	for _, key := range keys {
		_, err := s.master.WriteString(key)
		must(s.t, err)
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *terminal) resize(cols, rows int) {
	s.t.Helper()
	s.mu.Lock()
	s.screen.Resize(cols, rows)
	s.shown = ""
	s.mu.Unlock()
	must(s.t, pty.Setsize(s.master, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)}))
}

// stall stops reading, as a frozen SSH link does, until the result is called or the test ends.
func (s *terminal) stall() (resume func()) {
	s.reading.Lock()
	resume = sync.OnceFunc(s.reading.Unlock)
	s.t.Cleanup(resume)
	return resume
}

// hangUp takes the terminal away, as a dropped SSH link does.
func (s *terminal) hangUp() {
	_ = s.master.Close()
	_, _ = s.slave.WriteString("\x00") // ends a read in progress, which would keep the master open
	_ = s.slave.Close()
}

// restored reports whether the terminal is as it was before the program ran.
func (s *terminal) restored() bool {
	now, err := term.GetState(int(s.master.Fd()))
	s.mu.Lock()
	defer s.mu.Unlock()
	return err == nil && *now == *s.cooked && !s.screen.IsAltScreen() && !s.screen.CursorHidden()
}

// quit presses q, and checks that the program ends well and restores the terminal.
func (s *terminal) quit() {
	s.t.Helper()
	s.press("q")
	s.wait().expect(0)
	s.waitScreen("the terminal to be restored", s.restored)
}
