package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const viewerCount = 20

// viewersCost is one collector, alone and then with viewers.
type viewersCost struct {
	alone, watched collectorCost
	firstFrame     time.Duration
}

type collectorCost struct {
	cpu         float64 // share of a core
	polls       float64 // INFO commands a second, which a second watcher would double
	connections int     // of the watching account, to MySQL
}

// measureViewers gives each viewer the collector's accounts, so that it could poll if it did not attach.
func (s *site) measureViewers(ctx context.Context, r *results) error {
	if err := s.needFrames(ctx); err != nil {
		return err
	}
	state, err := s.dayOfHistory(ctx)
	if err != nil {
		return err
	}
	collector, err := s.tool(ctx, nil, "watch", "--state-dir", state, "--socket-dir", state)
	if err != nil {
		return err
	}
	defer collector.stop()
	r.viewers.alone, err = s.costOf(ctx, collector)
	if err != nil {
		return err
	}
	var times []time.Duration
	for range viewerCount {
		began := time.Now()
		viewer, err := s.toolUntil(ctx, "attached", smallScreen, "--socket-dir", state)
		if err != nil {
			return err
		}
		defer viewer.stop()
		select {
		case <-viewer.drawn:
			times = append(times, time.Since(began))
		case <-viewer.ended:
			return viewer.died()
		case <-time.After(time.Minute):
			return fmt.Errorf("viewer %d did not attach", len(times)+1)
		}
	}
	slices.Sort(times)
	r.viewers.firstFrame = times[len(times)/2]
	r.viewers.watched, err = s.costOf(ctx, collector)
	return err
}

func (s *site) costOf(ctx context.Context, collector *process) (cost collectorCost, err error) {
	infoCalls := func() (calls float64, err error) {
		_, err = fmt.Sscanf(s.client.InfoMap(ctx, "commandstats").Item("Commandstats", "cmdstat_info"), "calls=%f", &calls)
		return calls, err
	}
	if err := pause(ctx, s.warm); err != nil {
		return cost, err
	}
	before, errBefore := infoCalls()
	used, errUsed := collector.usageOver(ctx, s.measure)
	after, errAfter := infoCalls()
	accounts, errAccounts := s.readAccounts(ctx)
	const own = 1 // the first reading counts in the second
	cost = collectorCost{used.cpu, (after - before - own) / s.measure.Seconds(), len(accounts.threads)}
	return cost, cmp.Or(errBefore, errUsed, errAfter, errAccounts)
}

func (r *results) viewerRows(options) []row {
	alone, watched := r.viewers.alone, r.viewers.watched
	load := fmt.Sprintf("%.1f → %.1f `INFO`/s, %d → %d MySQL connections", alone.polls, watched.polls, alone.connections, watched.connections)
	return []row{
		{fmt.Sprintf("The servers' load, with %d viewers", viewerCount), load, "no more", watched.polls < 1.2*alone.polls && watched.connections <= alone.connections},
		{"CPU that they add to the collector", percent(watched.cpu-alone.cpu) + " of a core", "under 2%", watched.cpu-alone.cpu < 0.02},
		{"A viewer's first frame, with a day of history", r.viewers.firstFrame.Round(time.Millisecond).String(), "under 200ms", r.viewers.firstFrame < 200*time.Millisecond},
	}
}
