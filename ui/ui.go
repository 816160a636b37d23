// Package ui is the dashboard. It draws snapshots and never touches a server.
//
// This package is the Bubble Tea model, its table of keys, the wall that holds a model for each stack, and the terminal. Beneath it, in internal:
//
//   - dialog: what lies over the view and takes every key
//   - views: the views, drawn from plain data
//   - pane: the frame around them, and the pages, tables and charts that they share
//   - grid: cells, lines and tables
package ui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
)

// Options says what the dashboard shows and what its keys may do.
type Options struct {
	Name string // of the stack, on a wall
	// Snapshots should hold only the newest. Closing it ends the dashboard; on a wall, closing them all does.
	Snapshots <-chan triage.Snapshot
	Printer   text.Printer
	Theme     themes.Theme // from themes.Choose

	// Each of these may be nil, and its keys are then absent.
	Controls triage.Controls
	Curer    triage.Curer
	Player   triage.Player
	Stage    triage.Stage

	// Suspend, if set, is called before Ctrl-Z stops the process, and its result once the process runs again.
	Suspend func() (resume func())

	// Input and Output must both be terminals.
	Input  io.Reader
	Output io.Writer
}

// ErrNoTerminal is Run's answer when its input or output is not a terminal.
var ErrNoTerminal = errors.New("the dashboard needs a terminal; `cachetriage watch` needs none (over SSH, use ssh -t)")

// Run shows the dashboard of one stack, or a wall of several on the first one's terminal, until the operator quits, ctx ends or the
// terminal goes away, none of which is an error. It restores the terminal, waiting a second at most for one that has stopped reading.
func Run(ctx context.Context, stacks ...Options) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	o := stacks[0]
	t, err := openTerminal(o.Input, o.Output, &o.Theme, cancel)
	if err != nil {
		return err
	}
	var root screen = newModel(ctx, o, t)
	if len(stacks) > 1 {
		root = newWall(ctx, stacks, t)
	}
	defer func() { t.Close(root.keptCode()) }() // also on a panic, so that its trace can be read

	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(resized)
	root.fit(t)

	program := tea.NewProgram(root, tea.WithInput(t.Input()),
		tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	go func() {
		// Given the context, Bubble Tea would close its reader without waiting for it.
		defer program.Quit()
		root.feed(ctx, program)
	}()
	go followSize(ctx, program, resized, t)
	if _, err := program.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the dashboard stopped: %w", err)
	}
	return nil
}

// screen is one stack's dashboard, or the wall.
type screen interface {
	tea.Model
	fit(*terminal)
	// feed passes on the snapshots and the time, until they or the context end.
	feed(context.Context, *tea.Program)
	keptCode() string
}

func followSize(ctx context.Context, program *tea.Program, resized <-chan os.Signal, t *terminal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-resized:
			w, h := t.Size()
			program.Send(tea.WindowSizeMsg{Width: w, Height: h})
		}
	}
}

func (m *model) fit(t *terminal) {
	m.noClipboard = isGNUScreen(os.Getenv)
	m.width, m.height = t.Size()
}

// feed lets the snapshots keep the clock moving; a tick stands in when they are late.
func (m *model) feed(ctx context.Context, program *tea.Program) {
	late := time.NewTimer(time.Second)
	defer late.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case s, open := <-m.Snapshots:
			if !open {
				return
			}
			program.Send(&s)
			late.Reset(1250 * time.Millisecond)
		case <-late.C:
			program.Send(tick{})
			late.Reset(time.Second)
		}
	}
}
