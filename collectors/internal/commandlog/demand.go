package commandlog

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// leastStampede is how many must read a key, and then store it.
	leastStampede = 5
	// pause ends a burst of writes, and must have been heard before one. It is longer than the rest between two slices.
	pause = int64(3 * time.Second)
	// stampedeNotice is how long a stampede is listed after its last write.
	stampedeNotice = int64(10 * time.Second)
	maxReaders     = 32
	maxWriters     = 64
	// A connection that read a key many times waited for a rebuild only if it was then silent for so many of its usual gaps.
	telling = 4
)

// demand is the reads of a key that a write may answer.
type demand struct {
	readAt     int64
	unanswered int // reads that no write has been counted as the fill of

	// Since the latest write.
	asks, earlierAsks int // in two stretches of FillWait
	asksSince         int64
	missedAt          int64 // the first read that is known to have missed
	readers           []reader

	storedAt    int64
	heardAtLast int64 // how long the feed had listened for by then
	burst       *burst
}

// reader is one connection's reads of a key.
type reader struct {
	client      uint64
	first, last int64
	reads       int
}

func (d *demand) ask(at int64, client uint64, missed bool) {
	if at-d.readAt > fillWait {
		d.unanswered = 0
		d.forgetReads()
	}
	if missed && d.missedAt == 0 {
		d.forgetReads()
		d.missedAt = at
	}
	if at-d.asksSince > fillWait {
		d.earlierAsks = d.asks
		d.asks = 0
		d.asksSince = at
	}
	d.readAt = at
	d.unanswered++
	d.asks++

	r := reader{client: client, first: at}
	if i := d.readerAt(client); i >= 0 {
		r = d.readers[i]
		d.readers = slices.Delete(d.readers, i, i+1)
	} else if len(d.readers) == maxReaders {
		d.readers = slices.Delete(d.readers, 0, 1)
	}
	r.last = at
	r.reads++
	d.readers = append(d.readers, r)
}

func (d *demand) readerAt(client uint64) int {
	return slices.IndexFunc(d.readers, func(r reader) bool { return r.client == client })
}

func (d *demand) forgetReads() {
	d.asks = 0
	d.earlierAsks = 0
	d.missedAt = 0
	d.readers = nil
}

// answer notes a write.
func (d *demand) answer(at, heard int64) {
	d.forgetReads()
	d.storedAt = at
	d.heardAtLast = heard
}

// missedBy is the time of the read that a client's write fills, or 0 if that is not plain. All has been heard since then.
func (d *demand) missedBy(writer uint64, at, since int64) int64 {
	if i := d.readerAt(writer); d.missedAt == 0 && i >= 0 {
		// A pool's connection, or one that all requests share, goes on reading while the value is rebuilt.
		r := d.readers[i]
		waited := (at-r.last)*int64(r.reads-1) >= telling*(r.last-r.first)
		if waited && r.last >= since && at-r.last <= fillWait {
			return r.last
		}
	}
	switch {
	case d.missedAt >= since && d.missedAt != 0:
		return d.missedAt
	case d.asks+d.earlierAsks == 1 && at-since >= fillWait:
		return d.readAt
	}
	return 0
}

// burst is the writes of a key that many had asked for.
type burst struct {
	key                string
	field              uint64
	reads, writes      int
	writers            []uint64
	began, first, last int64
	whole              bool // all the reads before it were heard
}

// joinBurst counts a write, and reports whether it is one of many that rebuild the key together.
func (f *Feed) joinBurst(d *demand, key string, c *command, gone bool) bool {
	writer := f.clientID(c)
	if b := d.burst; b == nil || gone || f.at-b.last > pause || c.field != b.field {
		d.burst = nil
		// In slices, a key that is written all the time would seem to be written in bursts.
		if asks := d.asks + d.earlierAsks; asks >= leastStampede && (gone || f.heard-d.heardAtLast >= pause) {
			d.burst = &burst{key: key, field: c.field, reads: asks, began: d.missedBy(writer, f.at, f.since), first: f.at}
			d.burst.whole = f.at-f.since >= fillWait || d.missedAt >= f.since
		}
	}
	b := d.burst
	if b == nil {
		return false
	}
	b.last = f.at
	b.writes++
	if len(b.writers) < maxWriters && !slices.Contains(b.writers, writer) {
		b.writers = append(b.writers, writer)
	}
	if b.writes == leastStampede && len(f.stampedes) < maxWriters {
		f.stampedes = append(f.stampedes, b)
	}
	return b.writes > 1 && !b.endless()
}

// endless reports whether the writes have outlasted those who asked before the first, so that they are the key's usual life.
func (b *burst) endless() bool {
	if b.whole {
		return b.writes > b.reads
	}
	return b.last-b.first > fillWait
}

func (f *Feed) takeStampedes(now int64) (list []triage.Stampede) {
	f.stampedes = slices.DeleteFunc(f.stampedes, func(b *burst) bool { return b.endless() || now-b.last > stampedeNotice })
	for _, b := range f.stampedes {
		list = append(list, triage.Stampede{
			Key: b.key, Reads: b.reads, Writes: b.writes, Writers: len(b.writers),
			Began: timeOf(b.began), Filled: timeOf(b.first), Last: timeOf(b.last),
		})
	}
	return list
}

func timeOf(unixNano int64) time.Time {
	if unixNano == 0 {
		return time.Time{}
	}
	return time.Unix(0, unixNano)
}
