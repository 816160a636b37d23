package attribute

import (
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func (s scene) database(f *triage.Finding) {
	pile := s.share.Pile
	if pile == nil && len(s.Piles) > 0 {
		pile = s.Piles[0]
	}
	what := triage.M("database.many", triage.Count(s.Running.V))
	switch {
	case f.Variant == triage.Unreachable:
		what = triage.M("database.refusing", triage.Count(s.Connected.V), triage.Count(s.MaxConnected.V))
	case f.Variant == triage.Locked:
		what = triage.M("database.waiting", triage.Count(pile.All), triage.Duration(pile.Longest()))
	case s.share.Pile != nil:
		what = triage.M("database.stuck", triage.Count(pile.All), triage.Duration(pile.Longest()))
	}
	f.Since, f.Queries = s.Recent.Polls(2)[0].Began(), s.earlierQueries()
	if pile != nil {
		f.Since, f.Queries = pile.Since, []triage.Query{pileQuery(pile, pile.All)}
		f.Evidence = []triage.Msg{triage.M("evidence.state", triage.Name(pile.State))}
	}
	// To say that the cache is not the cause takes a cache that was seen to work as usual.
	verdict := triage.M("database.no-cause")
	switch {
	case pile != nil && pile.Copies != nil && pile.Same >= least.Pile:
		f.Suspect = s.suspect(triage.Breakdown, triage.M("suspect.breakdown"))
	case s.Misses.OK && !s.Misses.Clear(least.Likely, 0) && !s.LostHits.Clear(least.Likely, s.LostHits.Now/4):
		verdict = triage.M("database.not-cache")
	}
	f.Summary = triage.M("finding.both", triage.Sub(what), triage.Sub(verdict))
}

// suspect offers the sampled commands, which show whether the reads ask the cache, and for which keys.
func (s scene) suspect(kind triage.Kind, why triage.Msg) *triage.Suspicion {
	if s.Sampling {
		return &triage.Suspicion{Kind: kind, Why: why}
	}
	return &triage.Suspicion{Kind: kind, Why: why, SettledBy: triage.EvidenceCommands}
}

func (s scene) load(f *triage.Finding) {
	from, to := triage.Rate(s.Reads.Before()), triage.Rate(s.Reads.Now)
	if f.Variant == triage.ColdKeys {
		f.Queries = s.cacheQueries(f.ExtraReads)
		f.Families, f.Summary = s.cacheFamilies(f.Queries), triage.M("load.cold", from, to)
		return
	}
	f.Queries, f.Summary = s.loadQueries(f.ExtraReads), triage.M("load.uncached", from, to)
	switch {
	case s.Empties.Less(max(s.Empties.Checks, s.DBWrites.Extra())).Clear(least.Sure, least.Half*f.ExtraReads):
		f.Suspect = s.suspect(triage.Penetration, triage.M("suspect.penetration"))
	case s.Written.Clear(least.Sure, least.Half*f.ExtraReads) && !s.Sampling && observe.DigestsMissReads(s.Window):
		f.Suspect = s.suspect(triage.Avalanche, triage.M("suspect.stale"))
	}
}

func (s scene) wave(f *triage.Finding) {
	w, _ := rules.Wave(s.Waves, s.earlier != nil)
	f.Since, f.Families, f.Wave = s.At, []string{w.Family}, &w.Cohort
	f.Summary = triage.M("wave.summary", triage.About(w.Keys), triage.Pattern(w.Family), triage.Clock(w.From), triage.Duration(w.From.Sub(s.At).Round(time.Second)))
	f.Evidence = []triage.Msg{
		triage.M("evidence.cohort", triage.Percent(min(1, w.Keys/max(1, w.FamilyKeys))), triage.Duration(max(time.Second, w.To.Sub(w.From).Round(time.Second)))),
		triage.M("evidence.sampled", triage.Count(w.Sampled), triage.Count(w.AllSampled)),
	}
}
