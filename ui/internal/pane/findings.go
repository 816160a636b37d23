package pane

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
)

// KindsOf is "breakdown + penetration". Beside an incident it leaves out the warnings, which would be read as part of it.
func KindsOf(p text.Printer, findings []triage.Finding) string {
	isIncident := slices.ContainsFunc(findings, func(f triage.Finding) bool { return f.HasImpact })
	var kinds []string
	for _, f := range findings {
		if kind := text.Word(p, f.Kind); f.HasImpact == isIncident && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " + ")
}

// SeverityRole is the colour of an incident or of a warning.
func SeverityRole(f *triage.Finding) themes.Role {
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

// Easing reports whether a finding's signs have gone, while it stays open in case they return.
func (s *Scene) Easing(f *triage.Finding) bool {
	return !f.Until.IsZero() && s.At.Sub(f.Until) > s.Interval*3/2
}

// Age says how long a finding has lasted or eased, or how soon its wave comes.
func (s *Scene) Age(f *triage.Finding) string {
	switch {
	case f.Wave != nil && f.Wave.From.After(s.At):
		return s.T("screen.in", triage.Name(s.Lasted(s.At, f.Wave.From)))
	case s.Easing(f):
		return s.T("screen.easing", triage.Name(s.Lasted(f.Until, s.At)))
	case f.Earlier:
		return s.T("screen.for.earlier", triage.Name(s.Lasted(f.Since, s.At)))
	default:
		return s.T("screen.for", triage.Name(s.Lasted(f.Since, s.At)))
	}
}

// Unacknowledged lists the past findings that nobody has seen to: incidents, then warnings, each newest first.
func (s *Scene) Unacknowledged() []*triage.Episode {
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
