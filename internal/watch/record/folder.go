package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// A history is a folder of recordings, each named for the time of its first frame, its writer, and how long
// the history had been written by then: 20260105T140000.000Z-4321-w86400.ctr.
const (
	framesSuffix = ".ctr"
	notesSuffix  = ".notes"
	stampLayout  = "20060102T150405.000Z"

	// maxNotes bounds the notes read at once; the oldest go.
	maxNotes = 4096
)

// ErrNoHistory means that nothing has been kept in a folder.
var ErrNoHistory = errors.New("holds no history")

func partName(dir string, at time.Time, watched time.Duration, suffix string) string {
	return filepath.Join(dir, fmt.Sprintf("%s-%d-w%d%s", at.UTC().Format(stampLayout), os.Getpid(), watched/time.Second, suffix))
}

// watchedIn reads a file's name. Those of earlier releases give 0, and so come before all others.
func watchedIn(name string) time.Duration {
	_, rest, _ := strings.Cut(name, "-w")
	var seconds uint32
	_, _ = fmt.Sscanf(rest, "%d", &seconds)
	return time.Duration(seconds) * time.Second
}

// inWrittenOrder sorts files as they were written, whatever the clock said.
func inWrittenOrder(parts []part) []part {
	return slices.SortedFunc(slices.Values(parts), func(a, b part) int { return cmp.Or(cmp.Compare(a.watched, b.watched), a.began.Compare(b.began)) })
}

// watchedSoFar is how long the history in dir has been written. It grows with each file, however short.
func watchedSoFar(dir string) time.Duration {
	frames, _, _ := listParts(dir)
	if len(frames) == 0 {
		return time.Second
	}
	newest := inWrittenOrder(frames)[len(frames)-1]
	return newest.watched + min(max(newest.last().Sub(newest.began), 0), partSpan) + time.Second
}

// listParts returns the history's own files, oldest first, and leaves any other alone.
func listParts(dir string) (frames, notes []part, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		stamp, _, _ := strings.Cut(entry.Name(), "-")
		began, unnamed := time.Parse(stampLayout, stamp)
		if unnamed != nil || !entry.Type().IsRegular() {
			continue
		}
		p := part{path: filepath.Join(dir, entry.Name()), began: began, ended: began.Add(partSpan + time.Second), watched: watchedIn(entry.Name())}
		switch filepath.Ext(p.path) {
		case framesSuffix:
			frames = append(frames, p)
		case notesSuffix:
			notes = append(notes, p)
		}
	}
	return frames, notes, err
}

// OpenHistory opens the history in dir as it stands: files begun later are not seen.
func OpenHistory(dir string) (*Archive, error) {
	frames, notes, err := listParts(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot open %s: %w", dir, cause(err))
	}
	if len(frames) == 0 {
		return nil, fmt.Errorf("%s %w", dir, ErrNoHistory)
	}
	a := &Archive{Info: Info{Interval: time.Second}, name: dir, parts: frames, notes: notes, mixed: true}
	for _, p := range slices.Backward(frames) {
		if p.read(func(r *reader) { a.Info = r.info }) == nil {
			break
		}
	}
	return a, nil
}

// Note adds events to the history in dir, whoever is writing it. It is for a command that cures without watching.
func Note(dir string, redact bool, events ...triage.Event) error {
	if len(events) == 0 {
		return nil
	}
	if err := makeFolder(dir); err != nil {
		return err
	}
	at, watched := events[0].At, watchedSoFar(dir)
	path := partName(dir, at, watched, notesSuffix)
	for n := 1; exists(path); n++ {
		path = partName(dir, at, watched, fmt.Sprintf("-%d%s", n, notesSuffix))
	}
	w, err := Create(path, Info{Redacted: redact})
	if err != nil {
		return err
	}
	err = w.Write(triage.Frame{Sample: triage.Sample{At: at}, Events: events})
	return errors.Join(err, w.Close())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func makeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot keep the history in %s: %w; pass --state-dir or --no-history", dir, cause(err))
	}
	return nil
}

// withNotes gives each note to the first frame that is not before it, or else to the last.
func (a *Archive) withNotes(frames iter.Seq2[triage.Frame, error], from, to time.Time) iter.Seq2[triage.Frame, error] {
	if len(a.notes) == 0 {
		return frames
	}
	return func(yield func(triage.Frame, error) bool) {
		notes := a.readNotes(from, to)
		var held triage.Frame
		holding := false
		for f, err := range frames {
			if err != nil {
				if !yield(f, err) {
					return
				}
				continue
			}
			if holding && !yield(held, nil) {
				return
			}
			for len(notes) > 0 && !notes[0].At.After(f.Sample.At) {
				f.Events, notes = append(f.Events, notes[0]), notes[1:]
			}
			held, holding = f, true
		}
		if holding {
			held.Events = append(held.Events, notes...)
			yield(held, nil)
		}
	}
}

func (a *Archive) readNotes(from, to time.Time) []triage.Event {
	var notes []triage.Event
	parts := a.notes[max(0, len(a.notes)-maxNotes):]
	for f := range a.frames(parts, from, to, reading{}) {
		notes = append(notes, f.Events...)
		notes = notes[max(0, len(notes)-maxNotes):]
	}
	slices.SortStableFunc(notes, func(a, b triage.Event) int { return a.At.Compare(b.At) })
	return notes
}
