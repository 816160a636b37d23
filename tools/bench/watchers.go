package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sync/errgroup"
)

var (
	largeScreen = &pty.Winsize{Cols: 200, Rows: 50}
	smallScreen = &pty.Winsize{Cols: 80, Rows: 24}
)

// usage is what a program took while it was measured.
type usage struct {
	cpu    float64 // share of a core
	memory footprint
	output float64 // bytes a second
}

// comparison is a front and the two exporters, over the same seconds.
type comparison struct {
	front, redisExporter, mysqlExporter usage
	fills                               float64 // of the shop's cache, a second
}

func (s *site) measureWatch(ctx context.Context, r *results) error {
	return s.compare(ctx, &r.watch, nil, "watch")
}

func (s *site) measureSampledWatch(ctx context.Context, r *results) error {
	return s.compare(ctx, &r.sampled, nil, "watch", "--sample-commands")
}

func (s *site) measureChurn(ctx context.Context, r *results) error {
	return s.compare(ctx, &r.churn, nil, "watch")
}

func (s *site) measureDashboard(ctx context.Context, r *results) error {
	return s.compare(ctx, &r.dashboard, largeScreen)
}

// compare runs one front beside the exporters, so that whatever else the machine does touches each alike.
// A second front would take half of the budget for key events, and both would hear fewer and cost less.
func (s *site) compare(ctx context.Context, c *comparison, terminal *pty.Winsize, args ...string) error {
	front, err := s.tool(ctx, terminal, args...)
	if err != nil {
		return err
	}
	defer front.stop()
	measured := map[*process]*usage{front: &c.front}
	scraping, stop := context.WithCancel(ctx)
	defer stop()
	var scrapes errgroup.Group
	for into, start := range map[*usage]func(context.Context) (exporter, error){&c.redisExporter: s.redisExporter, &c.mysqlExporter: s.mysqlExporter} {
		e, err := start(ctx)
		if err != nil {
			return err
		}
		defer e.stop()
		measured[e.process] = into
		scrapes.Go(func() error { return e.scrapeEachSecond(scraping) })
	}

	if err := pause(ctx, s.warm); err != nil {
		return err
	}
	reads := s.shop.Stats().DBReads
	var meters errgroup.Group
	for p, into := range measured {
		meters.Go(func() (err error) {
			*into, err = p.usageOver(ctx, s.measure)
			return err
		})
	}
	err = meters.Wait()
	c.fills = float64(s.shop.Stats().DBReads-reads) / s.measure.Seconds()
	stop()
	return cmp.Or(err, scrapes.Wait())
}

func (p *process) usageOver(ctx context.Context, d time.Duration) (usage, error) {
	pid, began, written := p.cmd.Process.Pid, time.Now(), p.written.Load()
	before, errBefore := cpuTime(pid)
	if err := cmp.Or(pause(ctx, d), p.died()); err != nil {
		return usage{}, err
	}
	after, errAfter := cpuTime(pid)
	memory, errMemory := footprintOf(pid)
	seconds := time.Since(began).Seconds()
	return usage{
		cpu: (after - before).Seconds() / seconds, memory: memory, output: float64(p.written.Load()-written) / seconds,
	}, errors.Join(errBefore, errAfter, errMemory)
}

// measureScreen finds how soon the dashboard draws, and how much it then sends to a small terminal.
func (s *site) measureScreen(ctx context.Context, r *results) error {
	if err := s.measureFirstFrame(ctx, r); err != nil {
		return err
	}
	p, err := s.tool(ctx, smallScreen)
	if err != nil {
		return err
	}
	defer p.stop()
	if err := pause(ctx, s.window); err != nil {
		return err
	}
	r.smallDashboard, err = p.usageOver(ctx, s.measure/2)
	return err
}

func (s *site) measureFirstFrame(ctx context.Context, r *results) error {
	const starts = 9
	var times []time.Duration
	for range starts {
		began := time.Now()
		p, err := s.tool(ctx, largeScreen)
		if err != nil {
			return err
		}
		select {
		case <-p.drawn:
			times = append(times, time.Since(began))
			p.stop()
		case <-p.ended:
			return p.died()
		}
	}
	slices.Sort(times)
	r.firstFrame = times[starts/2]
	return nil
}
