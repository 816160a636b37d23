package attribute

import (
	"slices"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// noteCaches tells the profile which of a finding's families it shows to be filled from the database.
func (s scene) noteCaches(f triage.Finding) {
	table := first(f.Queries).Table
	for _, pattern := range f.Families {
		if keyname.Guarded(pattern) && !keyname.GuardedAfter(pattern, table) {
			continue
		}
		switch usual := s.profile.Family(pattern); {
		case f.Kind == triage.Breakdown && len(f.Keys) > 0 && (s.rebuilt(f) || keyname.EndsInTable(pattern, table)):
			s.profile.SawRefilled(pattern, f.Keys[0])
		case f.Kind == triage.Avalanche && usual != nil && signal.IsRead(first(f.Queries).Shape) && s.refills(f, pattern):
			s.profile.SawRefilled(pattern, usual.Example)
		}
	}
}

// rebuilt reports whether a breakdown's key was absent while its reads piled up, keeps being rebuilt, or was written by many at once.
// One small burst is not enough: the writes of a heartbeat make one when a pile-up lets go of their pool.
func (s scene) rebuilt(f triage.Finding) bool {
	if f.Variant == triage.Starved || f.Variant == triage.Recurring {
		return true
	}
	return f.Rebuilders >= 2*least.Pile && !s.stampede().Back.IsZero()
}

// refills reports whether a family's writes rose with an avalanche's reads. Logins and counters that were lost
// with the cache are written anew too, so it must have most of the rise, or be named after a table that is read.
func (s scene) refills(f triage.Finding, pattern string) bool {
	var own, all float64
	for _, family := range s.Families {
		if !family.Written.Clear(least.Likely, 0) {
			continue
		}
		all += family.Written.Extra()
		if family.Pattern == pattern {
			own = family.Written.Extra()
		}
	}
	named := slices.ContainsFunc(f.Queries, func(q triage.Query) bool { return keyname.EndsInTable(pattern, q.Table) })
	return own > 0 && (named || 2*own > all && own >= f.ExtraReads/4)
}
