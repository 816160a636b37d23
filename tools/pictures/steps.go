package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// glance is the time from one look at the screen to the next, and so from one frame of a film to the next.
const glance = 500 * time.Millisecond

// take is a scene that is being played.
type take struct {
	terminal *terminal
	printer  text.Printer
	painter  *painter
	folder   string
	film     *film // nil until startFilm
}

type step func(context.Context, *take) error

func (s scene) play(ctx context.Context, binary, folder string, fonts *fonts) error {
	ctx, cancel := context.WithTimeout(ctx, longestScene)
	defer cancel()
	cmd := exec.Command(binary, "demo", string(s.fault), "--lang", string(s.lang), "--theme", "dark")
	cmd.Env = append(os.Environ(), "TERM=xterm-256color", "LC_ALL=C.UTF-8", "NO_COLOR=", "CI=")
	terminal, err := startOnTerminal(cmd, s.cols, s.rows)
	if err != nil {
		return err
	}
	t := &take{terminal: terminal, printer: text.Printer{Lang: s.lang}, painter: newPainter(fonts), folder: folder}
	return errors.Join(t.follow(ctx, s.steps...), terminal.stop())
}

func (t *take) follow(ctx context.Context, steps ...step) error {
	for _, do := range steps {
		if err := do(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (t *take) picture() *image.Paletted { return t.painter.paint(t.terminal.cells()) }

// until looks at the screen, and films it, until done says so.
func (t *take) until(ctx context.Context, what string, done func() bool) error {
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for %s, with this on the screen:\n%s", what, t.terminal.text())
		case <-time.After(glance):
		}
		finished := done() // first, so that the frame shows what it saw
		if t.film != nil {
			t.film.add(t.picture())
		}
		if finished {
			return nil
		}
	}
}

func (t *take) await(ctx context.Context, words string) error {
	return t.until(ctx, words, func() bool { return strings.Contains(t.terminal.text(), words) })
}

func awaitWords(words string) step {
	return func(ctx context.Context, t *take) error { return t.await(ctx, words) }
}

func awaitFinding(kind triage.Kind) step {
	return func(ctx context.Context, t *take) error {
		return t.await(ctx, "▌ "+strings.ToUpper(text.Word(t.printer, kind)))
	}
}

func awaitHealthy(ctx context.Context, t *take) error {
	return t.await(ctx, t.printer.T("screen.healthy"))
}

func watch(d time.Duration) step {
	return func(ctx context.Context, t *take) error {
		began := time.Now()
		return t.until(ctx, "time to pass", func() bool { return time.Since(began) >= d })
	}
}

func press(key string) step {
	return func(ctx context.Context, t *take) error {
		return errors.Join(t.terminal.press(key), watch(glance)(ctx, t))
	}
}

func openPlan(key string) step {
	return func(ctx context.Context, t *take) error {
		return errors.Join(t.terminal.press(key), t.await(ctx, "[y]"))
	}
}

// apply confirms the plan that is open, and waits for the proof that it worked.
func apply(cure triage.Action) step {
	return func(ctx context.Context, t *take) error {
		return errors.Join(t.terminal.press("y"), t.await(ctx, "✓ "+string(cure)+"  "))
	}
}

func still(file string) step {
	return func(_ context.Context, t *take) error {
		var data bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&data, t.picture()); err != nil {
			return err
		}
		return t.save(file, data.Bytes())
	}
}

func startFilm(_ context.Context, t *take) error {
	t.film = &film{}
	return nil
}

// linger holds the film's latest frame, for time to read it.
func linger(d time.Duration) step {
	return func(_ context.Context, t *take) error {
		t.film.hold(d)
		return nil
	}
}

func saveFilm(file string) step {
	return func(_ context.Context, t *take) error {
		data, err := t.film.encode()
		if err != nil {
			return err
		}
		return t.save(file, data)
	}
}

func (t *take) save(file string, data []byte) error {
	return os.WriteFile(filepath.Join(t.folder, file), data, 0o644)
}
