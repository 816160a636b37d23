package views

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// families says what each family holds, and what is happening to it.
func families(s *pane.Scene, w int) []grid.Line {
	return familyTable(s, w, s.T("screen.keys.families"), append(surveyedFamilies(s), unsurveyedFamilies(s)...), []column[triage.Family]{
		{grid.Numbers(s.T("screen.col.keys")), familyKeys},
		{grid.Numbers(s.MetricName(triage.Memory)), func(s *pane.Scene, f triage.Family) grid.Line { return pane.Size(f.Bytes) }},
		{grid.Numbers(s.MetricName(triage.Misses)), familyMisses},
		{grid.Numbers(s.T("screen.keys.fills")), familyFills},
		{grid.Numbers(s.T("screen.col.changes")), familyChanges},
		{grid.Numbers(s.T("screen.col.ttl")), func(s *pane.Scene, f triage.Family) grid.Line { return ttlCell(s, f, f.MedianTTL) }},
		{grid.Numbers(s.T("screen.col.no-ttl")), shareWithoutTTL},
		{grid.Column{Title: s.T("screen.col.type")}, func(s *pane.Scene, f triage.Family) grid.Line { return grid.Muted(s.Words(f.Type)) }},
	})
}

// familyTTLs says how the time left is spread in each family.
func familyTTLs(s *pane.Scene, w int) []grid.Line {
	return familyTable(s, w, s.T("screen.expiry.families"), surveyedFamilies(s), []column[triage.Family]{
		{grid.Numbers(s.T("screen.col.keys")), familyKeys},
		{grid.Numbers(s.T("screen.col.ttl.min")), func(s *pane.Scene, f triage.Family) grid.Line { return ttlCell(s, f, f.MinTTL) }},
		{grid.Numbers(s.T("screen.col.ttl.median")), func(s *pane.Scene, f triage.Family) grid.Line { return ttlCell(s, f, f.MedianTTL) }},
		{grid.Numbers(s.T("screen.col.ttl.max")), func(s *pane.Scene, f triage.Family) grid.Line { return ttlCell(s, f, f.MaxTTL) }},
		{grid.Numbers(s.T("screen.col.no-ttl")), shareWithoutTTL},
		{grid.Column{Title: s.T("screen.col.share")}, func(s *pane.Scene, f triage.Family) grid.Line {
			return s.Meter(f.Keys/max(s.Detail.Survey.Keys, 1), 12, themes.Curve)
		}},
	})
}

func familyTable(s *pane.Scene, w int, title string, families []triage.Family, figures []column[triage.Family]) []grid.Line {
	name := column[triage.Family]{familyColumn(s), func(s *pane.Scene, f triage.Family) grid.Line { return grid.Plain(s.Pattern(f.Pattern)) }}
	columns, rows := knownColumns(s, families, slices.Insert(figures, 0, name))
	words := pane.Caption{Title: title, Remark: surveyed(s), Evidence: triage.EvidenceSurvey, IfEmpty: s.T("screen.keys.survey.none")}
	if s.Detail.Survey != nil {
		words.IfEmpty = s.T("screen.keys.empty")
	}
	return s.Listing(w, words, columns, rows)
}

// surveyed says how large and how old the sample of keys is.
func surveyed(s *pane.Scene) string {
	survey := s.Detail.Survey
	if survey == nil {
		return ""
	}
	sampled, age := triage.Count(survey.Sampled), triage.Name(s.Lasted(survey.At, s.At))
	if float64(survey.Sampled) >= survey.Keys {
		return s.T("screen.keys.surveyed.all", sampled, age)
	}
	return s.T("screen.keys.surveyed", sampled, triage.About(survey.Keys), age)
}

func surveyedFamilies(s *pane.Scene) []triage.Family {
	if s.Detail.Survey == nil {
		return nil
	}
	return slices.Clip(s.Detail.Survey.Families)
}

// unsurveyedFamilies are the most missed of those with no key in the survey, as one that is never cached has none.
func unsurveyedFamilies(s *pane.Scene) (families []triage.Family) {
	if s.Detail.Misses == nil {
		return nil
	}
	for _, missed := range s.Detail.Misses.Families {
		surveyed := slices.ContainsFunc(surveyedFamilies(s), func(f triage.Family) bool { return f.Pattern == missed.Family })
		if !surveyed && missed.Misses > 0 && len(families) < shortList {
			families = append(families, triage.Family{Pattern: missed.Family})
		}
	}
	return families
}

func familyKeys(s *pane.Scene, f triage.Family) grid.Line {
	if f.Keys == 0 {
		return nil
	}
	return grid.Plain(s.Arg(triage.About(f.Keys)))
}

func ttlCell(s *pane.Scene, f triage.Family, left time.Duration) grid.Line {
	if f.Keys == 0 || f.NoTTL == 1 {
		return nil
	}
	return grid.Plain(s.Duration(left))
}

func shareWithoutTTL(_ *pane.Scene, f triage.Family) grid.Line {
	if f.Keys == 0 {
		return nil
	}
	return grid.Plain(text.Percent(f.NoTTL))
}

func missesOf(s *pane.Scene, pattern string) (triage.FamilyMisses, bool) {
	if misses := s.Detail.Misses; misses != nil {
		if i := slices.IndexFunc(misses.Families, func(f triage.FamilyMisses) bool { return f.Family == pattern }); i >= 0 {
			return misses.Families[i], true
		}
	}
	return triage.FamilyMisses{}, false
}

func familyMisses(s *pane.Scene, f triage.Family) grid.Line {
	if heard, ok := missesOf(s, f.Pattern); ok {
		return pane.Rate(heard.Misses, s.Detail.Misses.Span)
	}
	return nil
}

// familyFills counts keys that were written after a miss. That takes both streams, so it is
// known only if the family's key events were heard for about as long as its misses. Sampled commands count them better.
func familyFills(s *pane.Scene, f triage.Family) grid.Line {
	heard, ok := missesOf(s, f.Pattern)
	writes := s.Detail.Writes
	if !ok || s.Detail.Commands != nil || writes == nil || writes.Span < s.Detail.Misses.Span*9/10 {
		return nil
	}
	if len(writes.Prefixes) > 0 && !slices.ContainsFunc(writes.Prefixes, func(p string) bool { return strings.HasPrefix(f.Pattern, p) }) {
		return nil
	}
	return pane.Rate(heard.Filled, s.Detail.Misses.Span)
}

// familyChanges counts key events, in which a write, a delete and an expiry look alike.
func familyChanges(s *pane.Scene, f triage.Family) grid.Line {
	if writes := s.Detail.Writes; writes != nil {
		if i := slices.IndexFunc(writes.Families, func(w triage.FamilyWrites) bool { return w.Family == f.Pattern }); i >= 0 {
			return pane.Rate(writes.Families[i].Events, writes.Span)
		}
	}
	return nil
}
