package ui

import (
	"bytes"
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const generous = 30 * time.Second

// wantLeaving undoes every mode that the dashboard sets, and gives the title back.
const wantLeaving = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l\x1b]2;\a\x1b[23;0t"

// session is Run on a pseudo-terminal, which is read only on request.
type session struct {
	t         *testing.T
	keyboard  *os.File
	tty       *os.File
	cooked    *term.State
	snapshots chan triage.Snapshot
	cancel    func()
	done      chan error
	output    []byte
}

func start(t *testing.T) *session {
	t.Parallel()
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keyboard.Close(); tty.Close() })
	if err := pty.Setsize(keyboard, &pty.Winsize{Cols: 120, Rows: 36}); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	s := &session{t: t, keyboard: keyboard, tty: tty, snapshots: make(chan triage.Snapshot), cancel: cancel, done: make(chan error, 1)}
	s.cooked, _ = term.GetState(int(tty.Fd()))
	go func() {
		s.done <- Run(ctx, Options{Snapshots: s.snapshots, Theme: theme("dark"), Curer: &world{}, Input: tty, Output: tty})
	}()
	return s
}

func (s *session) press(keys string) {
	if _, err := s.keyboard.WriteString(keys); err != nil {
		s.t.Error(err)
	}
}

func (s *session) within(what string, do func()) {
	s.t.Helper()
	finished := make(chan struct{})
	go func() { do(); close(finished) }()
	select {
	case <-finished:
	case <-time.After(generous):
		s.t.Fatalf("still waiting for %s", what)
	}
}

func (s *session) await(want string) {
	s.t.Helper()
	s.within(want, func() {
		for buf := make([]byte, 4096); !bytes.Contains(s.output, []byte(want)); {
			n, err := s.keyboard.Read(buf)
			if s.output = append(s.output, buf[:n]...); err != nil {
				s.t.Errorf("no %q before %v", want, err)
				return
			}
		}
	})
}

func (s *session) ends() {
	s.t.Helper()
	s.within("the end", func() {
		if err := <-s.done; err != nil {
			s.t.Error(err)
		}
	})
}

func (s *session) restored() {
	s.t.Helper()
	if now, _ := term.GetState(int(s.tty.Fd())); !reflect.DeepEqual(now, s.cooked) {
		s.t.Error("the terminal is left raw")
	}
}

func TestEveryExitRestoresTheTerminal(t *testing.T) {
	for name, exit := range map[string]func(*session){
		"q":         func(s *session) { s.press("q") },
		"ctrl-c":    func(s *session) { s.press("\x03") },
		"cancelled": func(s *session) { s.cancel() },
		"no more":   func(s *session) { close(s.snapshots) },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.await("Waiting for the first poll") // before any sample
			exit(s)
			s.await(wantLeaving)
			s.ends()
			s.restored()
		})
	}
}

func TestKeptCodeIsPrintedOnExit(t *testing.T) {
	s := start(t)
	s.await("STARTING")
	s.press("c")
	s.await("print on exit")
	s.press("p")
	s.await("printed")
	s.press("\x03")
	s.await(wantLeaving + "// Load rebuilds a key once.\r\nfunc Load() {")
	s.ends()
}

func TestItEndsWhenTheLinkDrops(t *testing.T) {
	s := start(t)
	s.await("STARTING")
	s.keyboard.Close()
	s.ends()
}

func TestATerminalThatStopsReadingStallsNothing(t *testing.T) {
	s := start(t)
	s.await("STARTING")
	go func() { _, _ = s.tty.Write(make([]byte, 1<<20)) }() // more than any pseudo-terminal holds
	both := []*triage.Snapshot{snapshot(true, 60), snapshot(false, 60)}
	s.within("snapshots to be taken", func() {
		for i := range 100 {
			s.snapshots <- *both[i%2]
		}
	})
	s.cancel()
	s.ends()
	s.restored()
}

func TestWithoutATerminalItPointsToWatch(t *testing.T) {
	err := Run(t.Context(), Options{Input: strings.NewReader(""), Output: &bytes.Buffer{}})
	if !errors.Is(err, ErrNoTerminal) || !strings.Contains(err.Error(), "watch") {
		t.Errorf("got %v", err)
	}
}
