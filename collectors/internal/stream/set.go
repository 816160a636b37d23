package stream

import (
	"context"
	"errors"
	"sync"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

// ErrSuspended refuses a stream while the process is about to stop.
var ErrSuspended = errors.New("watching is suspended")

// Dial opens a connection that is closed when watching is suspended.
func (s *Set) Dial(ctx context.Context, target *conn.Redis, addr string, usage *resp.Usage) (*resp.Link, error) {
	l, err := resp.Dial(ctx, target, addr, usage)
	if err != nil {
		return nil, err
	}
	l.CountsAhead = true
	added := s.add(l)
	if !added {
		l.Close()
		return nil, ErrSuspended
	}
	return l, nil
}

// Set are the connections on which Redis sends unasked. They are closed before the process is stopped.
type Set struct {
	mu        sync.Mutex
	suspended bool
	open      map[*resp.Link]struct{}
}

// add reports whether the stream may run.
func (s *Set) add(l *resp.Link) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[*resp.Link]struct{}{}
	}
	if !s.suspended {
		s.open[l] = struct{}{}
	}
	return !s.suspended
}

// Close ends one stream.
func (s *Set) Close(l *resp.Link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, l)
	l.Close()
}

// Allowed reports whether a stream may be opened.
func (s *Set) Allowed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.suspended
}

// Suspend closes every stream, and refuses new ones.
func (s *Set) Suspend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspended = true
	for l := range s.open {
		l.Close()
	}
	clear(s.open)
}

// Resume allows streams again.
func (s *Set) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspended = false
}
