package record

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The files written first go once the history is past either bound. Only time that was
// watched counts towards keepFor: by the calendar, one wrong clock would make every file old.
const (
	keepFor  = 7 * 24 * time.Hour
	keepSize = 256 << 20
	// keepInAll is divided between the stacks of one process.
	keepInAll = 2 << 30

	partSpan = time.Hour
	partSize = 8 << 20

	// stalled is how long, beyond a few intervals, the history may lie untouched before another process steps in.
	stalled = 15 * time.Second
)

// History writes the default history. Of several processes on the same servers,
// the one that holds the lock writes the frames. The others add only what their
// operator did, and take over when it ends or while it is suspended.
//
// It is for one goroutine, which may have to wait for the disk.
type History struct {
	dir      string
	info     Info
	lock     *flock.Flock
	thinner  thinner
	sieve    *Sieve
	maxSize  int64
	maxSpan  time.Duration
	file     *Writer
	began    time.Time // of file
	last     time.Time // of the latest frame
	looked   time.Time // when it last asked who is writing
	writing  bool
	ownPaths []string // the last two files it made
}

// KeepHistory makes the folder, which only its owner can read.
func KeepHistory(dir string, info Info) (*History, error) {
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot keep the history in %s: %w; pass --state-dir or --no-history", dir, cause(err))
	}
	return &History{dir: dir, info: info, lock: lock, sieve: &Sieve{}, maxSize: keepSize, maxSpan: keepFor}, nil
}

// KnowCaches is Writer.KnowCaches for the history.
func (h *History) KnowCaches(configured func(key string) bool) { h.sieve.Configured = configured }

// ShareDisk shrinks a history that is one of so many in its process.
func (h *History) ShareDisk(stacks int) { h.maxSize = min(keepSize, keepInAll/int64(max(stacks, 1))) }

// Write adds a frame. After an error the history is still sound, and later frames are tried as usual.
func (h *History) Write(f triage.Frame) error {
	if !h.inCharge(f.Sample.At) {
		return errors.Join(h.finish(), Note(h.dir, h.info.Redacted, byOperator(f.Events)...))
	}
	h.sieve.learn(f) // so that the frames held back keep the key which a finding goes on to name
	return h.store(h.thinner.add(f))
}

// Close writes what is left, and lets another process take over.
func (h *History) Close() error { return errors.Join(h.finish(), h.lock.Close()) }

func byOperator(events []triage.Event) []triage.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e triage.Event) bool {
		return !slices.Contains([]triage.EventKind{triage.Marked, triage.Acknowledged, triage.Dismissed, triage.Restored, triage.Cured, triage.Proved}, e.Kind)
	})
}

func (h *History) patience() time.Duration { return stalled + 3*h.info.Interval }

func (h *History) inCharge(now time.Time) bool {
	if locked, _ := h.lock.TryLock(); locked {
		return true
	}
	if h.looked.IsZero() {
		h.looked = now // the holder may have only just started too
	}
	if now.Sub(h.looked).Abs() >= stalled/3 {
		h.looked, h.writing = now, !h.othersWrite(now)
	}
	return h.writing
}

func (h *History) othersWrite(now time.Time) bool {
	parts, _, _ := listParts(h.dir)
	return slices.ContainsFunc(inWrittenOrder(parts)[max(0, len(parts)-4):], func(p part) bool {
		stat, err := os.Stat(p.path)
		return err == nil && !slices.Contains(h.ownPaths, p.path) && now.Sub(stat.ModTime()).Abs() < h.patience()
	})
}

func (h *History) store(frames []triage.Frame) error {
	var failed error
	for _, f := range frames {
		err := h.turn(f.Sample.At)
		if h.file != nil {
			err = errors.Join(err, h.file.Write(f))
		}
		h.last = f.Sample.At
		if err != nil {
			failed = err
		}
	}
	return failed
}

// turn begins a new file if it is time. A pause or a step back of the clock ends one, so that each is in order and unbroken.
func (h *History) turn(at time.Time) error {
	gap := at.Sub(h.last)
	if h.file != nil && gap >= 0 && gap < h.patience() && at.Sub(h.began) < partSpan && h.file.size < h.maxPart() {
		// Someone short of space may remove the folder; look now and then.
		if at.Truncate(stalled).Equal(h.last.Truncate(stalled)) || exists(h.file.path) {
			return nil
		}
	}
	closing := h.closeFile()
	watched := watchedSoFar(h.dir)
	h.prune(watched)
	if err := makeFolder(h.dir); err != nil {
		return err
	}
	path := partName(h.dir, at, watched, framesSuffix)
	file, err := create(path, h.info, h.sieve)
	if err != nil {
		return err
	}
	h.file, h.began = file, at
	h.ownPaths = append(h.ownPaths[max(0, len(h.ownPaths)-1):], path)
	return closing
}

func (h *History) finish() error { return errors.Join(h.store(h.thinner.drain()), h.closeFile()) }

func (h *History) closeFile() error {
	if h.file == nil {
		return nil
	}
	file := h.file
	h.file = nil
	return file.Close()
}

func (h *History) maxPart() int64 { return min(partSize, h.maxSize/2) }

// prune makes room for one more file. What it cannot remove, it tries again with the next.
func (h *History) prune(watched time.Duration) {
	frames, notes, _ := listParts(h.dir)
	total := h.maxPart()
	for _, p := range slices.Backward(inWrittenOrder(append(frames, notes...))) {
		if stat, err := os.Stat(p.path); err == nil {
			total += stat.Size()
		}
		if total > h.maxSize || watched-p.watched > h.maxSpan+partSpan {
			_ = os.Remove(p.path)
		}
	}
}
