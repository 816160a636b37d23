package play

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// tap reads the ground truth off connections to MySQL, so that it rests
// neither on what the application says of itself nor on what the tool under test collects.
type tap struct {
	// reads counts SELECTs and executions of prepared statements, and running the statements of any kind that await their answer.
	reads, running atomic.Int64
	// waited adds up the nanoseconds until the answers of reads began, but for the watched ones.
	waited  atomic.Int64
	watched map[int]*watchedRead
	// starving breaks the connection just as a watched row arrives, as a timeout in the application would.
	starving atomic.Bool
}

// watchedRead is the statement that rebuilds one hot key.
type watchedRead struct {
	// The value that only it holds: as a word, as text and as a bound value.
	word        *regexp.Regexp
	text, bound []byte
	// slow tells a rebuild from the quick statements that follow it, which hold the same id.
	slow time.Duration

	mu   sync.Mutex
	seen rebuilds
}

// rebuilds sums up the slow runs of a watched read.
type rebuilds struct {
	ended, running, peak int
	// The earliest start, the earliest end and the latest end.
	first, refilled, last time.Time
}

func watchRead(value string, slow time.Duration) *watchedRead {
	w := &watchedRead{slow: slow, text: []byte(value), word: regexp.MustCompile(`\b` + value + `\b`), bound: []byte(value)}
	if n, err := strconv.ParseUint(value, 10, 64); err == nil {
		w.bound = binary.LittleEndian.AppendUint64(nil, n)
	}
	return w
}

func (t *tap) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	c, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &tappedConn{Conn: c, tap: t}, nil
}

func (t *tap) rebuilds(id int) rebuilds {
	w := t.watched[id]
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

// forget drops the rebuilds that have ended.
func (t *tap) forget() {
	for _, w := range t.watched {
		w.mu.Lock()
		w.seen = rebuilds{running: w.seen.running}
		w.mu.Unlock()
	}
}

// tappedConn relies on the drivers, which write a command in one piece and then read its answer.
// Behind a relay, one goroutine writes and another reads.
type tappedConn struct {
	net.Conn
	tap *tap
	// awaited is the statement whose answer has not begun.
	awaited atomic.Pointer[statement]
}

type statement struct {
	sent time.Time
	read bool
	// watched is nil for most.
	watched *watchedRead
}

// selecting matches the start of a SELECT, after the two bytes by which some clients say that it has no attributes.
var selecting = regexp.MustCompile(`^(?i)(\x00\x01)?\s*select`)

// classify returns the statement in a packet to the server, or nil if there is none.
func (t *tap) classify(packet []byte) *statement {
	const query, execute = 0x03, 0x17
	if len(packet) < 10 || packet[3] != 0 || packet[4] != query && packet[4] != execute { // Sequence number 0 begins a command.
		return nil
	}
	body, prepared := packet[5:], packet[4] == execute
	st := &statement{sent: time.Now(), read: prepared || selecting.Match(body)}
	for _, w := range t.watched {
		bound := prepared && bytes.Contains(body[4:], w.bound) // after the statement's number
		if bound || !prepared && st.read && bytes.Contains(body, w.text) && w.word.Match(body) {
			st.watched = w
		}
	}
	return st
}

func (c *tappedConn) Write(packet []byte) (int, error) {
	st := c.tap.classify(packet)
	if st == nil {
		return c.Conn.Write(packet)
	}
	c.tap.sent(st)
	c.awaited.Store(st)
	n, err := c.Conn.Write(packet)
	if err != nil {
		c.settle()
	}
	return n, err
}

var errStarved = errors.New("the rebuild timed out")

func (c *tappedConn) Read(buf []byte) (int, error) {
	n, err := c.Conn.Read(buf)
	if c.settle() && c.tap.starving.Load() {
		return 0, errStarved
	}
	return n, err
}

// settle ends the awaited statement, and reports whether there was a watched one.
func (c *tappedConn) settle() (watched bool) {
	st := c.awaited.Swap(nil)
	if st == nil {
		return false
	}
	c.tap.answered(st)
	return st.watched != nil
}

func (t *tap) sent(st *statement) {
	t.running.Add(1)
	if st.read {
		t.reads.Add(1)
	}
	if w := st.watched; w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.seen.running++
		w.seen.peak = max(w.seen.peak, w.seen.running)
	}
}

func (t *tap) answered(st *statement) {
	t.running.Add(-1)
	now, w := time.Now(), st.watched
	if w == nil {
		if st.read {
			t.waited.Add(int64(now.Sub(st.sent)))
		}
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.running--
	if now.Sub(st.sent) < w.slow {
		return
	}
	if w.seen.ended == 0 {
		w.seen.first, w.seen.refilled = st.sent, now
	}
	if st.sent.Before(w.seen.first) {
		w.seen.first = st.sent
	}
	w.seen.ended++
	w.seen.last = now
}

// link is the application's way to Redis. While it is cut, every command fails before it is sent,
// as behind an open circuit breaker, and other clients see a healthy server.
type link struct {
	keys *keyLog
	cut  atomic.Bool
	// timeouts counts the answers that the application gave up waiting for.
	timeouts atomic.Int64
}

var errCut = errors.New("the application has given up on Redis")

func (l *link) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if l.cut.Load() {
		return nil, errCut
	}
	c, err := l.keys.dial(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return linkedConn{c, l}, nil
}

type linkedConn struct {
	net.Conn
	link *link
}

func (c linkedConn) Write(p []byte) (int, error) {
	if c.link.cut.Load() {
		return 0, errCut
	}
	return c.Conn.Write(p)
}

func (c linkedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.link.timeouts.Add(1)
	}
	return n, err
}
