package drill

import (
	"context"
	"math"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/page"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// The load stops when this share of a step's answers is wrong, and at least minBad of them.
	maxWrongShare = 0.05
	minBad        = 5
)

// newAPI returns the client for the user's application, which it reaches without a proxy.
func newAPI(headers http.Header, timeout time.Duration) page.Client {
	// With its own dialer a transport speaks HTTP/1.1, so that each caller is a connection.
	return page.Client{Timeout: timeout, UserAgent: "cachetriage-drill", Headers: headers, Transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: timeout}).DialContext,
		MaxIdleConnsPerHost: MaxConcurrency,
		MaxConnsPerHost:     MaxConcurrency,
		DisableCompression:  true,
	}}
}

// get returns the status of an id's page.
func (r *run) get(ctx context.Context, id string) (int, error) {
	return r.api.Get(ctx, r.subject.family.URLFor(id))
}

// latencies counts requests in buckets 5% apart, from a microsecond to two minutes.
type latencies [384]int

const bucketRatio = 1.05

func (l *latencies) add(d time.Duration) {
	l[min(int(math.Log(float64(max(d.Microseconds(), 1)))/math.Log(bucketRatio)), len(l)-1)]++
}

func (l *latencies) p99() time.Duration {
	total := 0
	for _, n := range l {
		total += n
	}
	left := total / 100
	for i, n := range slices.Backward(l[:]) {
		left -= n
		if left < 0 {
			return time.Duration(math.Pow(bucketRatio, float64(i)+0.5)) * time.Microsecond
		}
	}
	return 0
}

// load is callers that each send a request as soon as their last is answered, going round the ids.
type load struct {
	sent     atomic.Int64
	ending   atomic.Bool
	finished []atomic.Int64 // by each caller
	callers  sync.WaitGroup

	mu                    sync.Mutex
	answered, wrong, slow int
	latencies             latencies
}

// startLoad runs until stop. It ends the drill if the answers turn wrong or slow.
func (r *run) startLoad(ctx context.Context, ids []string, concurrency int) *load {
	l := &load{finished: make([]atomic.Int64, concurrency)}
	for i := range concurrency {
		l.callers.Go(func() {
			for ctx.Err() == nil && !l.ending.Load() {
				id, began := ids[(l.sent.Add(1)-1)%int64(len(ids))], time.Now()
				status, err := r.get(ctx, id)
				if ctx.Err() != nil {
					return
				}
				if why := l.count(r, status, err, time.Since(began)); !why.Empty() {
					r.abort(triage.Refusal{Why: why})
				}
				l.finished[i].Add(1)
			}
		})
	}
	return l
}

// count returns a reason to stop, if this answer makes one.
func (l *load) count(r *run, status int, err error, took time.Duration) triage.Msg {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answered++
	l.latencies.add(took)
	if took > r.opts.MaxP99 {
		l.slow++
		if l.slow >= minBad && l.slow*100 > l.answered {
			return triage.M("drill.stop.slow", triage.Duration(r.opts.MaxP99))
		}
	}
	if !slices.Contains(r.expected, status) {
		l.wrong++
		if l.wrong >= minBad && float64(l.wrong) > maxWrongShare*float64(l.answered) {
			return triage.M("drill.stop.wrong", triage.Count(l.wrong), triage.Count(l.answered), triage.Sub(answer(status, err)))
		}
	}
	return triage.Msg{}
}

// turn waits until each caller has been answered once more, so that nothing sent before it is still in flight.
func (l *load) turn(ctx context.Context) error {
	before := make([]int64, len(l.finished))
	for i := range before {
		before[i] = l.finished[i].Load()
	}
	for i := range before {
		for l.finished[i].Load() == before[i] {
			if err := pause(ctx, time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
}

// stop lets the requests in flight finish.
func (l *load) stop() {
	l.ending.Store(true)
	l.callers.Wait()
}

// visit asks for each id once, a few at a time, and returns the statuses of those that it got to within limit.
// It gives up after a few that are neither expected nor "no such row".
func (r *run) visit(ctx context.Context, ids []string, limit time.Duration) ([]int, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	statuses, end := make([]int, len(ids)), time.Now().Add(limit)
	var next, wrong atomic.Int64
	var callers sync.WaitGroup
	for range ladder[0] {
		callers.Go(func() {
			for ctx.Err() == nil && time.Now().Before(end) {
				i := next.Add(1) - 1
				if i >= int64(len(ids)) {
					return
				}
				status, err := r.get(ctx, ids[i])
				statuses[i] = status
				if !r.plausible(status) && !saysAbsent(status) && wrong.Add(1) >= minBad {
					giveUp(triage.Refuse("drill.stop.wrong", triage.Count(wrong.Load()), triage.Count(next.Load()), triage.Sub(answer(status, err))))
				}
			}
		})
	}
	callers.Wait()
	return statuses[:min(int(next.Load()), len(ids))], context.Cause(ctx)
}

// plausible takes any success for a good answer until the status to expect is known.
func (r *run) plausible(status int) bool {
	return slices.Contains(r.expected, status) || len(r.expected) == 0 && succeeded(status)
}

func succeeded(status int) bool { return status/100 == 2 }

func saysAbsent(status int) bool {
	return status == http.StatusNotFound || status == http.StatusGone ||
		status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
}

// answer says what came back, and what to do about it.
func answer(status int, err error) triage.Msg {
	code := triage.Count(status)
	switch {
	case err != nil:
		return triage.M("drill.answer.none", triage.ErrorText(err))
	case status/100 == 3:
		return triage.M("drill.answer.redirect", code)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return triage.M("drill.answer.login", code)
	case status == http.StatusTooManyRequests:
		return triage.M("drill.answer.limited", code)
	}
	return triage.M("drill.answer.other", code)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
