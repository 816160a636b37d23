package session

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachetriage/cachetriage/internal/act/mitigate"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

const (
	progressEvery = 250 * time.Millisecond
	// loadEvery is short, since commands must be taken out of the very poll that counts them.
	loadEvery = 10 * time.Millisecond
	// maxUntold events wait for a collector. Then the oldest are dropped.
	maxUntold = 16
	// A cure with more subjects than maxSubjects claims them all.
	maxSubjects = 1024
)

// SharedCurer is a curer with this process's own accounts, which asks a collector before each cure, and tells it how they go.
type SharedCurer struct {
	*mitigate.Curer
	load  *footprint.Ledger
	wake  chan struct{}
	close func()

	mu     sync.Mutex
	seat   share.Seat // nil while there is no collector
	events []triage.Event
	told   []triage.Run
}

// NewCurer connects to nothing.
func NewCurer(cfg *config.Config, targets config.Targets) *SharedCurer {
	c := &SharedCurer{wake: make(chan struct{}, 1)}
	c.Curer = mitigate.New(cfg, targets, c.note)
	c.AskFirst(c.claim)
	var loaded <-chan struct{}
	c.load, loaded = c.Footprint().Relay()
	ctx, stop := context.WithCancel(context.Background())
	var reporting sync.WaitGroup
	reporting.Go(func() { c.keepReporting(ctx, loaded) })
	c.close = sync.OnceFunc(func() {
		c.Curer.Close()
		stop()
		reporting.Wait()
		c.report()
		if link, attached := c.place().(*share.Link); attached && len(c.Runs()) > 0 {
			link.Flush()
		}
	})
	return c
}

// Close stops the work in progress, and tells the collector how it ended.
func (c *SharedCurer) Close() { c.close() }

// Join attaches a single cure to the collector of its servers, if there is one. Call leave when the cure is over.
func (c *SharedCurer) Join(cfg *config.Config, targets config.Targets) (leave func()) {
	link := best(Folders(cfg).Of(stackOf(cfg, targets), ""), anyCollector)
	if link == nil {
		return c.Close
	}
	c.sit(link)
	return func() {
		c.Close()
		link.Close()
	}
}

// sit moves to another collector, or to none. The cures at work are told afresh.
func (c *SharedCurer) sit(seat share.Seat) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seat, c.told = seat, slices.DeleteFunc(c.told, func(r triage.Run) bool { return !r.Outcome.Final() })
	c.nudge()
}

func (c *SharedCurer) place() share.Seat {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seat
}

func (c *SharedCurer) nudge() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *SharedCurer) claim(run triage.Run, subjects []string) error {
	defer c.nudge()
	seat := c.place()
	if seat == nil {
		return nil
	}
	if len(subjects) > maxSubjects {
		subjects = nil
	}
	return seat.Claim(share.Claim{Run: run, Subjects: lists.Map(subjects, xxhash.Sum64String)})
}

func (c *SharedCurer) note(e triage.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = append(c.events[max(0, len(c.events)+1-maxUntold):], e)
	c.nudge()
}

func (c *SharedCurer) keepReporting(ctx context.Context, loaded <-chan struct{}) {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-loaded:
			c.reportLoad()
			pause(ctx, loadEvery)
			continue
		case <-c.wake:
		case <-due:
		}
		due = nil
		if atWork := c.report(); atWork {
			due = time.After(progressEvery)
		}
	}
}

// reportLoad has nothing to tell a collector in this process, which reads the curer's own ledger.
func (c *SharedCurer) reportLoad() {
	load := c.load.Take()
	if link, attached := c.place().(*share.Link); attached && load != nil {
		link.Report(share.Progress{Load: load})
	}
}

func (c *SharedCurer) report() (atWork bool) {
	c.reportLoad()
	runs := c.Runs()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seat == nil {
		return false
	}
	changed := slices.DeleteFunc(slices.Clone(runs), func(r triage.Run) bool {
		return slices.ContainsFunc(c.told, func(told triage.Run) bool { return reflect.DeepEqual(r, told) })
	})
	if len(changed)+len(c.events) > 0 {
		c.seat.Report(share.Progress{Runs: changed, Events: c.events})
	}
	c.told, c.events = slices.Clone(runs), nil
	return slices.ContainsFunc(runs, func(r triage.Run) bool { return !r.Outcome.Final() })
}
