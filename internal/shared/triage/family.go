package triage

import "github.com/cachetriage/cachetriage/internal/shared/keyname"

// Patterns returns the families that had been learned when the sample was taken; nil if it has no detail.
func (s *Sample) Patterns() keyname.Set {
	if s.Detail == nil {
		return nil
	}
	return s.Detail.Patterns
}
