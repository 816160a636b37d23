package session

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"iter"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

// WriteJSON prints the selection as the lines of watch --json, all at once.
func (s Selection) WriteJSON(ctx context.Context, w io.Writer, redact bool) error {
	// Open ends take in what lies beyond a step of the clock, and damage after the last sound frame.
	if s.Typed.From == "" {
		s.From = time.Time{}
	}
	if s.Typed.To == "" {
		s.To = time.Time{}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	lines := export.NewJSONLines(out, s.Name, redact || s.Redacted)
	var damage error
	printed := false
	for f, err := range readAhead(s.Outlines(s.From, s.To)) {
		if err != nil {
			damage = cmp.Or(damage, err)
			continue
		}
		if err := cmp.Or(ctx.Err(), lines.Write(f)); err != nil {
			return err
		}
		printed = true
	}
	if !printed {
		return cmp.Or(damage, ErrEmptyPeriod)
	}
	return cmp.Or(out.Flush(), DamageError(damage))
}

// readAhead decodes on a goroutine of its own, since that is half the work of printing.
func readAhead(frames iter.Seq2[triage.Frame, error]) iter.Seq2[triage.Frame, error] {
	type read struct {
		frame triage.Frame
		err   error
	}
	return func(yield func(triage.Frame, error) bool) {
		ahead, done := make(chan read, 8), make(chan struct{})
		defer close(done)
		go func() {
			defer close(ahead)
			for frame, err := range frames {
				select {
				case ahead <- read{frame, err}:
				case <-done:
					return
				}
			}
		}()
		for r := range ahead {
			if !yield(r.frame, r.err) {
				return
			}
		}
	}
}
