package resp

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

const (
	// LinkTimeout is how long a connection may stay silent before it is replaced.
	LinkTimeout = 5 * time.Second
)

// Usage is our own part in a server's counters.
type Usage struct{ Commands, Bytes atomic.Uint64 }

// countingReader adds what it reads to the bytes of a Usage.
type countingReader struct {
	io.Reader
	*Usage
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.Bytes.Add(uint64(n))
	return n, err
}

// Link is one connection to a Redis node.
type Link struct {
	Reader
	net.Conn
	out     []byte
	usage   *Usage
	release func() bool
	// CountsAhead counts each command as it is queued, on a connection whose replies are in no order with the polls.
	CountsAhead bool
}

// Dial logs in to one node, and closes the link when ctx ends. The link counts its commands and bytes in usage.
func Dial(ctx context.Context, target *conn.Redis, addr string, usage *Usage) (*Link, error) {
	// Logging in is counted beforehand, since a poll on another connection may see it at once.
	if target.HasPassword() || target.User() != "default" {
		usage.Commands.Add(1)
	}
	if target.DB() != 0 {
		usage.Commands.Add(1)
	}
	c, err := target.Dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	l := &Link{Conn: c, usage: usage, release: context.AfterFunc(ctx, func() { _ = c.Close() })}
	l.Reader = NewReader(countingReader{c, usage})
	return l, nil
}

// Close may be called more than once, from any goroutine.
func (l *Link) Close() {
	l.release()
	_ = l.Conn.Close()
}

// Queue adds a command to the next send.
func (l *Link) Queue(args ...string) {
	l.out = appendCommand(l.out, args...)
	if l.CountsAhead {
		l.usage.Commands.Add(1)
	}
}

// Send writes the queued commands, and gives their replies a deadline.
func (l *Link) Send() {
	if l.Err == nil {
		l.Err = l.SetDeadline(time.Now().Add(LinkTimeout))
	}
	if l.Err == nil {
		_, l.Err = l.Write(l.out)
	}
	l.out = l.out[:0]
}

// Flush is Send for a link that another goroutine reads. A failure closes the link, which the reader then sees.
func (l *Link) Flush() {
	_ = l.SetWriteDeadline(time.Now().Add(LinkTimeout))
	if _, err := l.Write(l.out); err != nil {
		_ = l.Conn.Close()
	}
	l.out = l.out[:0]
}

// ReadLightly is for a link that is woken hundreds of times a second. Nothing may be waiting to be read.
// Call done after the last read.
func (l *Link) ReadLightly() (done func()) {
	s := lightSocket(l.Conn)
	if s == nil {
		return func() {}
	}
	l.batches = &batches{socket: s, now: time.Now, since: time.Now()}
	l.in.Reset(countingReader{l.batches, l.usage})
	return s.close
}

// AllowBatches lets a link that reads lightly take a steady flow in batches, until the next surge. It is for the goroutine that reads.
func (l *Link) AllowBatches(allowed bool) {
	if l.batches != nil {
		l.batches.allowed = allowed
	}
}

// BatchStamped has a link that reads lightly wait so long between reads, at most, for events that carry their own times. 0 ends that.
func (l *Link) BatchStamped(pause time.Duration) {
	if l.batches != nil {
		l.batches.pause = min(pause, batchSpan)
	}
}

// AwaitReply returns when the next reply has begun to arrive.
func (l *Link) AwaitReply() { _, _ = l.in.Peek(1) }

// Result reads the head of the next command's reply. A command that was refused is not counted by the server.
func (l *Link) Result(limit int64) Reply {
	head := l.nextUpTo(limit)
	if head.Kind != 0 && head.Kind != '-' && !l.CountsAhead {
		l.usage.Commands.Add(1)
	}
	return head
}

// Value reads the whole reply to the next command, of which only a plain value is of use.
func (l *Link) Value() Reply {
	head := l.Result(64)
	l.Skip(head.Items())
	return head
}

// Call sends one command, and returns its refusal or the connection's failure.
func (l *Link) Call(args ...string) error {
	l.Queue(args...)
	l.Send()
	if err := l.Value().Refusal(); err != nil {
		return err
	}
	return l.Err
}
