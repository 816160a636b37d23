package cure

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Run is a plan being applied, and then measured. One goroutine does both.
type Run struct {
	*Planner
	Entry *journal.Entry
	// Stop ends the applying; Forget ends the measuring too.
	Stop, Forget context.CancelFunc

	Did    triage.Msg   // how far it got
	Landed int          // writes that changed something
	before []proof.Poll // the frames just before the first of them
	// Afterwards, if set, goes on once the cure is judged.
	Afterwards func(context.Context)

	mu    sync.Mutex
	state triage.Run
}

// NewRun returns the plan's run, and the work that applies and then measures it. Ending life ends both.
func (p *Planner) NewRun(life context.Context) (r *Run, work func()) {
	r = &Run{Planner: p, Did: triage.M("cure.did.nothing")}
	r.state = triage.Run{
		ID: p.Sheet.ID, Action: p.Sheet.Action, Finding: p.Finding.ID, By: config.Operator(),
		Began: time.Now(), Outcome: triage.Applying, Text: p.Sheet.Title,
	}
	var measuring, applying context.Context
	measuring, r.Forget = context.WithCancel(life)
	applying, r.Stop = context.WithCancel(measuring)
	return r, func() {
		defer r.Forget()
		defer p.Fleet.Close()
		r.finish(r.carryOut(applying, measuring))
		if r.Afterwards != nil {
			r.Afterwards(measuring)
		}
	}
}

func (r *Run) carryOut(applying, measuring context.Context) (triage.Outcome, triage.Msg) {
	// A cure for next time, or for the diagnosis, is as good after the fault as during it.
	forNow := r.cure.Helps != triage.HelpsNextTime && r.cure.Helps != triage.HelpsDiagnosis && r.cure.Action != triage.Undo
	if _, open := r.Frames.Latest().Finding(r.Finding.ID); r.wasOpen && !open && forNow {
		return triage.EndedByItself, triage.M("cure.proof.over-before")
	}
	var err error
	r.Entry, err = r.beginEntry()
	if err != nil {
		return triage.Failed, triage.M("cure.no.journal", triage.ErrorText(err))
	}
	judge, err := r.apply(applying)
	switch {
	case err != nil && applying.Err() != nil:
		return triage.Stopped, r.Did
	case err != nil:
		return triage.Failed, triage.M("cure.judged", triage.Sub(r.cure.explain(err)), triage.Sub(r.Did))
	}
	r.update(func(s *triage.Run) {
		s.Outcome, s.Text = triage.Measuring, withOutcome(triage.Measuring, r.Did)
	})
	outcome, text := judge(measuring)
	return outcome, triage.M("cure.judged", triage.Sub(text), triage.Sub(r.Did))
}

func (r *Run) apply(ctx context.Context) (proof.Judge, error) {
	if r.usesDB {
		if err := r.UseDB(ctx); err != nil {
			return nil, err
		}
		defer r.DB.Release()
	}
	return r.Apply(ctx, r)
}

func (r *Run) finish(outcome triage.Outcome, text triage.Msg) {
	r.Entry.End(outcome, r.Landed)
	text = withOutcome(outcome, text)
	r.Announce(triage.Proved, triage.M("cure.event.proved", triage.Name(string(r.cure.Action)), triage.Sub(text)))
	r.update(func(s *triage.Run) { s.Outcome, s.Text = outcome, text })
}

// Applied is what the proof needs to know of the run so far.
func (r *Run) Applied() proof.Applied {
	return proof.Applied{
		Action: r.cure.Action, Finding: r.Finding, WasOpen: r.wasOpen, Landed: r.Landed, Before: r.before, Frames: &r.Frames, Fleet: r.Fleet,
		Waiting: func(until time.Time) { r.ShowStatus("cure.wait.deadline", triage.Sub(r.Did), triage.Clock(until)) },
	}
}

// withOutcome leads with the outcome: "worked: DB reads 2,900 → 380/s, easing after 2 s".
func withOutcome(o triage.Outcome, text triage.Msg) triage.Msg {
	return triage.M("cure.outcome", triage.Sub(triage.M("cure.outcome."+triage.Phrase(o))), triage.Sub(text))
}

// Announce adds an event to the timeline.
func (r *Run) Announce(kind triage.EventKind, text triage.Msg) {
	r.Report(triage.Event{At: time.Now(), Kind: kind, Text: text, Finding: r.Finding.ID, Label: string(r.cure.Action), By: config.Operator()})
}

// CountWrites counts writes that changed something. The first marks the charts.
func (r *Run) CountWrites(n int) {
	if n > 0 && r.Landed == 0 {
		r.before = r.Frames.Recent()
		r.Announce(triage.Cured, r.Sheet.Title)
	}
	r.Landed += n
}

// Progress says how far the cure has got, which is also what it says if it ends there.
func (r *Run) Progress(done, total int, did triage.Msg) {
	r.Did = did
	r.update(func(s *triage.Run) { s.Done, s.Total, s.Text = done, total, did })
}

// ShowStatus shows what the cure is waiting for.
func (r *Run) ShowStatus(id triage.Phrase, args ...triage.Arg) {
	r.update(func(s *triage.Run) { s.Text = triage.M(id, args...) })
}

func (r *Run) update(change func(*triage.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.state)
}

// Snapshot may be called from any goroutine.
func (r *Run) Snapshot() triage.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// CleanupContext returns a context for taking back a half-done step, which a stop must not prevent.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
}

// Pause waits for d, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Unshare lets the proof see whether a key that holds a small number is read. Without it the proof says less.
func (r *Run) Unshare(ctx context.Context, value string, locations []keyspace.Location) {
	if _, err := strconv.Atoi(value); err != nil {
		return
	}
	for _, s := range locations {
		_, _ = r.Fleet.Write(ctx, keyspace.Unshare(s, value))
	}
}

// Counted is a count that is worth mentioning unless it is 0.
func Counted(id triage.Phrase, n int) triage.Msg {
	if n == 0 {
		return triage.Msg{}
	}
	return triage.M(id, triage.Count(n))
}

// WithCounts adds to a message those of the counts that say something.
func WithCounts(m triage.Msg, counts ...triage.Msg) triage.Msg {
	for _, count := range counts {
		if !count.Empty() {
			m = triage.M("cure.and", triage.Sub(m), triage.Sub(count))
		}
	}
	return m
}
