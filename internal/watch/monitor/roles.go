package monitor

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxRoles are remembered. The family that was heard longest ago is dropped.
const maxRoles = 128

// roles is what each family was last heard to be used for, latest first.
// It outlasts the sampling, since a session does not become a cache when no one listens.
type roles []triage.FamilyRole

func (r *roles) hear(d *triage.Detail) {
	if d == nil || d.Commands == nil {
		return
	}
	var heard roles
	for _, f := range d.Commands.Families {
		if f.Role != triage.RoleUnknown {
			heard = append(heard, triage.FamilyRole{Family: f.Family, Role: f.Role})
		}
	}
	earlier := slices.DeleteFunc(*r, func(f triage.FamilyRole) bool { return d.Commands.RoleOf(f.Family) != triage.RoleUnknown })
	*r = lists.First(append(heard, earlier...), maxRoles)
}

// sortOut corrects the caches that the counters suggested: what a family's own commands show counts for more.
// The role of a cache adds none, since a login that is written once is used just as a cache is.
func (r roles) sortOut(suggested []string) (caches []string, others []triage.FamilyRole) {
	caches = slices.Clone(suggested)
	for _, f := range r {
		if f.Role != triage.RoleCache {
			caches = slices.DeleteFunc(caches, func(pattern string) bool { return pattern == f.Family })
			others = append(others, f)
		}
	}
	slices.SortFunc(others, func(a, b triage.FamilyRole) int { return cmp.Compare(a.Family, b.Family) })
	return caches, others
}
