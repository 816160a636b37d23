package redis

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// lagPause rests a stream that fell behind, or that found the server full.
	lagPause = 10 * time.Second
	// windowNotice keeps the gap from coming and going with each poll.
	windowNotice = 10 * time.Second
)

// listener keeps one kind of stream open on a node, for as long as that is safe. It belongs to the node's worker.
type listener struct {
	*source.Gate
	need      stream.Room // the least in which it is safe
	allowance stream.Allowance
	trial     stream.Trial
	ifCramped triage.Msg // the remedy for short leases
	attempt   *attempt   // nil while no stream is open or opening
}

// attempt is one connection, from dialling to its end. It runs in a goroutine, so that no poll waits for it.
type attempt struct {
	stop    context.CancelFunc
	outcome chan error
}

func (l *listener) close() {
	if l.attempt != nil {
		l.attempt.stop()
		l.attempt = nil
	}
}

// running reports whether the server has been found to send the stream.
func (l *listener) running() bool { return !l.Denied() && l.trial.Passed() }

// spending is the share of a core that the stream takes.
func (l *listener) spending() float64 {
	if l.attempt == nil {
		return 0
	}
	return l.allowance.Standing().Spending
}

// maintain sets the terms of the stream, closes it if it may not run, and reports whether one should be opened.
func (n *node) maintain(l *listener, t stream.Terms, now time.Time) (open bool) {
	l.allowance.SetTerms(t, time.Now())
	n.follow(l)
	l.ifCramped = keepFree(2*stream.CutOff, n.watchers)
	if t.Room >= stream.CutOff && l.trial.RefusesSubscriber() {
		l.ifCramped = n.grant(stream.SubscriberRules)
	}
	why, cramped := n.headroom.Load().refusal(l.need)
	switch {
	case cramped:
	case !n.quota.allowsStreams():
		why = n.quota.gap(l.Evidence)
	default:
		return l.attempt == nil && l.Allowed(now) && l.allowance.Standing().Solvent && n.streams.Allowed()
	}
	why.Evidence, why.Partial = l.Evidence, false
	l.close()
	l.Deny(why, 0)
	return false
}

// follow takes note of what has become of the attempt since the last poll.
func (n *node) follow(l *listener) {
	a := l.attempt
	if a == nil {
		return
	}
	var outcome error
	select {
	case outcome = <-a.outcome:
		l.close()
	default:
		l.Grant()
	}
	if outcome != nil {
		n.explainEnd(l, outcome)
	}
}

func (n *node) explainEnd(l *listener, err error) {
	failed := triage.Gap{Evidence: l.Evidence, Why: triage.M("gap.failed", source.Reason(n.target.Explain(n.addr, err)))}
	_, isReply := errors.AsType[conn.Reply](err)
	_, noLease := errors.AsType[stream.NoLease](err)
	switch class := conn.Classify(err); {
	case errors.Is(err, stream.ErrOverdrawn), errors.Is(err, stream.ErrLeaseRefused), errors.Is(err, stream.ErrSuspended), class == conn.Closed:
	case errors.Is(err, errNoMissEvents):
		l.Deny(missEventsOff(), retryMisses)
	case errors.Is(err, stream.ErrBehind):
		l.Deny(triage.Gap{Evidence: l.Evidence, Why: triage.M("gap.tracking-behind")}, lagPause)
	case noLease && isReply && willRepeat(err):
		l.Deny(n.leaseRefused(l.Evidence, err), source.RetryForbidden)
	case isReply && willRepeat(err):
		l.Deny(n.refused(l.Evidence, cmp.Or(nameOfRefused(err), l.Name), l.Grants, err), source.RetryForbidden)
	case class == conn.Full, class == conn.Timeout:
		l.Deny(failed, lagPause)
	default:
		l.Deny(failed, 2*n.Interval)
	}
}

func (n *node) leaseRefused(evidence triage.Evidence, refusal error) triage.Gap {
	command, rules := "WAIT", stream.Rules
	if n.node.Replica {
		command, rules = "XREAD", "+xread"
	}
	gap := n.refused(evidence, command, rules, refusal)
	gap.Why = triage.M("gap.stream-needs-lease", triage.Sub(gap.Why))
	return gap
}

// open starts an attempt to listen to the topic.
func (n *node) open(l *listener, j job, t stream.Topic) {
	ctx, stop := context.WithCancel(n.life)
	a := &attempt{stop: stop, outcome: make(chan error, 1)}
	s := &stream.Stream{Topic: t, Lease: stream.ByWait, Allowance: &l.allowance, Trial: &l.trial}
	if n.node.Replica {
		s.Lease = stream.ByRead(j.place.absentKey(), &n.streamMisses)
	}
	l.attempt = a
	n.Running.Go(func() {
		n.Guard(func() {
			err := n.listen(ctx, s)
			if crashed, ok := errors.AsType[*crash.Error](err); ok {
				n.Crashed(crashed)
			}
			a.outcome <- err
		})
	})
}

func (n *node) listen(ctx context.Context, s *stream.Stream) (err error) {
	s.Link, err = n.streams.Dial(ctx, n.target, n.addr, &n.streamUsage)
	if err != nil {
		return err
	}
	defer n.streams.Close(s.Link)
	return s.Run(ctx)
}

// gap says what the stream leaves unheard.
func (l *listener) gap(watchers float64) triage.Gap {
	switch standing := l.allowance.Standing(); {
	case l.Denied():
		return l.Gap
	case time.Since(standing.WindowAt) >= windowNotice:
		return triage.Gap{}
	case standing.Cramped:
		return triage.Gap{Partial: true, Why: triage.M("gap.tracking-windowed-memory"), Remedy: l.ifCramped}
	case watchers > 1:
		return triage.Gap{Partial: true, Why: triage.M("gap.tracking-shared", triage.Count(watchers))}
	}
	return triage.Gap{Partial: true, Why: triage.M("gap.tracking-windowed")}
}
