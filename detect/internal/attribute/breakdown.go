package attribute

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// leastKeyFills of one key at the end of a pile-up name it.
	leastKeyFills = 5
	// A pile-up that has shrunk to fewer than leastWaiting reads is over.
	leastWaiting = 3
	// poolDrains is how long the requests that queued behind a pile-up take to get through.
	poolDrains = 4 * time.Second
)

func (s scene) breakdown(f *triage.Finding) {
	pile, burst := s.rebuildsRunning(), s.Stampede
	if burst != nil && burst.Rebuilders() < leastKeyFills {
		burst = nil
	}
	key, went := s.piledKey(pile)
	if s.earlier != nil {
		f.Rebuild = s.earlier.Rebuild
	}
	if pile != nil {
		f.Rebuilders, f.Queries = pile.Same, []triage.Query{pileQuery(pile, pile.Same)}
		f.Evidence = []triage.Msg{pileEvidence(pile.Same, f.Queries[0].Oldest)}
	}
	back := burst != nil && !s.followsPile(burst, pile, key)
	if back {
		key, went = cmp.Or(burst.Key, key), cmp.Or(burst.Went, went)
		addBurst(f, burst)
	}
	f.Since, f.HasImpact = went, true
	if len(f.Queries) == 0 {
		f.Queries = s.rebuildQuery(key)
	}
	if key == "" {
		s.unnamedBreakdown(f, pile)
		return
	}
	pattern, _ := s.Recent.Patterns().Of(key)
	f.Keys, f.Families = []string{key}, []string{pattern}
	k := s.watch(key, went, s.Recent, burst)
	k.Rebuilders = max(k.Rebuilders, f.Rebuilders)
	switch {
	case back:
		k.Missing, k.back, k.sure = false, true, true
	case !s.keyExists(key):
		k.Missing = k.Missing || !k.back
	}
	k.sure = k.sure || pile.KeyIsSure()
	s.wordBreakdown(f, k, pile)
}

// rebuildsRunning returns the pile-up, if it is of identical reads that no lock holds up.
func (s scene) rebuildsRunning() *observe.Pile {
	if p := s.Pile; p != nil && p.Same >= leastWaiting && !p.Locked && observe.IsRead(p.Shape) {
		return p
	}
	return nil
}

// piledKey returns the key of the pile-up that is running or has just ended, and when it went. A sure key gives way only to another.
func (s scene) piledKey(pile *observe.Pile) (key string, went time.Time) {
	if s.earlier != nil {
		key = first(s.earlier.Keys)
	}
	switch ended := s.EndedPile; {
	case pile != nil && (pile.KeyIsSure() || !s.isSure(key)):
		return cmp.Or(pile.Key, key), pile.Since
	case pile != nil:
		return key, pile.Since
	case ended != nil && ended.Key != "":
		return ended.Key, ended.Since
	}
	return key, s.Recent.Newest().Began()
}

// followsPile reports whether a burst is of another key than the pile-up's. When that lets go of the pool, the requests behind it rebuild other keys together.
func (s scene) followsPile(burst *observe.Stampede, pile *observe.Pile, key string) bool {
	if key == "" || burst.Key == "" || burst.Key == key {
		return false
	}
	return cmp.Or(pile, s.EndedPile).KeyIsSure() || s.SinceJam < poolDrains && s.isSure(key)
}

func addBurst(f *triage.Finding, burst *observe.Stampede) {
	f.Rebuilders = max(f.Rebuilders, burst.Rebuilders())
	if !burst.Went.IsZero() {
		f.Rebuild = burst.Back.Sub(burst.Went)
		f.Evidence = append(f.Evidence, triage.M("evidence.rebuild", triage.Duration(f.Rebuild)))
	}
}

func (s scene) isSure(key string) bool { k := s.watched.Get(key); return k != nil && k.sure }

func (s scene) keyExists(key string) bool {
	return slices.ContainsFunc(s.Recent.Newest().Detail.Lookups, func(l triage.Lookup) bool { return l.Key == key && l.Exists })
}

func (s scene) wordBreakdown(f *triage.Finding, k *watchedKey, pile *observe.Pile) {
	f.Rebuilders = k.Rebuilders
	switch {
	case pile != nil && k.Missing:
		f.Variant = triage.Starved
		crowd := triage.Sub(triage.M("breakdown.crowd", triage.Count(pile.Same)))
		if f.Summary = triage.M("breakdown.starved", triage.Sub(k.lost()), crowd); !k.Last.After(s.Recent[0].At) && s.Clock < time.Minute {
			f.Summary = triage.M("breakdown.absent", triage.Key(k.Key), crowd)
		}
	case pile != nil:
		f.Summary = triage.M("breakdown.leftover", triage.Key(k.Key), triage.Count(pile.Same))
	default:
		f.Summary = triage.M("breakdown.summary", triage.Sub(k.lost()), triage.Count(k.Rebuilders))
	}
	if k.period > 0 && (f.Variant == "" || k.loss != lostSomehow) {
		f.Variant = map[loss]triage.Variant{lostToExpiry: triage.Recurring, lostToDelete: triage.Deleted}[k.loss]
		f.Summary = triage.M("finding.both", triage.Sub(f.Summary), triage.Sub(triage.M("breakdown.again", triage.Count(k.Stampedes), triage.Duration(k.period))))
	}
}

func (s scene) unnamedBreakdown(f *triage.Finding, pile *observe.Pile) {
	if pile == nil {
		f.Summary = triage.M("breakdown.unnamed.over", triage.Count(f.Rebuilders))
		return
	}
	f.Variant, f.Summary = triage.Starved, triage.M("breakdown.unnamed", triage.Sub(triage.M("breakdown.crowd", triage.Count(pile.Same))))
	if pile.AbsentFrom != "" {
		f.Families, f.IDs = []string{pile.AbsentFrom}, []string{pile.Value}
		f.Summary = triage.M("breakdown.by-id", triage.Pattern(pile.AbsentFrom), triage.ID(pile.Value), triage.Count(pile.Same))
	}
}

// rebuildQuery finds the statement of a stampede that was over before any poll saw it pile up.
func (s scene) rebuildQuery(key string) []triage.Query {
	if queries := slices.Clone(s.earlierQueries()); len(queries) > 0 {
		queries[0].Running, queries[0].Oldest = 0, 0
		return queries
	}
	patterns := s.Recent.Patterns()
	if shape := s.mostCaught(func(e triage.Execution) bool { return patterns.HasID(key, e.Values) }); shape != "" {
		return []triage.Query{s.queryOf(shape)}
	}
	// The rebuilds took most of the server's time, however few they were beside the other reads.
	list, _ := s.Recent.Last(2 * time.Second).Statements()
	list = slices.DeleteFunc(list, func(st triage.Statement) bool { return !observe.IsRead(st.Shape) })
	if len(list) > 0 {
		slowest := slices.MaxFunc(list, func(a, b triage.Statement) int {
			return cmp.Compare(a.Calls*float64(a.Latency), b.Calls*float64(b.Latency))
		})
		if slowest.Calls*slowest.Latency.Seconds() > 0.25 && s.profile.Statement(slowest.Shape).Running.Median() < 1 {
			return []triage.Query{s.queryOf(slowest.Shape)}
		}
	}
	pattern, _ := patterns.Of(key)
	shape := s.mostCaught(func(e triage.Execution) bool {
		family := s.profile.Filled(e.Shape)
		return family != nil && family.Pattern == pattern
	})
	if shape == "" {
		return nil
	}
	return []triage.Query{s.queryOf(shape)}
}

// Revise keeps true the words of a finding that is open, and whose row no longer holds.
func (a *Attributor) Revise(f *triage.Finding, facts *observe.Facts, p *profile.Profile) {
	s := scene{facts, a, p, f}
	switch f.Kind {
	case triage.Avalanche:
		s.blameStall(f)
	case triage.Breakdown:
		s.reviseBreakdown(f)
	default:
	}
}

func pileEvidence(reads int, oldest time.Duration) triage.Msg {
	return triage.M("evidence.pile", triage.Count(reads), triage.Duration(oldest))
}

func runningEvidence(before, now float64) triage.Msg {
	return triage.M("evidence.running", triage.Count(before), triage.Count(now))
}

// isOfThePile reports whether evidence tells of statements that are running.
func isOfThePile(evidence triage.Msg) bool {
	return evidence.SamePhrase(pileEvidence(0, 0)) || evidence.SamePhrase(runningEvidence(0, 0))
}

func (s scene) reviseBreakdown(f *triage.Finding) {
	key, burst := first(f.Keys), s.Stampede
	if key == "" && burst != nil && burst.Key != "" && burst.Rebuilders() >= leastKeyFills {
		key = burst.Key
	}
	if ended := s.EndedPile; ended != nil && ended.Key != "" && !s.isSure(key) {
		key = ended.Key
	}
	piled := first(f.Queries).Running > 0
	if f.Queries = s.rebuildQuery(key); len(f.Queries) == 0 {
		s.want.Executions = true
	}
	if key == "" {
		if piled {
			f.Evidence = slices.DeleteFunc(slices.Clone(f.Evidence), isOfThePile)
			f.Summary = triage.M("breakdown.unnamed.over", triage.Count(f.Rebuilders))
		}
	} else if k := s.watch(key, f.Since, s.Recent, nil); first(f.Keys) != key || piled || f.Variant == triage.Starved {
		pattern, _ := s.Recent.Patterns().Of(key)
		f.Keys, f.Families, f.IDs, k.Rebuilders = []string{key}, []string{pattern}, nil, max(k.Rebuilders, f.Rebuilders)
		if f.Summary = triage.M("breakdown.summary", triage.Sub(k.lost()), triage.Count(k.Rebuilders)); s.keyExists(key) {
			f.Summary = triage.M("breakdown.back", triage.Key(key), triage.Count(k.Rebuilders))
		}
		f.Evidence = slices.DeleteFunc(slices.Clone(f.Evidence), isOfThePile)
	}
	f.Actions = slices.DeleteFunc(actionsFor(*f), func(a triage.Action) bool { return a == triage.Warm && s.keyExists(key) })
}
