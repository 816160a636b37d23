package main

import (
	"cmp"
	"errors"
	"image/color"
	"io"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// The colours of text that asks for none.
var plainInk, plainGround color.Color = color.Gray{Y: 0xd8}, color.Gray{Y: 0x14}

// cell is one place on the screen. A wide character is followed by a cell of no width.
type cell struct {
	letter
	ink, ground color.Color
}

// terminal runs a program, and keeps the screen that it draws.
type terminal struct {
	cmd *exec.Cmd
	pty *os.File

	mu     sync.Mutex
	screen *vt.Emulator
	// unended is the start of a title whose end has not come yet.
	unended []byte
}

func startOnTerminal(cmd *exec.Cmd, cols, rows int) (*terminal, error) {
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	if err != nil {
		return nil, err
	}
	t := &terminal{cmd: cmd, pty: file, screen: vt.NewEmulator(cols, rows)}
	go io.Copy(io.Discard, t.screen) //nolint:errcheck // The emulator's replies are dropped.
	go io.Copy(t, file)              //nolint:errcheck // It ends with an error when the program does.
	return t, nil
}

// title matches the sequence that sets the window's title, or the part of it with which some output ends.
// The emulator takes a byte of some Chinese characters for the title's end, and would print the rest.
var title = regexp.MustCompile(`\x1b\][^\a]*\a|(\x1b(?:\][^\a]*)?)$`)

// Write takes the program's output.
func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := append(t.unended, output...)
	t.unended = nil
	if found := title.FindAllSubmatch(all, -1); found != nil {
		t.unended = found[len(found)-1][1]
	}
	_, err := t.screen.Write(title.ReplaceAll(all, nil))
	return len(output), err
}

func (t *terminal) press(key string) error {
	_, err := t.pty.WriteString(key)
	return err
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

func (t *terminal) cells() [][]cell {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := make([][]cell, t.screen.Height())
	for y := range rows {
		for x := range t.screen.Width() {
			c := t.screen.CellAt(x, y)
			ink, ground := cmp.Or(c.Style.Fg, plainInk), cmp.Or(c.Style.Bg, plainGround)
			if c.Style.Attrs&uv.AttrReverse != 0 {
				ink, ground = ground, ink
			}
			rows[y] = append(rows[y], cell{letter{c.Content, c.Width, c.Style.Attrs&uv.AttrBold != 0}, ink, ground})
		}
	}
	return rows
}

// stopTimeout is how long the program has to remove its servers, before it is killed.
const stopTimeout = 30 * time.Second

// stop ends the program. It sends SIGTERM, since a program started under nohup ignores SIGHUP.
func (t *terminal) stop() error {
	kill := time.AfterFunc(stopTimeout, func() { _ = t.cmd.Process.Kill() })
	defer kill.Stop()
	return errors.Join(t.cmd.Process.Signal(syscall.SIGTERM), t.cmd.Wait(), t.pty.Close())
}
