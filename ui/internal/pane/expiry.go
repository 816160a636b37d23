package pane

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// histogram shows how many keys expire in each of the coming 60 minutes.
func (s *Scene) histogram(b grid.Box) {
	b.Top(1).Put(0, 0, s.heading(s.T("screen.expiry.title"), s.surveyed(), b.W))
	survey := s.Detail.Survey
	if survey == nil {
		if g, lacking := s.gapIn(triage.EvidenceSurvey); lacking {
			b.Lines(s.gapLines(g, b.W))
		} else {
			b.Lines(grid.Muted(s.T("screen.keys.survey.none")).Wrap(b.W))
		}
		return
	}
	const minutes = len(survey.Minutes)
	axis, width := Bars(b, &s.Glyphs, survey.Minutes[:], func(from, to int) bool {
		return s.waveBetween(survey.At.Add(time.Duration(from)*time.Minute), survey.At.Add(time.Duration(to)*time.Minute))
	})
	for minute := 0; minute < minutes; minute += 10 {
		if width >= 45 || minute%20 == 0 {
			axis.Put(minute*width/minutes, 0, grid.Muted(s.In(survey.At.Add(time.Duration(minute)*time.Minute)).Format("15:04")))
		}
	}
}

func (s *Scene) waveBetween(from, to time.Time) bool {
	return slices.ContainsFunc(s.verdict.Findings, func(f triage.Finding) bool {
		return f.Wave != nil && f.Wave.From.Before(to) && !f.Wave.To.Before(from)
	})
}

const (
	// A family's busiest 10 s may hold twice the usual by chance.
	leastBunched = 2.5
	// Fewer keys than this are rebuilt unnoticed.
	leastCohort = 100
)

func (s *Scene) cohorts(w int) []grid.Line {
	survey := s.Detail.Survey
	if survey == nil {
		return nil
	}
	var rows [][]grid.Line
	for _, c := range survey.Cohorts {
		family := grid.Plain(s.Pattern(c.Family))
		if slices.ContainsFunc(s.verdict.Findings, func(f triage.Finding) bool {
			return f.Wave != nil && f.Wave.Family == c.Family && !f.Wave.From.After(c.To) && !f.Wave.To.Before(c.From)
		}) {
			family = grid.Styled(themes.Caution, s.Glyphs.Alarm+" "+s.Pattern(c.Family))
		} else if c.Keys < max(leastBunched*c.Around, leastCohort) || !c.From.After(s.at) { // a family of short TTLs is always due
			continue
		}
		rows = append(rows, []grid.Line{family, grid.Plain(s.Arg(triage.About(c.Keys))), s.countdown(c.From), grid.Plain(s.timeOfDay(c.From)),
			grid.Plain(s.lasted(c.From, c.To)), grid.Muted(s.Arg(triage.About(c.Around)))})
	}
	return s.listing(w, caption{title: s.T("screen.expiry.cohorts"), ifEmpty: s.T("screen.expiry.none")}, []grid.Column{
		{Title: s.T("screen.col.family"), Shrinks: true}, grid.Numbers(s.T("screen.col.keys")), grid.Numbers(s.T("screen.col.expires")),
		grid.Numbers(s.T("screen.col.time")), grid.Numbers(s.T("screen.col.within")), grid.Numbers(s.T("screen.col.around")),
	}, rows)
}
