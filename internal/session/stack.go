package session

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

// Stack is one stack on a dashboard. It is a viewer while something else on this machine
// watches the same servers, and collects while nothing does. Its methods are safe for concurrent use.
type Stack struct {
	triage.Orders
	cfg       *config.Config
	targets   config.Targets
	options   Options
	stack     share.Stack
	folders   share.Folders
	socket    string // the only one to attach to, if the user named it
	curer     *SharedCurer
	recording *attached // may be nil
	snapshots chan triage.Snapshot

	// These belong to Run.
	timeline   *monitor.Timeline // the latest that was on show; nil before the first frame
	posted     bool              // its findings went to a webhook
	lost       time.Time         // when its collector went; zero if it has never had one
	takeOverAt time.Time
	refused    error // why this process cannot collect

	mu        sync.Mutex
	link      *share.Link // at most one of these two is set
	collector *collector
	redacted  bool // what is on show came without its keys
	shown     triage.Snapshot
	ended     bool
}

var _ triage.Controls = (*Stack)(nil)

// OpenStack attaches, or else opens the outputs. It connects to no server. A stack that it returns must be run or discarded.
func OpenStack(cfg *config.Config, targets config.Targets, o Options) (*Stack, error) {
	s := newStack(cfg, targets, o)
	s.stack = stackOf(cfg, targets)
	if !o.Alone {
		s.folders = Folders(cfg)
	}
	found := s.folders.Of(s.stack, "")
	s.link = best(found, s.isServedBy)
	var err error
	if s.link == nil {
		s.collector, err = s.openCollector(found)
	}
	if err == nil && cfg.Record != "" {
		err = s.record()
	}
	if err != nil {
		s.Discard()
		return nil, err
	}
	return s, nil
}

// Attach makes a stack of a link, without accounts: it neither cures nor takes over.
// When the collector has gone it waits for another of the same servers in the folders, or with none, at the same socket.
func Attach(cfg *config.Config, link *share.Link, folders share.Folders, group *Group) *Stack {
	s := newStack(&config.Config{Interval: link.Interval, Redact: cfg.Redact}, config.Targets{}, Options{Group: group})
	s.link, s.stack, s.folders = link, link.Stack, folders
	if folders == (share.Folders{}) {
		s.socket = link.Path
	}
	return s
}

// Await makes a stack of a socket whose collector does not answer, so that a wall does not look calm for lack of it.
func Await(cfg *config.Config, socket share.Socket, group *Group) *Stack {
	s := newStack(&config.Config{Interval: cfg.Interval, Redact: cfg.Redact}, config.Targets{}, Options{Group: group})
	s.stack, s.socket, s.lost = share.Stack{Name: socket.Stem()}, socket.Path, time.Now()
	s.showLost([]share.Socket{socket})
	return s
}

func newStack(cfg *config.Config, targets config.Targets, o Options) *Stack {
	o.Charts, o.Group = true, cmp.Or(o.Group, &Group{})
	s := &Stack{cfg: cfg, targets: targets, options: o, curer: NewCurer(cfg, targets), snapshots: make(chan triage.Snapshot, 1)}
	s.Orders = s.order
	return s
}

// record keeps one file, whoever collects.
func (s *Stack) record() error {
	output, err := openRecording(s.cfg)
	if err != nil {
		return err
	}
	s.recording = &attached{output, monitor.NewQueue(backlog), make(chan struct{})}
	go s.recording.drain(func(err error) { s.remark(trouble(err)) })
	return nil
}

// keep may be called late, by an output of a collector that was not waited for.
func (s *Stack) keep(f triage.Frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recording != nil && !s.ended {
		s.recording.queue.Offer(&f)
	}
	return nil
}

// Run lasts until ctx ends, or until a server refuses the settings of a stack that was opened as a collector.
func (s *Stack) Run(ctx context.Context) error {
	defer s.Discard()
	for ctx.Err() == nil {
		switch link, c := s.source(); {
		case link != nil:
			s.view(ctx, link)
		case c == nil:
			s.seek(ctx)
		default:
			s.refused = s.collect(ctx, c)
			if s.refused != nil && s.lost.IsZero() {
				return s.refused
			}
		}
	}
	return nil
}

// Discard closes a stack that will not be run.
func (s *Stack) Discard() {
	s.curer.Close()
	switch link, c := s.source(); {
	case link != nil:
		link.Close()
	case c != nil:
		c.Discard()
		c.release()
	}
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	if s.recording != nil {
		s.recording.queue.Close()
		s.recording.wait(time.Now())
	}
	close(s.snapshots)
}

// source is where the frames come from. Both are nil while it has no collector.
func (s *Stack) source() (*share.Link, *collector) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link, s.collector
}

func (s *Stack) setSource(link *share.Link, c *collector) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.link, s.collector = link, c
}

// Name is the user's for these servers, or "".
func (s *Stack) Name() string { return s.stack.Name }

// Snapshots is for one reader, the screen. It holds only the newest, and is closed when Run returns.
func (s *Stack) Snapshots() <-chan triage.Snapshot { return s.snapshots }

// show changes the snapshot, and hands it to the screen.
func (s *Stack) show(change func(*triage.Snapshot)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	change(&s.shown)
	s.shown.Name = cmp.Or(s.cfg.Name, s.shown.Name)
	select {
	case <-s.snapshots:
	default:
	}
	s.snapshots <- s.shown
}

func (s *Stack) order(o triage.Order) {
	o.By = config.Operator()
	s.control(func(l *share.Link) error { return l.Order(o) }, func(m *monitor.Monitor) error { return m.Obey(o) })
}

// SampleCommands starts or stops the sampling, which a collector does only for its owner.
func (s *Stack) SampleCommands(on bool) {
	s.control(func(l *share.Link) error { return l.SampleCommands(on) }, func(m *monitor.Monitor) error { m.SampleCommands(on); return nil })
}

// control has the collector do something, wherever it is, and does not wait.
func (s *Stack) control(there func(*share.Link) error, here func(*monitor.Monitor) error) {
	switch link, c := s.source(); {
	case link != nil:
		go func() { s.complain(there(link)) }()
	case c != nil:
		s.complain(here(c.Monitor))
	default:
		s.complain(share.ErrGone)
	}
}

func (s *Stack) complain(err error) {
	if err != nil {
		s.remark(triage.WhyFailed(err, "team.failed"))
	}
}

// remark tells this operator alone.
func (s *Stack) remark(text triage.Msg) {
	s.show(func(shown *triage.Snapshot) {
		shown.Team.Notice = triage.Event{At: time.Now(), Kind: triage.Noted, Text: text}
	})
}

// Capture listens to Redis's commands for two seconds, which a collector does only for its owner.
func (s *Stack) Capture(ctx context.Context) (triage.Capture, error) {
	switch link, c := s.source(); {
	case link != nil:
		return link.Capture()
	case c != nil:
		return c.Capture(ctx)
	default:
		return triage.Capture{}, share.ErrGone
	}
}

// Suspend closes any streams from Redis before the process stops, and returns what lets them open again.
func (s *Stack) Suspend() (resume func()) {
	_, c := s.source()
	if c == nil {
		return func() {}
	}
	c.Suspend()
	return c.Resume
}
