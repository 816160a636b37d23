package ui

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

const (
	// Save the title, take the alternate screen, hide the cursor, stop wrapping, bracket pastes; and the reverse.
	enterScreen = "\x1b[22;0t\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
	leaveScreen = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l\x1b]2;\a\x1b[23;0t"

	stallTimeout = time.Second // how long to wait for a terminal that has stopped reading
	maxSide      = 1000        // cells; a terminal that claims more is used in part
	maxSequences = 256 << 10   // bytes of bells, titles and copied code that wait for such a terminal; more are dropped
)

// terminal writes from its own goroutine and keeps only the newest frame, so a frozen link stalls nothing.
type terminal struct {
	in, out *os.File
	theme   *themes.Theme
	cooked  *term.State
	gone    func()
	wake    chan struct{}

	mu sync.Mutex
	pending
	writing time.Time // when the write in progress began
}

// pending is what waits to be written.
type pending struct {
	next      *grid.Grid
	sequences string
	whole     bool          // what is on the screen is unknown, so the next frame is written whole
	flushed   chan struct{} // closed once all the above is written
}

// openTerminal enters raw mode and the alternate screen. It calls gone if the terminal hangs up.
func openTerminal(input io.Reader, output io.Writer, theme *themes.Theme, gone func()) (*terminal, error) {
	in, _ := input.(*os.File)
	out, _ := output.(*os.File)
	if in == nil || out == nil || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return nil, ErrNoTerminal
	}
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, fmt.Errorf("cannot take over the terminal: %w; `cachetriage watch` needs none", err)
	}
	t := &terminal{in: in, out: out, theme: theme, cooked: cooked, gone: gone, wake: make(chan struct{}, 1), pending: pending{sequences: enterScreen}}
	go t.write()
	return t, nil
}

// Size falls back to 80x24, since a serial line or a fresh container may never tell.
func (t *terminal) Size() (w, h int) {
	w, h, err := term.GetSize(int(t.out.Fd()))
	if err != nil || w == 0 || h == 0 {
		return 80, 24
	}
	return min(w, maxSide), min(h, maxSide)
}

func (t *terminal) change(edit func()) {
	t.mu.Lock()
	edit()
	t.mu.Unlock()
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// Show draws g next, in place of any frame that still waits.
func (t *terminal) Show(g *grid.Grid) { t.change(func() { t.next = g }) }

// Repaint has the next frame written whole.
func (t *terminal) Repaint() { t.change(func() { t.whole = true }) }

// Send writes an escape sequence, such as a bell or a title, before the next frame.
func (t *terminal) Send(sequence string) {
	t.change(func() {
		if len(t.sequences)+len(sequence) <= maxSequences {
			t.sequences += sequence
		}
	})
}

// isGNUScreen reports whether the terminal may be GNU screen, which prints a long escape sequence as text. Only TERM comes through SSH.
func isGNUScreen(getenv func(string) string) bool {
	return getenv("STY") != "" || strings.HasPrefix(getenv("TERM"), "screen") && getenv("TMUX") == ""
}

// Behind reports whether the terminal has stopped reading.
func (t *terminal) Behind() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.writing.IsZero() && time.Since(t.writing) > stallTimeout
}

func (t *terminal) write() {
	var shown *grid.Grid
	var buf []byte
	for range t.wake {
		t.mu.Lock()
		next, flushed := t.next, t.flushed
		buf = append(buf[:0], t.sequences...)
		if t.whole {
			shown = nil
		}
		t.pending = pending{}
		t.writing = time.Now()
		t.mu.Unlock()

		if next != nil {
			buf, shown = grid.Paint(buf, shown, next, t.theme), next
		}
		if len(buf) > 0 {
			if _, err := t.out.Write(buf); err != nil {
				t.gone()
			}
		}
		t.mu.Lock()
		t.writing = time.Time{}
		t.mu.Unlock()
		if flushed != nil {
			close(flushed)
		}
	}
}

// leave gives the terminal back, and then prints parting.
func (t *terminal) leave(parting string) {
	_ = term.Restore(int(t.in.Fd()), t.cooked) // fails only if the terminal is gone
	flushed := make(chan struct{})
	t.change(func() { t.next, t.flushed, t.sequences = nil, flushed, t.sequences+leaveScreen+parting })
	select {
	case <-flushed:
	case <-time.After(stallTimeout):
	}
}

// Close gives the terminal back for good, and then prints parting.
func (t *terminal) Close(parting string) {
	t.leave(parting)
	close(t.wake)
}

// Suspend stops the whole job, as Ctrl-Z does outside raw mode.
func (t *terminal) Suspend() {
	t.leave("")
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(stallTimeout): // with no shell to resume it, the job is not stopped at all
	}
	if _, err := term.MakeRaw(int(t.in.Fd())); err != nil {
		t.gone()
	}
	t.change(func() { t.sequences, t.whole = t.sequences+enterScreen, true })
}

// Input is the keyboard, for Bubble Tea.
func (t *terminal) Input() io.Reader { return hangUp{t.in, t.in.Fd(), t.gone} }

// hangUp ends the dashboard when its input ends, which Bubble Tea would pass over in silence.
type hangUp struct {
	*os.File
	fd   uintptr
	gone func()
}

// Fd does not ask the file, since Bubble Tea's reader may outlive it.
func (h hangUp) Fd() uintptr { return h.fd }

func (h hangUp) Read(p []byte) (int, error) {
	n, err := h.File.Read(p)
	if err != nil {
		h.gone()
	}
	return n, err
}
