package monitor

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// withSafeCures takes from each finding the cures that lengthen TTLs, unless it is about a family that is known to be a cache.
// Any other TTL may be what ends a link, a code or a limit.
func withSafeCures(v triage.Verdict, configured func(keyOrPattern string) bool) []triage.Finding {
	known := func(name string) bool {
		return slices.Contains(v.Caches, name) || configured != nil && configured(name)
	}
	findings := slices.Clone(v.Findings)
	for i, f := range findings {
		if slices.ContainsFunc(f.Families, known) || slices.ContainsFunc(f.Keys, known) {
			continue
		}
		findings[i].Actions = slices.DeleteFunc(slices.Clone(f.Actions), func(a triage.Action) bool {
			// The code for a wave is jitter too.
			return a == triage.Hold || a == triage.Jitter || f.Kind == triage.ExpiryWave
		})
	}
	return findings
}
