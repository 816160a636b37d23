package commandlog

import (
	"bytes"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

const (
	// seamless is the longest time between two leases that the server ran in one turn, so that no command came between them.
	seamless = int64(time.Millisecond)
	// clockStep is more than a line can be late. A greater change in the server's clock is taken as it is.
	clockStep = int64(10 * time.Second)
	// clockDrift is how far the two clocks may part from one lease to the next.
	clockDrift = int64(200 * time.Microsecond)
	// cureSpan is how long after one of cachetriage's scripts its connection is taken for a cure's.
	cureSpan = int64(5 * time.Second)

	ownKeys  = "cachetriage:"
	inScript = "lua"
	// Redis gives every client of a Unix socket the same address.
	overSocket = "unix:"
)

// Feed tallies the commands of one node. One stream at a time may write to it. Times in it are Unix nanoseconds by our clock.
type Feed struct {
	mu  sync.Mutex
	now func() time.Time

	// The time that was heard, by the lines' own stamps.
	offset    int64 // from the server's clock to ours
	listening bool
	opening   bool  // the next line is the first of a lease
	stamp     int64 // of the latest line
	at        int64 // the same by our clock
	since     int64 // no command has gone unheard or unrecorded since
	heard     int64 // in all

	caller  string // of the script that is running
	cure    string // the client that last ran a script of ours
	cureAt  int64
	ignored bool // the command that is being read is cachetriage's
	counted bool // it is in fresh.count

	fresh     freshCounts
	heardLate float64 // seconds, which fade as the counts do
	judgedTo  int64   // the reads that have had their FillWait by then have been judged
	patterns  keyname.Set
	keys      keyTable
	families  map[string]*familyCounts
	hot       []*record // as of the latest interval
	stampedes []*burst
	removals  removals
	capture   *capture

	longestLine int // bytes
}

// freshCounts are those of one interval.
type freshCounts struct {
	heard          int64
	count, skipped int
}

func newFeed() *Feed {
	return &Feed{now: time.Now, keys: newKeyTable(), families: map[string]*familyCounts{}}
}

// SetListening notes that a lease has begun or ended.
func (f *Feed) SetListening(on bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listening = on
	f.opening = f.opening || on
}

// HasHeard reports whether any line has come.
func (f *Feed) HasHeard() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stamp != 0
}

// TakeLongestLine returns the bytes of the longest line since it was last called.
func (f *Feed) TakeLongestLine() (size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	size, f.longestLine = f.longestLine, 0
	return size
}

// Reader turns one connection's lines into a feed's counts.
type Reader struct {
	feed   *Feed
	parser parser
	stamp  int64 // of the line before
}

// NewReader returns a reader for one connection.
func (f *Feed) NewReader() *Reader {
	return &Reader{feed: f, parser: parser{named: f.begin, keyed: f.count}}
}

// Line reads a line of MONITOR, and keeps no reference to its pieces. It returns the line's size, and the server's time since the line before.
func (r *Reader) Line(pieces iter.Seq[[]byte]) (size Size, after time.Duration) {
	f := r.feed
	for piece := range pieces {
		r.write(piece)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	size, ok := r.parser.end()
	f.longestLine = max(f.longestLine, size.Bytes)
	if !ok {
		f.fresh.skipped++
		f.capture.skip()
		f.since = f.at
	}
	after, r.stamp = time.Duration(f.stamp-r.stamp), f.stamp
	return size, after
}

// write holds the lock for one piece, and not while the next is awaited.
func (r *Reader) write(piece []byte) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	r.parser.write(piece)
}

// begin takes the head of a line.
func (f *Feed) begin(c *command) {
	f.tick(c.at)
	f.counted = false
	if string(c.client) != inScript {
		f.meet(c)
	}
	if c.action == flushes && !f.ignored {
		f.countOnce()
		f.keys.flushedAt = f.at
		f.removals.flush(f.at, f.clientOf(c), string(c.name))
	}
}

// tick moves the clock to a line's stamp. The line that came soonest after its stamp says how the two clocks differ.
func (f *Feed) tick(stamp int64) {
	if f.opening {
		f.offset += clockDrift
	}
	if late := f.now().UnixNano() - stamp; late < f.offset || late > f.offset+clockStep || f.stamp == 0 {
		f.offset = late
	}
	passed := stamp - f.stamp
	f.stamp = stamp
	f.at = stamp + f.offset
	if passed < 0 || passed > clockStep || f.opening && passed > seamless {
		f.since = f.at
		f.caller = ""
	} else {
		f.heard += passed
		f.fresh.heard += passed
		f.capture.hear(passed)
	}
	f.opening = false
}

// meet notes who sent a command. The commands inside a script are its caller's.
func (f *Feed) meet(c *command) {
	if c.action == runsScript && f.caller != string(c.client) {
		f.caller = string(c.client)
	}
	if c.ours {
		f.cure = f.caller
		f.cureAt = f.at
	}
	cure := f.cure == string(c.client) && f.at-f.cureAt < cureSpan
	f.ignored = cure && (c.action == runsScript || !strings.HasPrefix(f.cure, overSocket))
}

func (f *Feed) clientOf(c *command) string {
	if string(c.client) == inScript {
		return f.caller
	}
	return string(c.client)
}

func (f *Feed) countOnce() {
	if !f.counted {
		f.counted = true
		f.fresh.count++
		f.capture.countCommand()
	}
}

// count takes one key of a command.
func (f *Feed) count(c *command) {
	if f.ignored || bytes.HasPrefix(c.key, []byte(ownKeys)) {
		return
	}
	f.countOnce()
	f.capture.count(c)
	k := f.recordOf(c)
	family := f.familyOf(k)
	if c.action != reads {
		family[written]++
		k.written = true
	}
	switch c.action {
	case stores:
		f.store(k, c, family)
	case renews:
		f.renew(k, c, family)
	case reads:
		f.read(k, c, family)
	case deletes:
		f.remove(k, c, family)
	default:
		family[otherWrites[c.action]]++
		k.state = state{}
	}
}
