package pane

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
)

// KindsOf is "breakdown + penetration".
func KindsOf(p text.Printer, findings []triage.Finding) string {
	var kinds []string
	for _, f := range findings {
		if kind := text.Word(p, f.Kind); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " + ")
}

func severityRole(f *triage.Finding) themes.Role {
	if f.HasImpact {
		return themes.Critical
	}
	return themes.Caution
}

// StateRole is the ink of a state, or calm for one that needs no attention.
func StateRole(state triage.State, calm themes.Role) themes.Role {
	switch state {
	case triage.Incident:
		return themes.Critical
	case triage.Warning:
		return themes.Caution
	case triage.Blind:
		return themes.Unsure
	default:
		return calm
	}
}

// easing reports whether a finding's signs have gone, while it stays open in case they return.
func (s *Scene) easing(f *triage.Finding) bool {
	return !f.Until.IsZero() && s.at.Sub(f.Until) > s.Interval*3/2
}

func (s *Scene) age(f *triage.Finding) string {
	switch {
	case f.Wave != nil && f.Wave.From.After(s.at):
		return s.T("screen.in", triage.Name(s.lasted(s.at, f.Wave.From)))
	case s.easing(f):
		return s.T("screen.easing", triage.Name(s.lasted(f.Until, s.at)))
	case f.Earlier:
		return s.T("screen.for.earlier", triage.Name(s.lasted(f.Since, s.at)))
	default:
		return s.T("screen.for", triage.Name(s.lasted(f.Since, s.at)))
	}
}

// unacknowledged lists the past findings that nobody has seen to: incidents, then warnings, each newest first.
func (s *Scene) unacknowledged() []*triage.Episode {
	var incidents, warnings []*triage.Episode
	for i := range slices.Backward(s.Past) {
		switch e := &s.Past[i]; {
		case e.Acknowledged:
		case e.Finding.HasImpact:
			incidents = append(incidents, e)
		default:
			warnings = append(warnings, e)
		}
	}
	// The foot has room for few, and a warning must not push an incident out of it.
	return append(incidents, warnings...)
}
