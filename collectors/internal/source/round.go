// Package source is what every source has in common: the round that it is asked, the
// worker that owns its connection, its report, and the permits and budgets that it reads under.
package source

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Env is what every source of a poller has in common.
type Env struct {
	Ctx      context.Context // ends at Close
	Running  sync.WaitGroup
	Interval time.Duration
}

// Period is the time that one poll's budget is a share of. Whoever asks for
// several polls a second has chosen to pay for them.
func (s *Env) Period() time.Duration { return max(s.Interval, time.Second) }

// Round is one poll, as every node is asked it.
type Round struct {
	Seq          uint64
	At, Deadline time.Time
	Want         triage.Wanted
	waiting      atomic.Int32
	done         chan struct{}
}

// NewRound returns a round that no node has been asked yet.
func NewRound(seq uint64, at, deadline time.Time, want triage.Wanted) *Round {
	r := &Round{Seq: seq, At: at, Deadline: deadline, Want: want, done: make(chan struct{})}
	r.waiting.Store(1) // until every node has been asked
	return r
}

// Wait returns when every node that was asked has answered, or at the deadline. Call it after asking them all.
func (r *Round) Wait(ctx context.Context) {
	r.release()
	Await(ctx, r.done, r.Deadline)
}

// Await returns when done is closed, the deadline passes or ctx ends.
func Await(ctx context.Context, done <-chan struct{}, deadline time.Time) {
	select {
	case <-done:
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
}

func (r *Round) release() {
	if r.waiting.Add(-1) == 0 {
		close(r.done)
	}
}
