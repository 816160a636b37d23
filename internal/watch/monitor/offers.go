package monitor

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// AppReads reports whether the user has said that the application reads what a cure writes for these families.
type AppReads func(action triage.Action, families []string) bool

// offerOrder puts first what helps at once, such as the line that blocks a bot. Unless the application is known
// to read them, a filter goes last, and null markers and the flag for shedding are left out.
type offerOrder struct {
	configured AppReads // may be nil
	// filterRead has the open findings whose family's filter was heard to be read. It outlasts the sampling.
	filterRead map[string]bool
}

// OrderOffersBy must be called before Run.
func (m *Monitor) OrderOffersBy(configured AppReads) { m.judge.offers.configured = configured }

func (o *offerOrder) apply(findings []triage.Finding, d *triage.Detail) []triage.Finding {
	findings = slices.Clone(findings)
	filterRead := map[string]bool{}
	for i, f := range findings {
		filterRead[f.ID] = o.filterRead[f.ID] || hearsFilter(d, f.Families)
		findings[i].Actions = o.ordered(f, filterRead[f.ID])
	}
	o.filterRead = filterRead
	return findings
}

func (o *offerOrder) ordered(f triage.Finding, filterRead bool) []triage.Action {
	var first, afterDeploy []triage.Action
	if f.Traffic != nil && f.Traffic.Bot != nil && clientCanCause(f) {
		first = append(first, triage.Block)
	}
	for _, a := range f.Actions {
		needsReader := slices.Contains([]triage.Action{triage.Bloom, triage.Null, triage.Shed}, a)
		configured := o.configured != nil && o.configured(a, f.Families)
		switch {
		case !needsReader, configured, a == triage.Bloom && filterRead:
			first = append(first, a)
		case a == triage.Bloom: // It alone can be written before the application has a name for it.
			afterDeploy = append(afterDeploy, a)
		}
	}
	return append(first, afterDeploy...)
}

// clientCanCause leaves out the faults that a client's rise can only coincide with, such as a flush or a lock.
func clientCanCause(f triage.Finding) bool {
	return f.Kind == triage.Penetration || f.Kind == triage.Load || f.Cause == triage.Eviction || f.Kind == triage.Database && f.Variant == ""
}

func hearsFilter(d *triage.Detail, families []string) bool {
	if d == nil || d.Commands == nil {
		return false
	}
	return slices.ContainsFunc(families, func(family string) bool {
		prefix, _, _ := strings.Cut(family, "*")
		filter := keyname.FilterKey(prefix)
		return slices.ContainsFunc(d.Commands.Hot, func(k triage.ReadKey) bool { return k.Key == filter })
	})
}
