package pane

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/outage"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// familyColumn is a column of a table of families. Its cell is nil where nothing is known.
type familyColumn struct {
	grid.Column
	cell func(triage.Family) grid.Line
}

// families says what each family holds, and what is happening to it.
func (s *Scene) families(w int) []grid.Line { return s.familiesWith(w, outage.Estimate{}) }

// familiesIfLost adds what MySQL would get without them. The overview does without, since it would cut off the caveat.
func (s *Scene) familiesIfLost(w int) []grid.Line {
	estimate, ok := outage.Of(s.History, s.at, s.Detail)
	if !ok {
		return s.families(w)
	}
	caveat := s.Msg(estimate.Caveat())
	if len(estimate.Families) > 0 {
		caveat += " " + s.T("no-cache.legend")
	}
	return slices.Concat(s.familiesWith(w, estimate), grid.Plain(s.Msg(estimate.Summary())).Wrap(w), grid.Muted(caveat).Wrap(w))
}

func (s *Scene) familiesWith(w int, estimate outage.Estimate) []grid.Line {
	return s.familyTable(w, s.T("screen.keys.families"), append(s.surveyedFamilies(), s.unsurveyedFamilies()...), []familyColumn{
		{grid.Numbers(s.T("screen.col.keys")), s.familyKeys},
		{grid.Numbers(s.metricName(triage.Memory)), func(f triage.Family) grid.Line { return size(f.Bytes) }},
		{grid.Numbers(s.metricName(triage.Misses)), s.familyMisses},
		{grid.Numbers(s.metricName(triage.Fills)), s.familyFills},
		{grid.Numbers(s.T("screen.col.changes")), s.familyChanges},
		{grid.Numbers(s.T("no-cache.col")), func(f triage.Family) grid.Line {
			if extra, ok := estimate.ExtraFor(f.Pattern); ok {
				return grid.Plain(s.T("no-cache.extra", triage.About(extra)))
			}
			return nil
		}},
		{grid.Numbers(s.T("screen.col.ttl")), func(f triage.Family) grid.Line { return s.ttl(f, f.MedianTTL) }},
		{grid.Numbers(s.T("screen.col.no-ttl")), shareWithoutTTL},
		{grid.Column{Title: s.T("screen.col.type")}, func(f triage.Family) grid.Line { return grid.Muted(s.Words(f.Type)) }},
	})
}

// familyTTLs says how the time left is spread in each family.
func (s *Scene) familyTTLs(w int) []grid.Line {
	return s.familyTable(w, s.T("screen.expiry.families"), s.surveyedFamilies(), []familyColumn{
		{grid.Numbers(s.T("screen.col.keys")), s.familyKeys},
		{grid.Numbers(s.T("screen.col.ttl.min")), func(f triage.Family) grid.Line { return s.ttl(f, f.MinTTL) }},
		{grid.Numbers(s.T("screen.col.ttl.median")), func(f triage.Family) grid.Line { return s.ttl(f, f.MedianTTL) }},
		{grid.Numbers(s.T("screen.col.ttl.max")), func(f triage.Family) grid.Line { return s.ttl(f, f.MaxTTL) }},
		{grid.Numbers(s.T("screen.col.no-ttl")), shareWithoutTTL},
		{grid.Column{Title: s.T("screen.col.share")}, func(f triage.Family) grid.Line {
			return s.meter(f.Keys/max(s.Detail.Survey.Keys, 1), 12, themes.Curve)
		}},
	})
}

// familyTable leaves out a column in which nothing is known.
func (s *Scene) familyTable(w int, title string, families []triage.Family, all []familyColumn) []grid.Line {
	columns, rows := []grid.Column{{Title: s.T("screen.col.family"), Shrinks: true}}, make([][]grid.Line, len(families))
	for i, f := range families {
		rows[i] = []grid.Line{grid.Plain(s.Pattern(f.Pattern))}
	}
	for _, c := range all {
		if !slices.ContainsFunc(families, func(f triage.Family) bool { return c.cell(f).Width() > 0 }) {
			continue
		}
		columns = append(columns, c.Column)
		for i, f := range families {
			rows[i] = append(rows[i], s.orNone(c.cell(f)))
		}
	}
	words := caption{title: title, remark: s.surveyed(), evidence: triage.EvidenceSurvey, ifEmpty: s.T("screen.keys.survey.none")}
	if s.Detail.Survey != nil {
		words.ifEmpty = s.T("screen.keys.empty")
	}
	return s.listing(w, words, columns, rows)
}

// surveyed says how large and how old the sample of keys is.
func (s *Scene) surveyed() string {
	survey := s.Detail.Survey
	if survey == nil {
		return ""
	}
	sampled, age := triage.Count(survey.Sampled), triage.Name(s.lasted(survey.At, s.at))
	if float64(survey.Sampled) >= survey.Keys {
		return s.T("screen.keys.surveyed.all", sampled, age)
	}
	return s.T("screen.keys.surveyed", sampled, triage.About(survey.Keys), age)
}

func (s *Scene) surveyedFamilies() []triage.Family {
	if s.Detail.Survey == nil {
		return nil
	}
	return slices.Clip(s.Detail.Survey.Families)
}

// unsurveyedFamilies are the most missed of those with no key in the survey, as one that is never cached has none.
func (s *Scene) unsurveyedFamilies() (families []triage.Family) {
	if s.Detail.Misses == nil {
		return nil
	}
	for _, missed := range s.Detail.Misses.Families {
		surveyed := slices.ContainsFunc(s.surveyedFamilies(), func(f triage.Family) bool { return f.Pattern == missed.Family })
		if !surveyed && missed.Misses > 0 && len(families) < shortList {
			families = append(families, triage.Family{Pattern: missed.Family})
		}
	}
	return families
}

func (s *Scene) familyKeys(f triage.Family) grid.Line {
	if f.Keys == 0 {
		return nil
	}
	return grid.Plain(s.Arg(triage.About(f.Keys)))
}

func (s *Scene) ttl(f triage.Family, left time.Duration) grid.Line {
	if f.Keys == 0 || f.NoTTL == 1 {
		return nil
	}
	return grid.Plain(s.Duration(left))
}

func shareWithoutTTL(f triage.Family) grid.Line {
	if f.Keys == 0 {
		return nil
	}
	return grid.Plain(text.Percent(f.NoTTL))
}

func (s *Scene) missesOf(pattern string) (triage.FamilyMisses, bool) {
	if misses := s.Detail.Misses; misses != nil {
		if i := slices.IndexFunc(misses.Families, func(f triage.FamilyMisses) bool { return f.Family == pattern }); i >= 0 {
			return misses.Families[i], true
		}
	}
	return triage.FamilyMisses{}, false
}

func (s *Scene) familyMisses(f triage.Family) grid.Line {
	if heard, ok := s.missesOf(f.Pattern); ok {
		return rate(heard.Misses, s.Detail.Misses.Span)
	}
	return nil
}

// familyFills counts keys that were written after a miss. That takes both streams, so it is
// known only if the family's key events were heard for about as long as its misses.
func (s *Scene) familyFills(f triage.Family) grid.Line {
	heard, ok := s.missesOf(f.Pattern)
	writes := s.Detail.Writes
	if !ok || writes == nil || writes.Span < s.Detail.Misses.Span*9/10 {
		return nil
	}
	if len(writes.Prefixes) > 0 && !slices.ContainsFunc(writes.Prefixes, func(p string) bool { return strings.HasPrefix(f.Pattern, p) }) {
		return nil
	}
	return rate(heard.Filled, s.Detail.Misses.Span)
}

// familyChanges counts key events, in which a write, a delete and an expiry look alike.
func (s *Scene) familyChanges(f triage.Family) grid.Line {
	if writes := s.Detail.Writes; writes != nil {
		if i := slices.IndexFunc(writes.Families, func(w triage.FamilyWrites) bool { return w.Family == f.Pattern }); i >= 0 {
			return rate(writes.Families[i].Events, writes.Span)
		}
	}
	return nil
}
