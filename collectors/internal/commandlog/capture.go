package commandlog

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxCaptureBytes bounds the keys that one node's capture counts. Further keys are skipped.
	maxCaptureBytes = 1 << 20
	maxCaptured     = 64
)

// capture counts one node's commands on each key for a moment. A nil capture counts nothing.
type capture struct {
	keys              map[string]*triage.CapturedKey
	bytes             int
	heard             time.Duration
	commands, skipped int
}

func newCapture() *capture { return &capture{keys: map[string]*triage.CapturedKey{}} }

func (c *capture) hear(nanoseconds int64) {
	if c != nil {
		c.heard += time.Duration(nanoseconds)
	}
}

func (c *capture) countCommand() {
	if c != nil {
		c.commands++
	}
}

func (c *capture) skip() {
	if c != nil {
		c.skipped++
	}
}

func (c *capture) count(heard *command) {
	const overhead = 96 // of an entry
	if c == nil {
		return
	}
	k := c.keys[string(heard.key)]
	if k == nil {
		if c.bytes >= maxCaptureBytes {
			c.skipped++
			return
		}
		k = &triage.CapturedKey{Key: string(heard.key)}
		c.keys[k.Key] = k
		c.bytes += len(k.Key) + overhead
	}
	if heard.action == reads {
		k.Reads++
	} else {
		k.Writes++
	}
}

// BeginCapture has every feed count each key from now on. It reports false if a capture is running already.
func (l *Log) BeginCapture() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.capturing {
		return false
	}
	l.capturing = true
	for _, f := range l.feeds {
		f.swapCapture(newCapture())
	}
	return true
}

// Capturing reports whether a capture has begun, and not ended.
func (l *Log) Capturing() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.capturing
}

// EndCapture returns the busiest keys, without their expiries. Its Span is the longest that any node was heard.
func (l *Log) EndCapture() (all triage.Capture) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.capturing = false
	for _, f := range l.feeds {
		c := f.swapCapture(nil)
		all.Span = max(all.Span, c.heard)
		all.Commands += c.commands
		all.Skipped += c.skipped
		for _, k := range c.keys {
			all.Keys = append(all.Keys, *k)
		}
	}
	all.Keys = lists.MergeBy(all.Keys, func(k *triage.CapturedKey) string { return k.Key }, func(into, k *triage.CapturedKey) {
		into.Reads += k.Reads
		into.Writes += k.Writes
	})
	slices.SortFunc(all.Keys, func(a, b triage.CapturedKey) int {
		return cmp.Or(cmp.Compare(b.Reads+b.Writes, a.Reads+a.Writes), cmp.Compare(a.Key, b.Key))
	})
	all.Keys = lists.First(all.Keys, maxCaptured)
	return all
}

func (f *Feed) swapCapture(next *capture) (last *capture) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last, f.capture = f.capture, next
	return last
}
