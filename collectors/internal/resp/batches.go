package resp

import (
	"cmp"
	"io"
	"time"
)

// Waking for each of a few hundred events a second costs more than all the rest of watching. So a steady flow is
// read in batches. Events carry no time, but the flow is its own clock: an event's place in its batch tells when it came.

const (
	// batchSpan bounds the error in an event's time.
	batchSpan = 40 * time.Millisecond
	// leastWakes a second make batches the cheaper way, and give each enough events to tell the time by.
	leastWakes = 60
	// A batch of surge times the usual size may begin a stampede, whose events are then timed one by one.
	surge = 4
	// usualMemory is how many batches the usual size is taken over.
	usualMemory = 32
)

// socket is a connection that can be left to fill up without waking the program.
type socket interface {
	io.Reader
	// readAfter waits, and returns what has come, which may be nothing.
	readAfter(d time.Duration, p []byte) (int, error)
	setQuiet(bool) error
	close() // leaves the connection open
}

// batches reads a socket as each event comes, or in batches while that is allowed and the flow is steady.
type batches struct {
	socket  socket
	now     func() time.Time
	allowed bool
	quiet   bool
	// usual is the bytes of a batch, or 0 while each event is read as it comes. Under least, the flow has thinned.
	usual, least float64
	// pause is the span of each batch of events that carry their own times, or 0.
	pause  time.Duration
	behind bool // the latest read filled its buffer

	// The latest read, which holds what came between from and to.
	from, to time.Time
	size     int

	// The single reads of late.
	since        time.Time
	wakes, bytes int
}

func (b *batches) Read(p []byte) (int, error) {
	if b.pause > 0 {
		return b.readStamped(p)
	}
	if b.usual > 0 && (!b.allowed || b.usual < b.least) {
		b.usual = 0
		b.since = b.now()
		b.wakes = 0
		b.bytes = 0
	}
	if b.usual > 0 {
		// After an empty batch every request may be waiting for one rebuild, so the next event is timed exactly.
		if n, err := b.readBatch(p); n > 0 || err != nil {
			return n, err
		}
	}
	return b.readOne(p)
}

// readStamped need not judge the flow, since reading late changes no event's time.
func (b *batches) readStamped(p []byte) (int, error) {
	pause := b.pause
	if b.behind {
		pause = 0
	}
	refusal := b.setQuiet(true)
	n, err := b.socket.readAfter(pause, p)
	if n == 0 && err == nil {
		n, err = b.readOne(p)
	}
	b.behind = n == len(p)
	return n, cmp.Or(err, refusal)
}

func (b *batches) readBatch(p []byte) (int, error) {
	refusal := b.setQuiet(true)
	n, err := b.socket.readAfter(batchSpan, p)
	b.from = b.to
	b.to = b.now()
	b.size = n
	if n == len(p) || float64(n) > surge*b.usual {
		b.allowed = false // until the stream next says so
	} else {
		b.usual += (float64(n) - b.usual) / usualMemory
	}
	return n, cmp.Or(err, refusal)
}

func (b *batches) readOne(p []byte) (int, error) {
	if err := b.setQuiet(false); err != nil {
		return 0, err
	}
	n, err := b.socket.Read(p)
	b.to, b.size = b.now(), n
	b.from = b.to
	b.wakes++
	b.bytes += n
	if watched := b.to.Sub(b.since).Seconds(); b.usual == 0 && watched >= 1 {
		if float64(b.wakes) >= leastWakes*watched {
			b.usual = float64(b.bytes) * batchSpan.Seconds() / watched
		}
		b.least = b.usual / 2
		b.since = b.to
		b.wakes = 0
		b.bytes = 0
	}
	return n, err
}

func (b *batches) setQuiet(quiet bool) error {
	if b.quiet == quiet {
		return nil
	}
	b.quiet = quiet
	return b.socket.setQuiet(quiet)
}

// arrival estimates when the latest read had come, but for its last unread bytes. What a batch holds beyond
// the usual is put at its end, so that a burst does not eat into the silence before it.
func (b *batches) arrival(unread int) time.Time {
	if b.usual == 0 {
		return b.to
	}
	share := float64(max(0, b.size-unread)) / min(float64(b.size), b.usual)
	return b.from.Add(time.Duration(min(1, share) * float64(b.to.Sub(b.from))))
}
