package collectors

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/mysql"
	"github.com/cachetriage/cachetriage/collectors/internal/redis"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxWait keeps a long interval from hiding a frozen node for as long.
	maxWait = 3 * time.Second
	// clockSlack is how far the wall clock may part from the monotonic one between polls.
	clockSlack = time.Second
)

// Options says what to poll.
type Options struct {
	Redis    []*conn.Redis
	MySQL    []*conn.MySQL // the primary, then its read replicas
	Probe    string        // a URL, or empty
	Headers  http.Header   // sent with the probe
	Interval time.Duration // how often Poll will be called; 0 means a second
	// MaxCommands bounds the commands sent to each Redis node in a second; 0 is no bound.
	MaxCommands int
}

// Poller takes samples. Poll, Refusal and Close are for one goroutine; the rest may be called from any.
type Poller struct {
	options Options
	*sources
	seq      uint64
	last     time.Time
	nodes    []triage.Node // of the latest sample
	resumed  atomic.Bool
	sampling atomic.Bool

	mu        sync.Mutex // held to replace the sources, and to reach them from another goroutine
	suspended bool
	retired   sync.WaitGroup // sources that were replaced, and are closing
}

// backend is a cache, a database or the probe.
type backend interface {
	// Ask hands the round to its nodes.
	Ask(context.Context, *source.Round)
	// Collect closes the round, and adds what its nodes have to show.
	Collect(*source.Round, *source.Result)
	// Refusal is the error of a server that has never let us in, and has refused the settings.
	Refusal() error
}

// sources are all that a poller has learnt, so that they can be replaced together.
type sources struct {
	env      *source.Env
	stop     context.CancelFunc
	backends []backend    // in the order of a sample's nodes
	cache    *redis.Fleet // the first of them, which alone has streams
	result   source.Result
}

// NewPoller connects to nothing until the first poll.
func NewPoller(o Options) *Poller { return &Poller{options: o, sources: newSources(o)} }

// SampleCommands starts or stops the sampling of Redis's commands, from the next poll.
func (p *Poller) SampleCommands(on bool) { p.sampling.Store(on) }

func newSources(o Options) *sources {
	ctx, stop := context.WithCancel(context.Background())
	env := &source.Env{Ctx: ctx, Interval: cmp.Or(o.Interval, time.Second)}
	cache := redis.NewFleet(env, o.Redis, o.MaxCommands)
	backends := []backend{cache}
	for i, target := range o.MySQL {
		backends = append(backends, mysql.NewServer(env, target, i > 0))
	}
	if o.Probe != "" {
		backends = append(backends, newProbe(env, o.Probe, o.Headers))
	}
	return &sources{env: env, stop: stop, backends: backends, cache: cache}
}

// end returns when every goroutine has.
func (s *sources) end() {
	s.stop()
	s.env.Running.Wait()
}

// Poll takes one sample, with the evidence that is wanted. It returns as soon as
// every node has answered, and within four fifths of the interval whatever they do.
func (p *Poller) Poll(ctx context.Context, want triage.Wanted) triage.Sample {
	now := time.Now()
	sample := triage.Sample{At: now.Round(0), Span: p.advance(now), Sampling: p.sampling.Load()}
	if err := crash.Catch(func() { sample = p.take(ctx, sample, now, want) }); err != nil {
		sample.Nodes = p.startAfresh(err)
		return sample
	}
	p.nodes = append(p.nodes[:0], sample.Nodes...)
	return sample
}

// startAfresh replaces the sources after a crash in what they share, and returns the nodes as that leaves them.
func (p *Poller) startAfresh(crashed error) (nodes []triage.Node) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired.Go(p.end)
	p.sources, p.seq = newSources(p.options), 0
	if p.suspended {
		p.cache.Suspend()
	}
	for _, node := range p.nodes {
		nodes = append(nodes, source.Crashed(node, crashed))
	}
	if nodes == nil {
		nodes = append(nodes, source.Crashed(triage.Node{Source: triage.Redis}, crashed))
	}
	return nodes
}

// take fills in the sample.
func (p *Poller) take(ctx context.Context, sample triage.Sample, now time.Time, want triage.Wanted) triage.Sample {
	r := source.NewRound(p.seq, now, now.Add(min(p.env.Interval*4/5, maxWait)), want)
	p.cache.SampleCommands(sample.Sampling)
	// The cache is asked last, since its first round waits for its topology.
	for _, b := range slices.Backward(p.backends) {
		b.Ask(ctx, r)
	}
	r.Wait(ctx)
	p.result = source.Result{Reports: p.result.Reports[:0], Detail: &triage.Detail{}, Sampling: sample.Sampling}
	for _, b := range p.backends {
		b.Collect(r, &p.result)
	}
	p.result.Fill(&sample)
	sample.Missing = append(sample.Missing, mysql.ReplicaGaps(&sample)...)
	p.cache.Follow(&sample)
	return sample
}

// advance numbers the next round, and returns the time since the last.
func (p *Poller) advance(now time.Time) time.Duration {
	before := p.last
	p.seq, p.last = p.seq+1, now
	if before.IsZero() {
		return 0
	}
	span := now.Sub(before)
	jumped := (now.Round(0).Sub(before.Round(0)) - span).Abs() > clockSlack
	stalled := span > 2*p.env.Period()
	resumed := p.resumed.Swap(false)
	if resumed || jumped || stalled {
		p.seq++ // to every node it looks like a missed poll
	}
	return span
}

// Refusal returns the *conn.Error of a server that has never let us in and has
// refused the settings, so that trying again is no use. Otherwise it is nil.
func (p *Poller) Refusal() error {
	for _, b := range p.backends {
		if err := b.Refusal(); err != nil {
			return err
		}
	}
	return nil
}

// Capture samples the commands of every Redis primary for two seconds, and lists the busiest keys.
func (p *Poller) Capture(ctx context.Context) (capture triage.Capture, err error) {
	crashed := crash.Catch(func() { capture, err = p.fleet().Capture(ctx) })
	return capture, cmp.Or(crashed, err)
}

func (p *Poller) fleet() *redis.Fleet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cache
}

// Suspend closes every stream from Redis and opens none until Resume. Call it
// before the process stops, so that Redis has nothing to buffer for it.
func (p *Poller) Suspend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.suspended = true
	p.cache.Suspend()
}

// Resume lets the streams open again. The next sample has no rates.
func (p *Poller) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.suspended = false
	p.resumed.Store(true)
	p.cache.Resume()
}

// Close ends every connection and goroutine.
func (p *Poller) Close() {
	p.Suspend()
	p.end()
	p.retired.Wait()
	p.cache.Close()
}
