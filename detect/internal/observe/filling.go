package observe

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Filling is a Redis that started empty just before the watching did, and is still being filled. As in a Standing, its figures are whole rates.
type Filling struct {
	Node                  string
	Started               time.Time
	Growth, Misses, Reads float64 // Growth is of the keys
	first                 float64 // Growth, when it was found
}

// youngServer is the age up to which a cache that is filling is put down to its start.
const youngServer = 10 * time.Minute

func (o *Observer) noteFilling(f *Facts, p *profile.Profile) *Filling {
	if o.filling == nil && f.Learned && !p.Trusted && f.Clock <= profile.LaunchSpan && o.standing == nil && o.doubt == nil {
		o.filling = fillingIn(f.Recent[1:]) // the first has no rates
	}
	if o.filling == nil {
		return nil
	}
	now, w := *o.filling, f.Recent.Last(2*time.Second)
	now.Growth, now.Misses, now.Reads = w.Mean(signal.NewKeys).V, w.Mean(signal.Misses).V, w.Mean(signal.Reads).V
	if now.Growth < least.Some*now.first || now.Misses < least.Some*w.Mean(signal.Lookups).V || f.At.Sub(now.Started) > youngServer {
		o.filling = nil
		return nil
	}
	return &now
}

// fillingIn wants the share of misses to fall as the keys multiply, and no more keys than that growth can have made.
func fillingIn(w signal.Window) *Filling {
	if len(w) < 4 {
		return nil
	}
	missShare := func(part signal.Window) float64 { return part.Mean(signal.Misses).Over(part.Mean(signal.Lookups)).V }
	now, misses, lookups := w.Newest(), w.Mean(signal.Misses).V, w.Mean(signal.Lookups).V
	keys := now.Values[signal.Keys].V
	growth := (keys - w[0].Values[signal.Keys].V) / w[1:].Seconds()
	warms := (missShare(w[:2])-missShare(w.Polls(2)))*lookups > max(least.Likely*math.Sqrt(misses), least.Some*misses)
	filled := growth >= max(2*least.Extra, least.Half*misses, keys/time.Minute.Seconds()) && w.Mean(signal.Reads).V-w.Mean(signal.Empty).V >= least.Half*misses
	filled = filled && growth <= 2*misses // a bulk load is no refill
	young := slices.IndexFunc(now.Nodes, func(n triage.Node) bool {
		return n.Source == triage.Redis && !n.Replica && n.Uptime < youngServer && keys < 2*growth*n.Uptime.Seconds()
	})
	if !warms || !filled || young < 0 {
		return nil
	}
	return &Filling{Node: now.Nodes[young].Addr, Started: now.At.Add(-now.Nodes[young].Uptime), first: growth}
}
