// Package attribute words the rows that hold as findings, with their key, family, query, ids and hosts.
// It names only what was seen, and failing to find any of those never changes the kind.
package attribute

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Attributor remembers the ids of a penetration and the keys that have had stampedes. The zero value is ready.
type Attributor struct {
	ids       absentIDs
	stampeded []string // the keys that the open avalanche lists
	watched   signal.Table[watchedKey]
	want      triage.Wanted
	sampled   time.Duration // when executions were last asked for in calm, by the clock
}

// scene is what one finding is made from.
type scene struct {
	*observe.Facts
	*Attributor
	profile *profile.Profile
	share   rules.Share
	earlier *triage.Finding // as it stood in the poll before; nil if it is new
}

// Describe returns the finding of a match. Earlier is the open finding of its kind, or nil.
func (a *Attributor) Describe(m rules.Match, facts *observe.Facts, p *profile.Profile, earlier *triage.Finding) triage.Finding {
	s := scene{facts, a, p, m.Share, earlier}
	f := triage.Finding{
		Kind: m.Row.Kind, Cause: m.Row.Cause, Variant: m.Row.Variant, Confidence: m.Confidence, Table: m.Checks,
		Since: s.Onset(), ExtraReads: m.Share.Reads,
	}
	f.Summary = f.Title()
	switch f.Kind {
	case triage.Avalanche:
		s.avalanche(&f)
	case triage.Breakdown:
		s.breakdown(&f)
	case triage.Penetration:
		s.penetration(&f)
	case triage.Database:
		s.database(&f)
	case triage.Load:
		s.load(&f)
	case triage.ExpiryWave:
		s.wave(&f)
		f.Actions = actionsFor(f)
		return f
	}
	f.Evidence = append(f.Evidence, s.loadEvidence()...)
	if len(f.Queries) == 0 {
		a.want.Executions = true
	}
	s.noteCaches(f)
	f.Hosts, f.Actions = s.hosts(&f), actionsFor(f)
	return f
}

// loadEvidence lists the figures that have worsened. One that has not is no evidence.
func (s scene) loadEvidence() (list []triage.Msg) {
	const leastFall = 0.02 // of the hit rate
	if s.Reads.Clear(least.Apparent, 0) {
		list = append(list, triage.M("evidence.reads", triage.Rate(s.Reads.Before()), triage.Rate(s.Reads.Now)))
	}
	if s.MoreRunning.Clear(least.Likely, least.Pile) {
		list = append(list, runningEvidence(math.Round(s.MoreRunning.Before()), s.Running.V))
	}
	if s.DBRefused.Extra() > 0 {
		list = append(list, triage.M("evidence.refused", triage.Rate(s.DBRefused.Now)))
	}
	if usual, now := s.Usual[triage.HitRate], s.Later.Window.Mean(signal.HitRate); usual.Minus(now).V >= leastFall {
		list = append(list, triage.M("evidence.hit-rate", triage.Percent(usual.V), triage.Percent(now.V)))
	}
	return list
}

// Want returns the costly evidence for the next poll. Call it once a poll, after Describe.
func (a *Attributor) Want(f *observe.Facts, p *profile.Profile) triage.Wanted {
	const (
		suspicious   = 2.5 // standard deviations
		sampleEvery  = time.Minute
		launchSample = 8 * time.Second
		maxKeys      = 64
	)
	a.followWatched(f)
	want := a.want
	a.want = triage.Wanted{}
	// Where the digests miss the reads, single executions are all that shows what is usual.
	calmSample := f.Clock < launchSample && !p.Trusted || f.Clock-a.sampled >= sampleEvery
	if calmSample {
		a.sampled = f.Clock
	}
	want.Executions = want.Executions || calmSample && observe.DigestsMissReads(f.Recent.Last(time.Second)) || f.Later.Reads.Z() > suspicious || f.Later.Misses.Z() > suspicious || f.Later.Empties.Z() > suspicious
	want.Survey = f.Loss != nil && f.Loss.InUse && f.At.Sub(f.Loss.At) <= 2*f.Recent.Newest().Span
	wantPileKeys(&want, f, p)
	if f.Doubt != nil && f.Recent[0].Clock == 0 {
		want.Executions, want.Keys = true, append(want.Keys, slices.Collect(maps.Keys(observe.CaughtKeys(f.Recent, p)))...)
	}
	// The TTL of a key that was just written shows whether keys have become short-lived.
	if writes := f.Recent.Newest().Detail.Writes; writes != nil && f.Expired.Z() > suspicious {
		for _, k := range writes.Top[:min(len(writes.Top), maxKeys/4)] {
			want.Keys = append(want.Keys, k.Key)
		}
		for _, k := range writes.Returns {
			want.Keys = append(want.Keys, k.Key)
		}
	}
	slices.Sort(want.Keys)
	want.Keys = slices.DeleteFunc(slices.Compact(want.Keys), func(key string) bool { return key == "" })
	want.Keys = want.Keys[:min(len(want.Keys), maxKeys)]
	return want
}

// wantPileKeys asks about the keys that the latest pile of identical reads may be for.
func wantPileKeys(want *triage.Wanted, f *observe.Facts, p *profile.Profile) {
	now := &f.Recent.Newest().Detail
	for _, pile := range f.Piles {
		c := pile.Copies
		if c == nil {
			continue
		}
		if c.Since.After(want.VanishedAt) {
			want.VanishedAt = c.Since
		}
		want.HotKeys = want.HotKeys || c.Key == "" && pile.Polls > 1
		want.Keys = append(want.Keys, c.Key, observe.LikelyKey(pile.Shape, pile.Value, p, f.Recent.Patterns()))
	}
	if want.VanishedAt.IsZero() {
		return
	}
	for _, k := range now.Hot {
		want.Keys = append(want.Keys, k.Key)
	}
	if now.Commands != nil {
		for _, k := range now.Commands.Hot[:min(len(now.Commands.Hot), triage.MaxHot)] {
			want.Keys = append(want.Keys, k.Key)
		}
	}
}
