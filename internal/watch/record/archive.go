package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Archive reads a recording or a history, also while it is being written. It holds no file open between calls.
type Archive struct {
	Info // of its newest file

	name  string
	parts []part // oldest first
	notes []part // of a history: the events of those who were not writing it
	mixed bool   // a history, whose files may overlap
}

// part is one file.
type part struct {
	path  string
	data  []byte    // in place of the file
	began time.Time // zero if its name does not say
	ended time.Time // zero if unknown; no frame is much later
	// watched is how long a history had been written when the file began. No clock can put it out of order.
	watched time.Duration
}

// Open opens a recording, or the folder of a history.
func Open(path string) (*Archive, error) {
	stat, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot open %s: %w", path, cause(err))
	case stat.IsDir():
		return OpenHistory(path)
	case !stat.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe or a device; save the recording to a file first", path)
	}
	return openPart(part{path: path})
}

// FromBytes opens a recording that is held in memory.
func FromBytes(name string, data []byte) (*Archive, error) {
	return openPart(part{path: name, data: append([]byte{}, data...)})
}

// ReadFile returns every frame of a short recording, and fails if any is damaged.
func ReadFile(path string) ([]triage.Frame, error) {
	a, err := Open(path)
	if err != nil {
		return nil, err
	}
	var frames []triage.Frame
	for f, err := range a.Frames(time.Time{}, time.Time{}) {
		if err != nil {
			return frames, err
		}
		frames = append(frames, f)
	}
	return frames, nil
}

func openPart(p part) (*Archive, error) {
	a := &Archive{name: p.path, parts: []part{p}}
	if err := p.read(func(r *reader) { a.Info = r.info }); err != nil {
		return nil, err
	}
	return a, nil
}

func (p part) read(use func(*reader)) error {
	var src io.ReaderAt = bytes.NewReader(p.data)
	if p.data == nil {
		file, err := os.Open(p.path)
		if err != nil {
			return fmt.Errorf("cannot open %s: %w", p.path, cause(err))
		}
		defer file.Close()
		src = file
	}
	r, err := newReader(p.path, src)
	if err == nil {
		use(r)
	}
	return err
}

// String is the path that was opened.
func (a *Archive) String() string { return a.name }

// Frames yields the frames from one time to another, both included; a zero time sets no limit.
// An error stands for frames that could not be read, and those after it follow.
func (a *Archive) Frames(from, to time.Time) iter.Seq2[triage.Frame, error] {
	return a.withNotes(a.frames(a.parts, from, to, reading{}), from, to)
}

// Outlines is Frames with nothing of the detail but its patterns and sampled commands.
func (a *Archive) Outlines(from, to time.Time) iter.Seq2[triage.Frame, error] {
	return a.withNotes(a.frames(a.parts, from, to, reading{noDetail: true}), from, to)
}

// Eventful is Frames without most of the frames that have neither a finding nor an event. It is far quicker.
func (a *Archive) Eventful(from, to time.Time) iter.Seq2[triage.Frame, error] {
	return a.withNotes(a.frames(a.parts, from, to, reading{eventfulOnly: true}), from, to)
}

// Skim is Frames for the charts of a day, in a fraction of the time. Up to an hour before
// the end it yields only a frame every few seconds, besides every finding, event and spike.
func (a *Archive) Skim(from, to, end time.Time) iter.Seq2[triage.Frame, error] {
	return a.withNotes(a.frames(a.parts, from, to, reading{skimUntil: a.Latest(end).Add(-time.Hour)}), from, to)
}

// reading says what may be left out.
type reading struct {
	eventfulOnly bool
	noDetail     bool
	skimUntil    time.Time
}

func (a *Archive) frames(parts []part, from, to time.Time, how reading) iter.Seq2[triage.Frame, error] {
	return func(yield func(triage.Frame, error) bool) {
		u := unpacker{noDetail: how.noDetail, skimUntil: how.skimUntil}
		var latest time.Time
		more, past := true, false
		within := func(f triage.Frame, err error) bool {
			switch at := f.Sample.At; {
			case err != nil:
			case !to.IsZero() && at.After(to):
				past = true
				return false
			case at.Before(from), a.mixed && at.Before(latest):
				return true
			default:
				latest = at
			}
			more = yield(f, err)
			return more
		}
		for _, p := range parts {
			if !more || !to.IsZero() && p.began.After(to) {
				return
			}
			if !p.ended.IsZero() && p.ended.Before(from) {
				continue
			}
			past = false
			err := p.read(func(index *reader) {
				r := index.twin()
				for s := range index.stretches {
					early := !s.last.IsZero() && s.last.Add(time.Millisecond).Before(from)
					if early || how.eventfulOnly && !s.eventful {
						continue
					}
					if !u.frames(r, s, within) || past {
						return
					}
				}
			})
			// The writer of a history may have just made the file, or just removed it.
			if a.mixed && (errors.Is(err, errUnwritten) || errors.Is(err, fs.ErrNotExist)) {
				continue
			}
			if err != nil {
				more = yield(triage.Frame{}, err)
			}
		}
	}
}

// Span returns the times of the first and the last frame, or an error if no frame can be read.
func (a *Archive) Span() (from, to time.Time, err error) {
	for f, failed := range a.frames(a.parts, time.Time{}, time.Time{}, reading{}) {
		if failed == nil {
			from = f.Sample.At
			break
		}
		if err == nil {
			err = failed
		}
	}
	if from.IsZero() {
		if err == nil {
			err = fmt.Errorf("%s holds no frame yet; let cachetriage watch for a few seconds first", a.name)
		}
		return from, to, err
	}
	parts := a.credibleParts()
	for i := len(parts) - 1; i >= 0 && to.IsZero(); i-- {
		to = parts[i].last()
	}
	// Heads are true to the millisecond only.
	for f, failed := range a.frames(parts, to, time.Time{}, reading{}) {
		if failed == nil {
			to = f.Sample.At
		}
	}
	if to.Before(from) {
		to = from
	}
	return from, to, nil
}

// credibleParts leaves out the files of a clock that ran ahead and was put right, so that they do not pass for the history's end.
func (a *Archive) credibleParts() []part {
	newest, now := inWrittenOrder(a.parts)[len(a.parts)-1], time.Now()
	return slices.DeleteFunc(slices.Clone(a.parts), func(p part) bool { return p.began.After(now) && p.began.After(newest.began) })
}

// IsHistory tells a history from a recording.
func (a *Archive) IsHistory() bool { return a.mixed }

// Latest returns t, or, if t lies in a hole of the history, about the time of the last frame before it.
func (a *Archive) Latest(t time.Time) time.Time {
	for _, p := range slices.Backward(a.parts) {
		if p.began.After(t) {
			continue
		}
		if last := p.last(); !last.IsZero() {
			return t.Add(min(last.Sub(t), 0))
		}
	}
	return t
}

// last is the time of the file's latest frame, to the millisecond; zero if it has none.
func (p part) last() (last time.Time) {
	_ = p.read(func(r *reader) { // Frames reports a file that cannot be read
		for s := range r.stretches {
			if s.last.After(last) {
				last = s.last
			}
		}
	})
	return last
}
