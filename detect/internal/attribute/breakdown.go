package attribute

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func (s scene) breakdown(f *triage.Finding) {
	st := s.stampede()
	f.Since, f.Rebuilders = st.Went, st.Rebuilders
	key := st.Key
	if s.earlier != nil {
		key, f.Rebuild = cmp.Or(key, first(s.earlier.Keys)), s.earlier.Rebuild
	}
	switch {
	case st.Running:
		f.Queries = []triage.Query{pileQuery(st.Pile, st.Pile.Same)}
		f.Evidence = []triage.Msg{pileEvidence(st.Pile.Same, f.Queries[0].Oldest)}
	case st.Pile != nil:
		f.Queries = []triage.Query{query(st.Pile.Shape, st.Pile.Example, st.Pile.Schema, st.Pile.Column)}
	default:
		f.Queries = s.rebuildQuery(key)
	}
	if took := st.Rebuild(); took > 0 {
		f.Rebuild = took
		f.Evidence = append(f.Evidence, triage.M("evidence.rebuild", triage.Duration(f.Rebuild)))
	}
	if key == "" {
		unnamedBreakdown(f, st)
		return
	}
	f.Keys, f.Families = []string{key}, []string{s.familyOf(key)}
	k := s.watch(key, st, s.Recent)
	k.Rebuilders = max(k.Rebuilders, f.Rebuilders)
	switch {
	case !st.Back.IsZero():
		k.Missing, k.back = false, true
	case !s.keyExists(key):
		k.Missing = k.Missing || !k.back
	}
	s.wordBreakdown(f, k, st)
}

// stampede is that of the finding's key for as long as it lasts, and otherwise the surest.
func (s scene) stampede() *observe.Stampede {
	for _, st := range s.share.Stampedes {
		if s.earlier != nil && st.Key != "" && st.Key == first(s.earlier.Keys) && st.Clue >= s.share.Stampedes[0].Clue {
			return st
		}
	}
	return s.share.Stampedes[0]
}

// familyOf is the key itself, unless it is one of many with an id.
func (s scene) familyOf(key string) string {
	pattern, id := s.Recent.Patterns().Of(key)
	if observe.Named(pattern) && (strings.ContainsAny(id, "0123456789") || s.profile.Family(pattern).Large() && s.stampede().Clue >= observe.ByID) {
		return pattern
	}
	if body, java := keyname.Unwrap(key); java {
		return keyname.JavaGlob + keyname.Quote(body)
	}
	return keyname.Quote(key)
}

func (s scene) keyExists(key string) bool {
	return slices.ContainsFunc(s.Recent.Newest().Detail.Lookups, func(l triage.Lookup) bool { return l.Key == key && l.Exists })
}

func (s scene) wordBreakdown(f *triage.Finding, k *watchedKey, st *observe.Stampede) {
	f.Rebuilders = k.Rebuilders
	switch {
	case st.Running && k.Missing:
		f.Variant = triage.Starved
		crowd := triage.Sub(triage.M("breakdown.crowd", triage.Count(st.Pile.Same)))
		f.Summary = triage.M("breakdown.starved", triage.Sub(k.lost()), crowd)
		if !k.Last.After(s.Recent[0].At) && s.Clock < time.Minute {
			f.Summary = triage.M("breakdown.absent", triage.Key(k.Key), crowd)
		}
	case st.Clue == observe.ByRewrite: // it was not seen to go
		f.Summary = triage.M("breakdown.rewritten", triage.Key(k.Key), triage.Count(k.Rebuilders))
	case st.Running:
		f.Summary = triage.M("breakdown.leftover", triage.Key(k.Key), triage.Count(st.Pile.Same))
	default:
		f.Summary = triage.M("breakdown.summary", triage.Sub(k.lost()), triage.Count(k.Rebuilders))
	}
	if k.period > 0 && (f.Variant == "" || k.loss != lostSomehow) {
		f.Variant = map[loss]triage.Variant{lostToExpiry: triage.Recurring, lostToDelete: triage.Deleted}[k.loss]
		f.Summary = triage.M("finding.both", triage.Sub(f.Summary), triage.Sub(triage.M("breakdown.again", triage.Count(k.Stampedes), triage.Duration(k.period))))
	}
}

func unnamedBreakdown(f *triage.Finding, st *observe.Stampede) {
	if !st.Running {
		f.Summary = triage.M("breakdown.unnamed.over", triage.Count(f.Rebuilders))
		return
	}
	pile := st.Pile
	f.Variant, f.Summary = triage.Starved, triage.M("breakdown.unnamed", triage.Sub(triage.M("breakdown.crowd", triage.Count(pile.Same))))
	if family := pile.Copies.AbsentFrom; family != "" {
		f.Families, f.IDs = []string{family}, []string{pile.Value}
		f.Summary = triage.M("breakdown.by-id", triage.Pattern(family), triage.ID(pile.Value), triage.Count(pile.Same))
	}
}

// rebuildQuery finds the statement of a stampede that was over before any poll saw it pile up:
// the one that was caught with the key's id, or that took much time and usually takes none.
func (s scene) rebuildQuery(key string) []triage.Query {
	if queries := slices.Clone(s.earlierQueries()); len(queries) > 0 {
		queries[0].Running, queries[0].Oldest = 0, 0
		return queries
	}
	patterns, w := s.Recent.Patterns(), s.Recent.Last(2*time.Second)
	for _, r := range w {
		for _, e := range r.Detail.Executions {
			if patterns.HasID(key, e.Values) && s.fills(e.Shape, key) {
				return []triage.Query{s.queryOf(e.Shape)}
			}
		}
	}
	list, seconds := w.Statements()
	for _, st := range list {
		if signal.IsRead(st.Shape) && st.Calls*seconds >= least.Rebuilders && st.Time() > least.Slow.Seconds() && s.profile.Statement(st.Shape).Running.Median() < 1 {
			return []triage.Query{s.queryOf(st.Shape)}
		}
	}
	if shape := observe.MostCaught(w, func(e triage.Execution) bool { return s.fills(e.Shape, key) }); shape != "" {
		return []triage.Query{s.queryOf(shape)}
	}
	return nil
}

func (s scene) fills(shape, key string) bool {
	family := s.profile.Filled(shape)
	return family != nil && s.Recent.Patterns().Has(family.Pattern, key)
}

// Revise keeps true the words of a finding that is open, and whose row no longer holds.
func (a *Attributor) Revise(f *triage.Finding, facts *observe.Facts, p *profile.Profile) {
	s := scene{Facts: facts, Attributor: a, profile: p, earlier: f}
	switch f.Kind {
	case triage.Avalanche:
		s.listStampedes(f)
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
	key, piled := first(f.Keys), first(f.Queries).Running > 0
	f.Queries, f.Evidence = s.rebuildQuery(key), slices.DeleteFunc(slices.Clone(f.Evidence), isOfThePile)
	s.want.Executions = s.want.Executions || len(f.Queries) == 0
	switch k := s.watched.Get(key); {
	case !piled && f.Variant != triage.Starved:
	case k == nil:
		f.Summary = triage.M("breakdown.unnamed.over", triage.Count(f.Rebuilders))
	case s.keyExists(key):
		f.Summary = triage.M("breakdown.back", triage.Key(key), triage.Count(k.Rebuilders))
	default:
		f.Summary = triage.M("breakdown.summary", triage.Sub(k.lost()), triage.Count(k.Rebuilders))
	}
	f.Actions = slices.DeleteFunc(actionsFor(*f), func(a triage.Action) bool { return a == triage.Warm && s.keyExists(key) })
}
