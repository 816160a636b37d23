// Package mitigate plans, applies, journals and proves the cures.
// A plan only reads; applying it writes through keyspace.
package mitigate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxPlans and maxRuns are how many are remembered; the oldest go first.
	maxPlans = 16
	maxRuns  = 32
	// planLife is how long a plan may be read before it must be made again.
	planLife = 10 * time.Minute
)

// Curer implements triage.Curer on real servers. It is safe for concurrent use.
type Curer struct {
	env      *cure.Env
	askFirst func(triage.Run, []string) error // may be nil

	life context.Context //nolint:containedctx // Runs outlive the call that starts them.
	end  context.CancelFunc
	work sync.WaitGroup

	mu    sync.Mutex
	plans []*cure.Planner
	runs  []*cure.Run
}

var _ triage.Curer = (*Curer)(nil)

// New connects to nothing. report, which may be nil, gets an event when a cure
// lands and when it is judged; it is called from other goroutines, never from Observe.
func New(cfg *config.Config, targets config.Targets, report func(triage.Event)) *Curer {
	if report == nil {
		report = func(triage.Event) {}
	}
	c := &Curer{env: &cure.Env{Config: cfg, Targets: targets, Report: report, Patience: 5 * time.Second}}
	c.env.SQL.Footprint = &c.env.Footprint
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// Close stops the work in progress, and waits until it has tidied up.
func (c *Curer) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.work.Wait()
	c.env.SQL.Close()
}

// Footprint is the load that the cures cause, for the monitor to subtract from its samples.
func (c *Curer) Footprint() *footprint.Ledger { return &c.env.Footprint }

// Preview takes one frame for the plans, where nothing is watching.
func (c *Curer) Preview(f triage.Frame) { c.env.Frames.Preview(f) }

// AskFirst has ask allow or refuse each run, given what it acts on, before it starts. Call it before Apply.
func (c *Curer) AskFirst(ask func(run triage.Run, subjects []string) error) { c.askFirst = ask }

// Follow is Observe for a viewer, which keeps no connection open for a cure.
func (c *Curer) Follow(f triage.Frame) { c.env.Frames.Add(f) }

// Observe takes each frame, to know which findings hold and to measure the cures. It never waits.
func (c *Curer) Observe(f triage.Frame) {
	c.env.Frames.Add(f)
	if c.env.Config.ReadOnly || !c.env.SQL.SpareIsDue() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() == nil {
		c.work.Go(func() { c.env.SQL.KeepSpares(c.life, c.env.Targets.MySQL) })
	}
}

// Plan reads the servers and writes nothing. Whatever stands in the way, a server
// that is down included, is in the plan's Blocked, beside the fields that may lift it.
func (c *Curer) Plan(ctx context.Context, r triage.Request) (triage.Plan, error) {
	row, ok := cureOf(r.Action)
	if !ok {
		return triage.Plan{}, fmt.Errorf("no cure is called %q", r.Action)
	}
	p := row.NewPlan(ctx, c.env, r)
	if ctx.Err() != nil {
		return triage.Plan{}, ctx.Err()
	}
	if p.Apply != nil {
		c.mu.Lock()
		c.plans = append(c.plans[max(0, len(c.plans)+1-maxPlans):], p)
		c.mu.Unlock()
	}
	return p.Sheet, nil
}

// Apply starts exactly the plan with this id, once.
func (c *Curer) Apply(planID string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.plans, func(p *cure.Planner) bool { return p.Sheet.ID == planID })
	if i < 0 || c.life.Err() != nil {
		return errors.New("this plan is blocked, or has been applied already; make a new one")
	}
	p := c.plans[i]
	c.plans = slices.Delete(c.plans, i, i+1)
	// By the wall clock, since the monotonic one stands still while a laptop sleeps.
	if time.Now().Round(0).Sub(p.Made) > planLife {
		return errors.New("this plan is more than 10 minutes old; make a new one")
	}
	if len(c.runs) == maxRuns {
		oldest := slices.IndexFunc(c.runs, func(r *cure.Run) bool { return r.Snapshot().Outcome != triage.Applying })
		if oldest < 0 {
			return errors.New("too many cures are at work; stop them first")
		}
		c.runs[oldest].Forget()
		c.runs = slices.Delete(c.runs, oldest, oldest+1)
	}
	r, work := p.NewRun(c.life)
	if c.askFirst != nil {
		if err := c.askFirst(r.Snapshot(), p.Subjects); err != nil {
			r.Forget()
			return err
		}
	}
	c.runs = append(c.runs, r)
	c.work.Go(work)
	return nil
}

// Stop ends the work in progress. What has been applied is still measured.
func (c *Curer) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.runs {
		r.Stop()
	}
}

// Runs lists the latest runs, oldest first.
func (c *Curer) Runs() []triage.Run {
	c.mu.Lock()
	defer c.mu.Unlock()
	runs := make([]triage.Run, len(c.runs))
	for i, r := range c.runs {
		runs[i] = r.Snapshot()
	}
	return runs
}
