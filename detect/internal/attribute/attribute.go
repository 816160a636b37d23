// Package attribute words the rows that hold as findings, with their key, family, query, ids and hosts.
// It names only what was seen, and failing to find any of those never changes the kind.
package attribute

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Attributor remembers the ids of a penetration and the keys that have had stampedes. The zero value is ready.
type Attributor struct {
	ids     absentIDs
	watched signal.Table[watchedKey]
	want    triage.Wanted
	sampled time.Duration // when executions were last asked for in calm, by the clock
}

// scene is what one finding is made from.
type scene struct {
	*observe.Facts
	*Attributor
	profile *profile.Profile
	earlier *triage.Finding // as it stood in the poll before; nil if it is new
}

// Describe returns the finding of a match. Earlier is the open finding of its kind, or nil.
func (a *Attributor) Describe(m rules.Match, facts *observe.Facts, p *profile.Profile, earlier *triage.Finding) triage.Finding {
	s := scene{facts, a, p, earlier}
	f := triage.Finding{
		Kind: m.Row.Kind, Cause: m.Row.Cause, Variant: m.Row.Variant, Confidence: m.Confidence, Table: m.Checks,
		Since: s.onset(), ExtraReads: m.Explains.Reads,
	}
	f.Summary, f.HasImpact = f.Title(), s.felt(f.ExtraReads)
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

// onset is the start of the run of polls in which the window's excess shows.
func (s scene) onset() time.Time {
	lead, level := signal.Reads, s.Reads
	if !level.Clear(3, 0) && s.Misses.OK {
		lead, level = signal.Misses, s.Misses
	}
	from := len(s.Recent) - 1
	for from > 0 && level.Extra() > 0 && s.Recent[from-1].Values[lead].V >= level.Usual+max(level.Extra()/4, 2*level.Sigma) {
		from--
	}
	return s.Recent[from].Began()
}

// felt reports whether MySQL suffers from so many extra reads a second. If it is not watched, it is taken to.
func (s scene) felt(extra float64) bool {
	const least, most, share = 10, 100, 0.1
	return !s.Reads.OK || extra >= min(most, max(least, share*s.Usual[triage.DBReads].V)) || s.strained()
}

// strained reports whether statements pile up in MySQL, or it turns clients away.
func (s scene) strained() bool {
	const nearlyFull = 0.8
	return s.crowded() || s.DBRefused.Extra() > 0 && s.Connected.V >= nearlyFull*s.MaxConnected.V
}

func (s scene) crowded() bool {
	const leastRunning = 5
	return s.MoreRunning.Clear(4, max(leastRunning, s.MoreRunning.Usual/2))
}

// loadEvidence lists the figures that have worsened. One that has not is no evidence.
func (s scene) loadEvidence() (list []triage.Msg) {
	const leastFall = 0.02 // of the hit rate
	if s.Reads.Clear(2, 0) {
		list = append(list, triage.M("evidence.reads", triage.Rate(s.Reads.Before()), triage.Rate(s.Reads.Now)))
	}
	if s.crowded() {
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
	want.Survey = f.Loss != nil && f.At.Sub(f.Loss.At) <= 2*f.Recent.Newest().Span
	if pile := f.Pile; pile != nil && observe.IsRead(pile.Shape) {
		want.VanishedAt, want.HotKeys = pile.Since, want.HotKeys || pile.Key == "" && pile.Polls > 1 && !pile.Locked
		want.Keys = append(want.Keys, pile.Key, pile.LikelyKey(f.Recent.Patterns()))
		for _, k := range f.Recent.Newest().Detail.Hot {
			want.Keys = append(want.Keys, k.Key)
		}
	}
	slices.Sort(want.Keys)
	want.Keys = slices.DeleteFunc(slices.Compact(want.Keys), func(key string) bool { return key == "" })
	want.Keys = want.Keys[:min(len(want.Keys), maxKeys)]
	return want
}
