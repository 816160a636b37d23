package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// shownFamilies is how many families the line names.
	shownFamilies = 5
	// The peak of less than tellingSpan is only the present load, which every working cache would exceed.
	tellingSpan = time.Hour
)

// Uncached is what MySQL would get without the cache, at one read for each hit that was sampled.
type Uncached struct {
	Now      float64           // reads a second
	Families []triage.Earnings // those that save reads, the most first
	Peak     Peak
}

// Reads is MySQL's reads a second with every one of the families gone.
func (u *Uncached) Reads() float64 {
	reads := u.Now
	for _, f := range u.Families {
		reads += f.Saved.V
	}
	return reads
}

// uncached is nil unless hits were sampled, since Redis counts none by family, and most are on keys that MySQL does not rebuild.
func (s *seen) uncached(earlier Peak) *Uncached {
	if s.advice == nil || len(s.dbReads) == 0 {
		return nil
	}
	u := &Uncached{Peak: earlier.with(slices.Max(s.dbReads), time.Duration(len(s.dbReads))*time.Second)}
	u.Families = slices.DeleteFunc(slices.Clone(s.advice.Earnings), func(e triage.Earnings) bool { return e.Saved.V <= 0 })
	if len(u.Families) == 0 {
		return nil
	}
	slices.SortStableFunc(u.Families, func(a, b triage.Earnings) int { return cmp.Compare(b.Saved.V, a.Saved.V) })
	for _, reads := range s.dbReads {
		u.Now += reads / float64(len(s.dbReads))
	}
	return u
}

// withoutCache never fails: that MySQL has not been seen to serve so much does not show that it cannot.
func (a *auditor) withoutCache(u *Uncached) []Line {
	for _, source := range []triage.Source{triage.Redis, triage.MySQL} {
		if len(a.seen.up(source)) == 0 {
			return without(source)
		}
	}
	switch sample := a.seen.frame.Sample; {
	case !sample.Sampling:
		return []Line{unknown("", triage.M("no-cache.unsampled"), triage.M("no-cache.unsampled.fix"))}
	case sample.Lacks(triage.EvidenceCommands):
		return []Line{a.seen.lacking(triage.EvidenceCommands)}
	case u == nil:
		return []Line{unknown("", triage.M("no-cache.idle"), triage.M("no-cache.idle.fix"))}
	}
	families := triage.Arg{Kind: triage.ArgList, List: lists.Map(lists.First(u.Families, shownFamilies), func(e triage.Earnings) triage.Arg {
		return triage.Sub(triage.M("no-cache.family", triage.Pattern(e.Family), triage.About(e.Saved.V)))
	})}
	text := triage.M("no-cache.summary", triage.About(u.Reads()), triage.About(u.Now), families, triage.Duration(u.Peak.Span.Round(time.Second)), triage.About(u.Peak.Reads))
	switch {
	case u.Reads() <= u.Peak.Reads:
		return []Line{pass("", text)}
	case u.Peak.Span < tellingSpan:
		return []Line{unknown("", text, triage.M("no-cache.brief.fix"))}
	}
	return []Line{warn("", text, triage.M("no-cache.fix"))}
}
