package monitor

import (
	"sync/atomic"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Queue delivers every frame to one consumer, or drops the oldest when it falls behind.
type Queue struct {
	frames  chan *triage.Frame // pointers, so that an empty queue takes no room
	dropped atomic.Int64
}

// NewQueue returns a queue that holds size frames at most.
func NewQueue(size int) *Queue { return &Queue{frames: make(chan *triage.Frame, max(size, 1))} }

// Offer adds a frame, which nobody may change afterwards. There must be one sender at a time.
func (q *Queue) Offer(f *triage.Frame) { q.dropped.Add(offer(q.frames, f)) }

// Close is for the sender, after its last frame.
func (q *Queue) Close() { close(q.frames) }

// Frames is closed by Close, as when its monitor's Run returns; what it holds then can still be read.
func (q *Queue) Frames() <-chan *triage.Frame { return q.frames }

// Dropped counts the frames lost so far.
func (q *Queue) Dropped() int64 { return q.dropped.Load() }

// offer makes room by dropping the oldest, and returns how many that was. There must be one sender at a time.
func offer[T any](c chan T, v T) (dropped int64) {
	for {
		select {
		case c <- v:
			return dropped
		default:
		}
		select {
		case <-c:
			dropped++
		default:
		}
	}
}
