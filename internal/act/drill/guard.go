package drill

import (
	"context"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxBlind is how long a server may give no statistics before the load stops.
	maxBlind = 3 * time.Second
	// maxConnectedShare leaves the last connections to the application's real users.
	maxConnectedShare = 0.9
	// firstSight is how long the monitor may take to reach every server.
	firstSight = 20 * time.Second
)

// guard reads the monitor's frames for reasons to stop, and keeps the peak of Threads_connected.
type guard struct {
	maxRunning float64
	known      map[string]triage.Node // by source and address, as they were at the start
	seen       map[string]time.Time   // when each last answered
	latest     time.Time              // of the frames seen

	mu        sync.Mutex
	connected float64 // the peak since takePeak
}

func nameOf(n triage.Node) string { return string(n.Source) + " " + n.Addr }

func newGuard(start triage.Frame, maxRunning int, now time.Time) *guard {
	g := &guard{maxRunning: float64(maxRunning), known: map[string]triage.Node{}, seen: map[string]time.Time{}}
	for _, n := range start.Sample.Nodes {
		if mustAnswer(n) {
			g.known[nameOf(n)], g.seen[nameOf(n)] = n, now
		}
	}
	return g
}

// mustAnswer leaves out the probe, and a Redis node that was down all along: a cluster lists a dead one for ever.
func mustAnswer(n triage.Node) bool {
	return n.Source == triage.MySQL || n.Source == triage.Redis && n.Status == triage.Up
}

// check returns the reason to stop, if there is one. The frame may be one that it has seen.
func (g *guard) check(f triage.Frame, now time.Time) triage.Msg {
	if f.Sample.At.After(g.latest) {
		g.latest = f.Sample.At
		g.note(f.Sample.Totals()[triage.Connected].V)
	}
	for _, n := range f.Sample.Nodes {
		was, known := g.known[nameOf(n)]
		if !known || n.Status != triage.Up {
			continue
		}
		if f.Sample.At.After(g.seen[nameOf(n)]) {
			g.seen[nameOf(n)] = f.Sample.At
		}
		if was.Status == triage.Up && (n.Identity != was.Identity || n.Replica != was.Replica) {
			return triage.M("drill.stop.failover", triage.Name(n.Addr))
		}
		if why := g.overloaded(n); !why.Empty() {
			return why
		}
	}
	for name, at := range g.seen {
		if now.Sub(at) > maxBlind {
			return triage.M("drill.stop.blind", triage.Name(name), triage.Duration(maxBlind))
		}
	}
	return triage.Msg{}
}

func (g *guard) overloaded(n triage.Node) triage.Msg {
	running, connected, limit := n.Metrics[triage.Running], n.Metrics[triage.Connected], n.Metrics[triage.MaxConnected]
	switch addr := triage.Name(n.Addr); {
	case running.V > g.maxRunning:
		return triage.M("drill.stop.running", addr, triage.Count(running.V), triage.Count(g.maxRunning))
	case connected.Over(limit).V >= maxConnectedShare:
		return triage.M("drill.stop.connections", addr, triage.Count(connected.V), triage.Count(limit.V))
	case n.Metrics[triage.DBRefused].V > 0:
		return triage.M("drill.stop.refused", addr)
	}
	return triage.Msg{}
}

func (g *guard) note(connected float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.connected = max(g.connected, connected)
}

func (g *guard) takePeak() (connected float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	connected, g.connected = g.connected, 0
	return connected
}

// keepWatch ends the drill at the first reason.
func (r *run) keepWatch(ctx context.Context) {
	for pause(ctx, 20*time.Millisecond) == nil {
		if why := r.guard.check(r.env.Latest(), time.Now()); !why.Empty() {
			r.abort(triage.Refusal{Why: why})
		}
	}
}

// awaitCalm returns a frame in which the servers answer and nothing is wrong, or says what is.
func (d *Drill) awaitCalm(ctx context.Context) (triage.Frame, error) {
	for end := time.Now().Add(firstSight); ; {
		f := d.env.Latest()
		if why := d.finding(f); !why.Empty() {
			return f, triage.Refusal{Why: why}
		}
		why := unseen(f)
		if why.Empty() {
			if why := newGuard(f, d.opts.MaxRunning, f.Sample.At).check(f, f.Sample.At); !why.Empty() {
				return f, triage.Refuse("drill.refuse.already", triage.Sub(why))
			}
			return f, nil
		}
		if time.Now().After(end) {
			return f, triage.Refusal{Why: why}
		}
		if err := pause(ctx, 20*time.Millisecond); err != nil {
			return f, err
		}
	}
}

// finding names a fault that is under way. A wave that is due well after the drill is not one yet.
func (d *Drill) finding(f triage.Frame) triage.Msg {
	over := f.Sample.At.Add(d.opts.Calm + d.opts.timeLimit())
	for _, found := range f.Verdict.Findings {
		if found.Kind != triage.ExpiryWave || found.Wave == nil || found.Wave.From.Before(over) {
			return triage.M("drill.refuse.finding", triage.Sub(found.Title()), triage.Sub(found.Summary))
		}
	}
	return triage.Msg{}
}

func unseen(f triage.Frame) triage.Msg {
	up := map[triage.Source]bool{}
	for _, n := range f.Sample.Nodes {
		if n.Status == triage.Connecting && n.Source != triage.Probe || n.Source == triage.MySQL && n.Status != triage.Up {
			return triage.M("drill.refuse.unseen", triage.Name(nameOf(n)), triage.Sub(n.Problem))
		}
		up[n.Source] = up[n.Source] || n.Status == triage.Up
	}
	for _, source := range []triage.Source{triage.Redis, triage.MySQL} {
		if !up[source] {
			return triage.M("drill.refuse.unseen", triage.Name(string(source)), triage.Sub(f.Verdict.Why))
		}
	}
	return triage.Msg{}
}
