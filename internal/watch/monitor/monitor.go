// Package monitor is the one loop: poll, take out our own traffic, judge, publish. It waits for no consumer.
package monitor

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/collectors"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/accesslog"
	"github.com/cachetriage/cachetriage/internal/watch/advice"
)

// Options says what to watch.
type Options struct {
	Name        string
	Interval    time.Duration // 0 means a second
	Redis       []*conn.Redis
	MySQL       []*conn.MySQL // the primary, then its read replicas
	Probe       string
	Headers     http.Header // sent with the probe
	Thresholds  triage.Thresholds
	MaxCommands int  // a second, to each Redis node; 0 is no bound
	HotKeys     bool // ask for them in every poll, whether or not the detector does
	Executions  bool // likewise
	NoCharts    bool // keep no rings; the History of a snapshot must then not be read
	NoFrames    bool // keep coarser charts, for viewers to start from, and no whole frame to step back to
	// SampleCommands begins with the sampling of Redis's commands on.
	SampleCommands bool
	// Configured, if set, reports whether the user has said that a key or a pattern is a cache's.
	Configured func(keyOrPattern string) bool
	// AccessLog, if set, adds to each poll's findings what rose with them.
	AccessLog *accesslog.Watcher
	// Stacks is how many monitors the process runs, if several. They then share
	// its memory, and a refusal does not end Run: it shows as a node that denies us.
	Stacks int
}

// Monitor watches one set of servers. Its methods are safe for concurrent use.
type Monitor struct {
	interval   time.Duration
	alone      bool // in its process
	always     triage.Wanted
	configured func(keyOrPattern string) bool // may be nil
	poller     *collectors.Poller
	snapshots  chan triage.Snapshot
	contacted  chan struct{}
	contact    func()
	ownTraffic *footprint.Ledger // nil without cures

	mu       sync.Mutex // never held while waiting
	judge    *judge
	advisor  *advice.Advisor
	roles    roles
	timeline *Timeline
	previous triage.Frame   // the latest live frame
	pending  []triage.Event // on show already, and due in the next frame
	resurvey bool
	queues   []*Queue
	updates  chan Update // nil unless it is followed
	told     uint64      // the number of the latest update
	ended    bool
}

// New returns a monitor that connects to nothing until Run.
func New(o Options) *Monitor {
	o.Interval = cmp.Or(o.Interval, time.Second)
	m := &Monitor{
		interval:   o.Interval,
		alone:      o.Stacks <= 1,
		always:     triage.Wanted{HotKeys: o.HotKeys, Executions: o.Executions},
		poller:     collectors.NewPoller(collectors.Options{Redis: o.Redis, MySQL: o.MySQL, Probe: o.Probe, Headers: o.Headers, Interval: o.Interval, MaxCommands: o.MaxCommands}),
		configured: o.Configured,
		snapshots:  make(chan triage.Snapshot, 1),
		contacted:  make(chan struct{}),
		judge:      newJudge(o.Thresholds, o.AccessLog),
		advisor:    advice.New(),
		timeline:   NewTimeline(o.Name, o.Interval),
	}
	m.SampleCommands(o.SampleCommands)
	m.timeline.ShareMemory(o.Stacks)
	if o.NoFrames {
		m.timeline.ring.limit(ringLimits{0, fewPoints, crowdedStretchSpan})
	}
	if o.NoCharts {
		m.timeline.ring = nil
	}
	m.contact = sync.OnceFunc(func() { close(m.contacted) })
	return m
}

// LeaveOut has the cures' own commands, which ledger counts, taken out of each sample. Call it before Run.
func (m *Monitor) LeaveOut(ledger *footprint.Ledger) { m.ownTraffic = ledger }

// Preload folds in a frame of the history, for the charts, the events and the
// usual levels. Call it oldest first, before Run. The frame goes to no queue.
func (m *Monitor) Preload(f triage.Frame) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timeline.Add(f)
	m.judge.detector.Resume(f)
	m.advisor.Resume(f)
}

// Run polls at once and then each interval, until ctx ends, and returns nil. If
// a server that has never let us in refuses the settings (a password, a
// certificate, the wrong port), it returns that *conn.Error instead. Either way
// its connections and channels are closed when it returns. Call it once.
func (m *Monitor) Run(ctx context.Context) error {
	defer m.end()
	ticker := time.NewTicker(m.interval)
	defer ticker.Stop()
	for {
		if err := m.turn(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// turn is one pass of the loop: poll, take out our own traffic, judge, publish.
func (m *Monitor) turn(ctx context.Context) error {
	sample := m.ownTraffic.Without(func() triage.Sample { return m.poller.Poll(ctx, m.want()) })
	if err := m.poller.Refusal(); err != nil && m.alone {
		return err
	}
	if ctx.Err() != nil {
		return nil
	}
	m.publish(sample)
	if !slices.ContainsFunc(sample.Nodes, func(n triage.Node) bool { return n.Status == triage.Connecting && n.Source != triage.Probe }) {
		m.contact()
	}
	return nil
}

func (m *Monitor) want() triage.Wanted {
	m.mu.Lock()
	defer m.mu.Unlock()
	want := m.previous.Verdict.Want
	want.Survey, m.resurvey = want.Survey || m.resurvey, false
	want.HotKeys, want.Executions = want.HotKeys || m.always.HotKeys, want.Executions || m.always.Executions
	return want
}

func (m *Monitor) publish(sample triage.Sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	frame := m.judge.frame(sample)
	m.roles.hear(sample.Detail)
	frame.Verdict.Caches, frame.Verdict.NotCaches = m.roles.sortOut(frame.Verdict.Caches)
	frame.Verdict.Findings = withSafeCures(frame.Verdict, m.configured)
	changed := slices.Concat(frame.Events, changes(&m.previous, &frame))
	frame.Events = slices.Concat(m.pending, changed)
	frame.Advice = m.advise(frame)
	m.previous, m.pending = frame, nil
	m.timeline.add(frame, changed)
	m.tell(Update{Frame: &frame, Shown: len(frame.Events) - len(changed)})
	m.show()
	for _, q := range m.queues {
		q.Offer(&frame)
	}
}

func (m *Monitor) show() {
	if !m.ended {
		offer(m.snapshots, m.timeline.Snapshot())
	}
}

func (m *Monitor) end() {
	m.poller.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ended = true
	close(m.snapshots)
	if m.updates != nil {
		close(m.updates)
	}
	for _, q := range m.queues {
		q.Close()
	}
}

// Contacted is closed once every server has answered or failed to, and none has
// refused the settings. If one does refuse, Run returns and this stays open.
func (m *Monitor) Contacted() <-chan struct{} { return m.contacted }

// Snapshot returns the latest state. Before the first frame its Frame is zero.
func (m *Monitor) Snapshot() triage.Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.timeline.Snapshot()
}

// Snapshots is for one reader, the screen. It holds only the newest snapshot.
func (m *Monitor) Snapshots() <-chan triage.Snapshot { return m.snapshots }

// Subscribe returns a queue of the frames from now on, which holds size of them at most.
func (m *Monitor) Subscribe(size int) *Queue {
	q := NewQueue(size)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ended {
		q.Close()
	} else {
		m.queues = append(m.queues, q)
	}
	return q
}
