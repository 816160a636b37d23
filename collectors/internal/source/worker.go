package source

import (
	"context"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ConnectPatience is how long a node may be shown as connecting before it counts as silent.
const ConnectPatience = 3 * time.Second

// task is a round that has been handed to a worker.
type task struct {
	*Round
	awaited bool
}

// Worker is the goroutine that owns one node's connection, so that a node is
// asked one thing at a time and a slow one holds up no other.
type Worker struct {
	jobs     chan task
	requests chan func()
	Stop     context.CancelFunc
	started  time.Time

	mu        sync.Mutex
	busy      bool   // a job has been handed over and not finished
	collected uint64 // the latest round that the poller has taken
	answered  uint64 // the round that latest is about
	latest    Report
	restarted bool          // and no sample has said so yet
	posted    triage.Detail // and no sample has had it yet
	admitted  bool
	refused   error
	crashed   error // that no sample has told of yet
	broken    bool  // the source has not been reset since a crash
}

// Source is what a worker runs.
type Source interface {
	// Poll delivers its report as soon as it has the counters, and again as it learns more.
	Poll(*Round)
	// Between does the work that no sample waits for.
	Between(*Round)
	// Reset drops the connections and all that was learnt, after a crash.
	Reset()
	Close()
}

// Start runs the goroutine, and returns a context that ends with it.
func (w *Worker) Start(s *Env, node triage.Node, src Source) context.Context {
	ctx, stop := context.WithCancel(s.Ctx)
	node.Status = triage.Connecting
	w.latest.Node = node
	w.jobs = make(chan task, 1)
	w.requests = make(chan func())
	w.Stop = stop
	s.Running.Go(func() {
		defer w.Guard(src.Close)
		for {
			select {
			case <-ctx.Done():
				return
			case request := <-w.requests:
				w.run(src, request)
			case j := <-w.jobs:
				w.run(src, func() { src.Poll(j.Round) })
				w.finish(j)
				w.run(src, func() { src.Between(j.Round) })
			}
		}
	})
	return ctx
}

// run does one piece of work, on a source that no crash has left half changed.
func (w *Worker) run(src Source, work func()) {
	w.Guard(func() {
		broken := w.takeBroken()
		if broken {
			src.Reset()
		}
		work()
	})
}

func (w *Worker) takeBroken() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	broken := w.broken
	w.broken = false
	return broken
}

func (w *Worker) finish(j task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busy = false
	if j.awaited {
		j.release()
	}
}

// Guard runs work for the node, in any goroutine, and takes a panic for a crash of the source.
func (w *Worker) Guard(work func()) {
	if err := crash.Catch(work); err != nil {
		w.Crashed(err)
	}
}

// Crashed has the next sample tell of the crash in place of the node's report, and the source reset.
func (w *Worker) Crashed(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.crashed, w.broken = err, true
}

// Ask hands the round over, unless the node is still stuck in an earlier one.
func (w *Worker) Ask(r *Round) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.started.IsZero() {
		w.started = r.At
	}
	if w.busy {
		return
	}
	// A node that has timed out would hold up a sample with each new attempt.
	j := task{Round: r, awaited: w.latest.Node.Status != triage.Silent}
	if j.awaited {
		r.waiting.Add(1)
	}
	w.busy = true
	w.jobs <- j
}

// Do has the worker run request between two rounds, unless ctx ends first. It does not wait for the request.
func (w *Worker) Do(ctx context.Context, request func()) {
	select {
	case w.requests <- request:
	case <-ctx.Done():
	}
}

// Deliver offers a report for the round, and says whether that was in time. It must not be changed afterwards.
func (w *Worker) Deliver(r *Round, rep Report) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.answered != r.Seq {
		w.restarted = w.restarted || rep.Node.Restarted
	}
	w.answered, w.latest = r.Seq, rep
	return w.collected < r.Seq
}

// Post keeps a log's entries for the next sample. They are read only once,
// and often in a poll that they themselves made too late for its own sample.
func (w *Worker) Post(entries *triage.Detail) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.posted.Add(entries)
	w.posted.Trim()
}

// Collect closes the round for this node, and returns what it has to show.
func (w *Worker) Collect(r *Round) Report {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.collected = r.Seq
	rep := w.reportOn(r)
	rep.Posted, w.posted = w.posted, triage.Detail{}
	return rep
}

func (w *Worker) reportOn(r *Round) Report {
	if w.crashed != nil {
		rep := Report{Node: Crashed(w.latest.Node, w.crashed), RunID: w.latest.RunID, Blind: true}
		w.crashed = nil
		return rep
	}
	if w.answered == r.Seq {
		rep := w.latest
		rep.Node.Restarted = w.restarted && rep.Node.Status.Answers()
		if rep.Node.Restarted {
			w.restarted = false
		}
		return rep
	}
	node := unmeasured(w.latest.Node)
	switch node.Status {
	case triage.Down, triage.Full, triage.Denied, triage.Silent: // still the best explanation
	default:
		if node.Status != triage.Connecting || time.Since(w.started) > ConnectPatience {
			node.Status, node.Problem = triage.Silent, triage.M("node.late", triage.Duration(r.Deadline.Sub(r.At)))
		}
	}
	return Report{Node: node, RunID: w.latest.RunID}
}

// Admit notes how an attempt to log in ended.
func (w *Worker) Admit(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.admitted = w.admitted || err == nil
	if conn.Classify(err).Fatal() {
		w.refused = err
	}
}

// Admission reports whether the node has ever let us in, and the last refusal of our settings.
func (w *Worker) Admission() (admitted bool, refusal error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.admitted, w.refused
}
