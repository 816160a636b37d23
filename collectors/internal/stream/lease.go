package stream

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

// Redis keeps what a client has not read in the memory that the cache needs, and a watcher can be frozen
// at any moment. So a stream is sent as a lease: the commands that start it, one that blocks for a while, and
// those that end it, all at once. Redis then ends the stream whether or not we are still there.

const (
	// maxLease is the longest lease. Two are outstanding at most, so a stream outlives its reader by 4 s.
	maxLease = 2 * time.Second
	// minWindow keeps the renewals from costing more than the events. Only a lack of room makes a lease shorter.
	minWindow = 20 * time.Millisecond

	// Rules allow a lease in an ACL.
	Rules = "+wait"
)

// errNoBlocking is worded as a server's, so that it is explained as a command that the server lacks.
const errNoBlocking = conn.Reply("ERR unknown command: it returns at once")

// Command is a Redis command and its arguments.
type Command []string

// Switch turns one kind of events on and off. The zero value does nothing.
type Switch struct {
	On, Off    []Command
	Subscribes bool // the connection is a subscriber while it is on
}

// Lease makes the command that holds a connection for a time.
type Lease func(time.Duration) Command

func milliseconds(d time.Duration) string { return strconv.FormatInt(max(1, d.Milliseconds()), 10) }

// ByWait waits for more replicas than any primary has.
func ByWait(d time.Duration) Command { return Command{"WAIT", "999", milliseconds(d)} }

// ByRead waits for entries of a stream that nobody writes. A replica, which refuses WAIT, accepts this. Each one misses its key twice.
func ByRead(absentKey string, misses *atomic.Uint64) Lease {
	return func(d time.Duration) Command {
		misses.Add(2)
		return Command{"XREAD", "BLOCK", milliseconds(d), "STREAMS", absentKey, "$"}
	}
}

// Queue adds to the link's next send all that has the events on for d.
func (hold Lease) Queue(l *resp.Link, events Switch, d time.Duration) {
	for _, commands := range [][]Command{events.On, {hold(d)}, events.Off} {
		for _, command := range commands {
			l.Queue(command...)
		}
	}
}

// Try checks that the server runs the lease, and that it really blocks.
func (hold Lease) Try(l *resp.Link) error {
	began := time.Now()
	if err := l.Call("PING"); err != nil {
		return err
	}
	// Long enough that the link's own delay cannot pass for it.
	span := min(maxLease, minWindow+2*time.Since(began))
	began = time.Now()
	if err := l.Call(hold(span)...); err != nil {
		return err
	}
	if time.Since(began) < span*9/10 {
		return errNoBlocking
	}
	return nil
}
