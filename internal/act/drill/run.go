package drill

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/page"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// slice is the length of one window of background.
const slice = 100 * time.Millisecond

// Step is what one level of concurrency did.
type Step struct {
	Concurrency     int
	Requests, Wrong int
	Took, P99       time.Duration
	Connected       float64  // the peak of Threads_connected
	Reads           Estimate // the DB reads that the step caused
	Units           int      // what those are divided by: requests, deletions or expired keys
	// Together is, of an avalanche, the largest share of the refilled keys that will expire together again.
	Together triage.Value
	Cut      bool // it was stopped early

	calls  Estimate      // to Redis
	counts rebuildCounts // breakdown: its rebuilds, by each method
	count  count         // the one that is believed
}

// PerUnit is the DB reads for each request, deleted key or expired key.
func (s Step) PerUnit() Estimate { return s.Reads.per(s.Units) }

// run is the state of a drill under way.
type run struct {
	*Drill
	api      page.Client
	guard    *guard
	abort    context.CancelCauseFunc
	expected []int
	quiet    background
	counters *rebuildCounters // nil but in a breakdown drill

	rebuildCost float64  // DB reads for one lone miss
	firstVisits Estimate // penetration: DB reads for each new id
	touched     bool     // a key may have been removed
	result      Result
}

// Run carries out the plan, and calls afterStep, unless it is nil, while no load is on.
// An error means that the drill did not begin; whatever happens later is in the result.
func (d *Drill) Run(ctx context.Context, afterStep func(Step)) (Result, error) {
	r := &run{Drill: d, expected: d.opts.Status, rebuildCost: 1, result: Result{Kind: d.opts.Kind}}
	r.api = newAPI(d.env.Config.Headers, d.opts.requestTimeout())
	defer r.api.Transport.CloseIdleConnections()

	// The time spent reading the plan counts as watching, but the other traffic must be measured afresh.
	r.guard = newGuard(triage.Frame{}, 0, time.Now())
	if err := r.measureQuiet(ctx, max(d.opts.Calm-time.Since(d.began), min(d.opts.Calm, d.opts.Step)), &r.quiet); err != nil {
		return r.result, err
	}
	calm, err := d.awaitCalm(ctx)
	if err != nil {
		return r.result, err
	}
	r.result.Connected = r.guard.takePeak()
	r.result.MaxConnected = calm.Sample.Totals()[triage.MaxConnected]
	r.guard = newGuard(calm, d.opts.MaxRunning, time.Now())

	err = r.underGuard(ctx, afterStep)
	switch {
	case ctx.Err() != nil:
		r.result.Stopped, r.result.Interrupted = triage.M("drill.stop.interrupted"), true
	case err != nil:
		r.result.Stopped = reason(err)
	}
	r.result.Background = r.quiet.rate(reads)
	r.judge()
	if r.touched {
		r.putBack(context.WithoutCancel(ctx))
	}
	return r.result, nil
}

func reason(err error) triage.Msg {
	if refusal, ok := errors.AsType[triage.Refusal](err); ok {
		return refusal.Why
	}
	return triage.M("drill.stop.error", triage.ErrorText(err))
}

// underGuard sends the load, and returns why it stopped early, if it did.
func (r *run) underGuard(ctx context.Context, report func(Step)) error {
	limit := r.opts.timeLimit()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, triage.Refuse("drill.stop.time", triage.Duration(limit)))
	defer cancel()
	ctx, r.abort = context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { r.keepWatch(ctx) })
	defer watcher.Wait()
	defer r.abort(nil)

	err := r.runSteps(ctx, report)
	if cause := context.Cause(ctx); err != nil && cause != nil {
		return cause
	}
	return err
}

func (r *run) runSteps(ctx context.Context, report func(Step)) error {
	begin, step := r.beginPenetration, r.penetrationStep
	switch r.opts.Kind {
	case triage.Breakdown:
		if err := r.showHotKey(ctx); err != nil {
			return err
		}
		begin, step = r.beginBreakdown, r.breakdownStep
		r.counters = r.startCounters(ctx)
		defer r.counters.close()
	case triage.Avalanche:
		begin, step = r.beginAvalanche, r.avalancheStep
	default:
	}
	if err := begin(ctx); err != nil {
		return err
	}
	for i, concurrency := range r.opts.steps() {
		if i > 0 {
			if err := r.measureQuiet(ctx, r.opts.rest(), &r.quiet); err != nil {
				return err
			}
		}
		r.guard.takePeak()
		s := Step{Concurrency: concurrency}
		err := step(ctx, &s)
		s.Cut = err != nil
		if s.Took > 0 {
			s.Connected = r.guard.takePeak()
			r.result.Steps = append(r.result.Steps, s)
			r.countRebuilds()
			if report != nil {
				report(r.result.Steps[len(r.result.Steps)-1])
			}
		}
		if err != nil {
			return err
		}
		if r.cacheCalls().within(minCacheCalls) {
			return nil // more load would prove no more
		}
	}
	return nil
}

// underLoad keeps the step's load on for as long as during runs, then counts the whole of it, even if it was cut short.
func (r *run) underLoad(ctx context.Context, s *Step, ids []string, during func(*load) error) (window, error) {
	from, err := r.read(ctx)
	if err != nil {
		return window{}, err
	}
	l := r.startLoad(ctx, ids, s.Concurrency)
	if err := during(l); err != nil {
		r.abort(err)
	}
	l.stop()
	whole, unread := r.since(ctx, from)
	if unread != nil {
		s.Units = 0
		return window{}, unread
	}
	s.Requests = int(l.sent.Load())
	s.Wrong = l.wrong
	s.P99 = l.latencies.p99()
	s.Took = time.Duration(whole.seconds * float64(time.Second))
	s.calls = r.quiet.excess(whole, calls)
	return whole, cmp.Or(context.Cause(ctx), r.checkWrites(whole, s.Requests))
}

func (r *run) read(ctx context.Context) (reading, error) {
	now, err := r.meter.read(ctx)
	r.guard.note(now.connected)
	return now, err
}

func (r *run) since(ctx context.Context, from reading) (window, error) {
	now, err := r.read(ctx)
	if err != nil {
		return window{}, err
	}
	return between(from, now)
}

// measureQuiet adds windows to into for about so long, and at least one.
func (r *run) measureQuiet(ctx context.Context, length time.Duration, into *background) error {
	from, err := r.read(ctx)
	if err != nil {
		return err
	}
	for end := time.Now().Add(length); ; {
		if err := pause(ctx, min(slice, length)); err != nil {
			return err
		}
		to, err := r.read(ctx)
		if err != nil {
			return err
		}
		w, err := between(from, to)
		if err != nil {
			return err
		}
		*into = append(*into, w)
		if time.Now().After(end) {
			return nil
		}
		from = to
	}
}

// accept takes the status of a lone request as the one to expect under load, unless --status says which.
func (r *run) accept(status int, plausible bool) bool {
	if len(r.opts.Status) == 0 && plausible {
		r.expected = []int{status}
	}
	return slices.Contains(r.expected, status)
}
