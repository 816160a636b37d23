package redis

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	captureSpan = 2 * time.Second
	// captureTick is how often a capture sees whether its streams were refused.
	captureTick = 100 * time.Millisecond
)

// Capture samples every primary's commands for two seconds, as fully as the budget's savings allow, and lists the busiest keys.
// If no node can be heard, the error is a triage.Refusal.
func (f *Fleet) Capture(ctx context.Context) (triage.Capture, error) {
	if len(f.nodes()) == 0 {
		return triage.Capture{}, errors.New("there is no Redis to listen to; give one with --redis")
	}
	if !f.commandLog.BeginCapture() {
		return triage.Capture{}, errors.New("a capture is running already; wait for it")
	}
	began := time.Now().Round(0)
	gaps := onEach(ctx, f.nodes(), (*node).capture)
	capture := f.commandLog.EndCapture()
	capture.At = began

	keys := lists.Map(capture.Keys, func(k triage.CapturedKey) string { return k.Key })
	lookups := onEach(ctx, f.nodes(), func(n *node, ctx context.Context) []triage.Lookup { return n.endCapture(ctx, keys) })
	for _, l := range slices.Concat(lookups...) {
		if l.Exists {
			capture.Keys[slices.Index(keys, l.Key)].Expires = l.Expires
		}
	}
	if capture.Span > 0 || ctx.Err() != nil {
		return capture, ctx.Err()
	}
	for _, g := range gaps {
		if !g.Remedy.Empty() {
			return capture, triage.Refuse("node.remedy", triage.Sub(g.Why), triage.Sub(g.Remedy))
		}
		if !g.Why.Empty() {
			return capture, triage.Refusal{Why: g.Why}
		}
	}
	return capture, triage.Refuse("gap.no-primary")
}

// onEach works on every node at once.
func onEach[T any](ctx context.Context, nodes []*node, work func(*node, context.Context) T) []T {
	results := make([]T, len(nodes))
	var working sync.WaitGroup
	for i, n := range nodes {
		working.Go(func() { results[i] = work(n, ctx) })
	}
	working.Wait()
	return results
}

// onWorker runs a step on the node's worker, and returns nothing if the node does not get to it in time.
func onWorker[T any](ctx context.Context, n *node, step func(job) T) (result T) {
	ctx, cancel := context.WithTimeout(ctx, captureSpan)
	defer cancel()
	answer := make(chan T, 1)
	n.Do(ctx, func() { answer <- step(*n.latestJob.Load()) })
	select {
	case result = <-answer:
	case <-ctx.Done():
	}
	return result
}

// captureState is how a node's part in a capture stands.
type captureState struct {
	possible, begun bool
	gap             triage.Gap
}

// capture keeps the node's sampler listening for captureSpan, or says why it cannot.
func (n *node) capture(ctx context.Context) triage.Gap {
	urged := false
	for end := time.Now().Add(resp.LinkTimeout); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(captureTick) {
		state := onWorker(ctx, n, n.tendCapture)
		if !state.possible || !state.gap.Why.Empty() {
			return state.gap
		}
		if state.begun && !urged {
			urged = onWorker(ctx, n, func(j job) bool {
				n.sampler.hearInFull(j, captureSpan)
				return true
			})
			end = time.Now().Add(captureSpan - captureTick)
		}
	}
	return triage.Gap{}
}

func (n *node) tendCapture(j job) captureState {
	s := n.sampler
	switch {
	case !n.couldSupply(s.Gate, j):
		return captureState{}
	case !n.usable():
		return captureState{gap: triage.Gap{Why: triage.M("gap.node", triage.Name(n.addr), triage.Sub(triage.Term(n.node.Status)))}}
	}
	s.tend(j)
	return captureState{possible: true, begun: s.feed != nil && s.feed.HasHeard(), gap: s.Gap}
}

// endCapture stops the sampler unless sampling is on, and looks up those of the keys that the node may hold.
func (n *node) endCapture(ctx context.Context, keys []string) []triage.Lookup {
	return onWorker(ctx, n, func(j job) []triage.Lookup {
		if !n.tendCapture(j).possible {
			return nil
		}
		return n.lookUp(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !j.place.holds(key) }))
	})
}
