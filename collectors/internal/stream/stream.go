// Package stream carries events from Redis on a lease, within a budget. It knows nothing of what they mean.
package stream

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
)

// maxLag is how late the end of a lease may be read. After that the events' times mean nothing.
const maxLag = 2 * time.Second

// A PING on either side of a lease tells the reader, in order with the events, when they flow.
const (
	markListening = "listening"
	markResting   = "resting"
	markEnded     = "ended"
)

// Why a stream ends, when its connection is sound.
var (
	ErrBehind       = errors.New("the stream fell behind")
	ErrOverdrawn    = errors.New("the stream has spent its budget")
	ErrLeaseRefused = errors.New("the server no longer accepts the lease")
)

// NoLease is a server's answer to the first lease that it was asked for.
type NoLease struct{ Refusal error }

func (e NoLease) Error() string { return e.Refusal.Error() }
func (e NoLease) Unwrap() error { return e.Refusal }

// Topic is what a stream carries.
type Topic interface {
	// Try checks that the server will send it, without leaving it on.
	Try(*resp.Link) error
	// Switches returns what is on while it listens, and what is on between two windows.
	Switches() (listen, rest Switch)
	// Hear reads one push of so many parts, and returns what it cost the server.
	Hear(r *resp.Reader, parts int64) time.Duration
	// SetListening may be called from any goroutine.
	SetListening(bool)
}

// LineTopic is a topic that comes as lines which begin with a time, as those of MONITOR do.
type LineTopic interface {
	// HearLine reads one line, and returns what it cost the server.
	HearLine(*resp.Reader) time.Duration
}

// Trial is what earlier connections found a server to allow, so that the next need not ask.
type Trial struct{ leases, refusesSubscriber atomic.Bool }

// Passed reports whether the topic and the lease were found to work.
func (t *Trial) Passed() bool { return t.leases.Load() }

// RefusesSubscriber reports whether the account may not put a stream under the CutOff.
func (t *Trial) RefusesSubscriber() bool { return t.refusesSubscriber.Load() }

// Stream is one RESP3 connection on which Redis sends events, one lease after another.
type Stream struct {
	Link      *resp.Link
	Topic     Topic
	Lease     Lease
	Allowance *Allowance
	Trial     *Trial
	// A lease is sent only when the end of the one before last has been read, so a reader that is stuck renews nothing.
	unended chan struct{}
	// lengths are those of the listening leases that have been sent, and not seen to begin.
	lengths chan time.Duration
	// expiry ends the listening of a short lease. It is nil during any other.
	expiry *time.Timer
	// heldUntil is the soonest that the leases sent so far can end.
	heldUntil time.Time
}

// Run listens until the connection fails or ctx ends, and says why it stopped. It closes the link.
func (s *Stream) Run(ctx context.Context) (err error) {
	defer s.Link.Close()
	if err := s.prepare(); err != nil {
		return err
	}
	s.unended, s.lengths = make(chan struct{}, 2), make(chan time.Duration, 2)
	doneReading := s.Link.ReadLightly()
	defer doneReading()

	ctx, stop := context.WithCancel(ctx)
	renewed := make(chan error, 1)
	go func() {
		defer s.Link.Close()
		if err := crash.Catch(func() { renewed <- s.renew(ctx) }); err != nil {
			renewed <- err
		}
	}()
	defer func() {
		stop()
		s.Link.Close()
		if failure := <-renewed; failure != nil {
			err = failure
		}
		if errors.Is(err, ErrLeaseRefused) {
			s.Trial.leases.Store(false) // the node's role or the user's grants have changed
		}
	}()
	return s.read()
}

// prepare finds out what the server allows, and leaves no events on.
func (s *Stream) prepare() error {
	if err := s.Link.Call("HELLO", "3"); err != nil {
		return err
	}
	if err := s.Topic.Try(s.Link); err != nil {
		return err
	}
	if !s.Trial.Passed() {
		if err := s.Lease.Try(s.Link); err != nil {
			return NoLease{err}
		}
		s.Trial.leases.Store(true)
	}
	events, _ := s.Topic.Switches()
	subscriber := events.Subscribes
	if !subscriber && !s.Trial.RefusesSubscriber() {
		refusal := BecomeSubscriber(s.Link)
		subscriber = refusal == nil
		s.Trial.refusesSubscriber.Store(conn.Classify(refusal) == conn.Forbidden)
	}
	s.Allowance.restart(subscriber)
	return s.Link.Err
}

// renew sends leases until ctx ends, or the server shows that it does not hold them.
func (s *Stream) renew(ctx context.Context) error {
	events, between := s.Topic.Switches()
	for s.awaitTurn(ctx) {
		if time.Until(s.heldUntil) > 2*maxLease {
			return ErrLeaseRefused
		}
		listen, rest := s.Allowance.next(time.Now())
		if listen > 0 {
			select {
			case s.lengths <- listen:
			default: // only a server that invents marks leaves it full
			}
			s.hold(events, markListening, listen)
		}
		if rest == 0 || listen > 0 && !s.awaitTurn(ctx) {
			continue
		}
		s.hold(between, markResting, rest)
	}
	return nil
}

func (s *Stream) awaitTurn(ctx context.Context) bool {
	select {
	case s.unended <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// hold sends one lease, between its marks.
func (s *Stream) hold(events Switch, mark string, d time.Duration) {
	events.On = append(slices.Clip(events.On), Command{"PING", mark})
	events.Off = append(slices.Clip(events.Off), Command{"PING", markEnded})
	now := time.Now()
	s.heldUntil = now.Add(max(0, s.heldUntil.Sub(now)) + d.Truncate(time.Millisecond))
	s.Lease.Queue(s.Link, events, d)
	s.Link.Flush()
}

// read waits for nothing but the connection, so Redis never has to buffer for it.
func (s *Stream) read() error {
	l := s.Link
	mark, since := markEnded, time.Now() // the latest mark, and when it was read
	defer s.setListening(false)
	lines, inLines := s.Topic.(LineTopic)
	for l.Err == nil {
		if inLines && l.NextIsStamped() {
			cost := lines.HearLine(&l.Reader)
			if !s.Allowance.charge(cost) {
				return ErrOverdrawn
			}
			continue
		}
		head := l.Next()
		switch {
		case head.Kind == '-' && mark != markEnded:
			return ErrLeaseRefused
		case head.Kind == '-':
			return head.Refusal()
		case head.Kind == '>':
			cost := s.Topic.Hear(&l.Reader, head.Items())
			if cost > 0 && !s.Allowance.charge(cost) {
				return ErrOverdrawn
			}
		case head.IsText():
			if mark == markListening {
				s.Allowance.leaseEnded(time.Since(since))
			}
			mark, since = string(head.Text), time.Now()
			s.pass(mark)
		default:
			l.Skip(head.Items())
		}
	}
	if errors.Is(l.Err, os.ErrDeadlineExceeded) {
		return ErrBehind
	}
	return l.Err
}

func (s *Stream) pass(mark string) {
	_ = s.Link.SetReadDeadline(time.Now().Add(maxLease + maxLag))
	s.setListening(mark == markListening)
	if _, stamped := s.Topic.(LineTopic); stamped {
		s.Link.BatchStamped(s.Allowance.tolerableDelay())
	} else {
		s.Link.AllowBatches(mark != markResting && s.Allowance.mayBatch())
	}
	if mark == markEnded {
		select {
		case <-s.unended:
		default:
		}
	}
}

// setListening counts a short lease for its own length. A quiet Redis ends it up to 100 ms late, and drops the change that wakes it.
func (s *Stream) setListening(on bool) {
	if s.expiry != nil {
		s.expiry.Stop()
		s.expiry = nil
	}
	s.Topic.SetListening(on)
	if !on {
		return
	}
	select {
	case length := <-s.lengths:
		if length < firstLease {
			s.expiry = time.AfterFunc(length, func() { _ = crash.Catch(func() { s.Topic.SetListening(false) }) })
		}
	default:
	}
}
