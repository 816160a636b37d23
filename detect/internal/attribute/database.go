package attribute

import (
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func (s scene) database(f *triage.Finding) {
	pile := s.Pile
	what := triage.M("database.many", triage.Count(s.Running.V))
	switch {
	case f.Variant == triage.Unreachable:
		what = triage.M("database.refusing", triage.Count(s.Connected.V), triage.Count(s.MaxConnected.V))
	case f.Variant == triage.Locked:
		what = triage.M("database.waiting", triage.Count(pile.All), triage.Duration(pile.Longest()))
	case pile != nil && pile.Age >= time.Second:
		what = triage.M("database.stuck", triage.Count(pile.All), triage.Duration(pile.Longest()))
	}
	f.Since, f.HasImpact = s.Recent.Polls(2)[0].Began(), true
	if pile != nil {
		f.Since, f.Queries = pile.Since, []triage.Query{pileQuery(pile, pile.All)}
		f.Evidence = []triage.Msg{triage.M("evidence.state", triage.Name(pile.State))}
	}
	// To say that the cache is not the cause takes a cache that was seen to work as usual.
	verdict := triage.M("database.no-cause")
	if s.Misses.OK && !s.Misses.Clear(3, 0) && !s.LostHits.Clear(3, s.LostHits.Now/4) {
		verdict = triage.M("database.not-cache")
	}
	f.Summary = triage.M("finding.both", triage.Sub(what), triage.Sub(verdict))
}

func (s scene) load(f *triage.Finding) {
	from, to := triage.Rate(s.Reads.Before()), triage.Rate(s.Reads.Now)
	f.Queries, f.HasImpact, f.Summary = s.risingQueries(f.ExtraReads), s.strained(), triage.M("load.uncached", from, to)
	if f.Variant != triage.ColdKeys {
		return
	}
	if f.Families = s.orEarlier(s.risingFamilies()); len(f.Families) == 0 {
		f.Families = s.filledBy(f.Queries)
	}
	f.Summary = triage.M("load.cold", from, to)
}

func (s scene) wave(f *triage.Finding) {
	w, _ := rules.Wave(rules.Case{Facts: s.Facts, Open: s.earlier != nil})
	f.Since, f.HasImpact, f.Families, f.Wave = s.At, false, []string{w.Family}, &w.Cohort
	f.Summary = triage.M("wave.summary", triage.About(w.Keys), triage.Pattern(w.Family), triage.Clock(w.From), triage.Duration(w.From.Sub(s.At).Round(time.Second)))
	f.Evidence = []triage.Msg{
		triage.M("evidence.cohort", triage.Percent(min(1, w.Keys/max(1, w.FamilyKeys))), triage.Duration(max(time.Second, w.To.Sub(w.From).Round(time.Second)))),
		triage.M("evidence.sampled", triage.Count(w.Sampled), triage.Count(w.AllSampled)),
	}
}
