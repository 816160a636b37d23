package views

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

// Expiry shows when keys will expire.
var Expiry = &pane.View{Tab: triage.M("screen.tab.expiry"), Draw: pane.Page{
	Head:   histogramHead,
	Left:   []pane.Section{cohorts},
	Right:  []pane.Section{familyTTLs},
	Charts: []triage.Metric{triage.Expired, triage.Keys, triage.Evicted},
}.Draw}

func histogramHead(s *pane.Scene, b grid.Box) (rows int) {
	rows = grid.Clamp(b.H*2/5, min(b.H, 7), 20)
	histogram(s, b.Top(rows))
	return rows
}

// histogram shows how many keys expire in each of the coming 60 minutes.
func histogram(s *pane.Scene, b grid.Box) {
	b.Top(1).Put(0, 0, s.Heading(s.T("screen.expiry.title"), surveyed(s), b.W))
	survey := s.Detail.Survey
	if survey == nil {
		if g, lacking := s.GapIn(triage.EvidenceSurvey); lacking {
			b.Lines(s.GapLines(g, b.W))
		} else {
			b.Lines(grid.Muted(s.T("screen.keys.survey.none")).Wrap(b.W))
		}
		return
	}
	const minutes = len(survey.Minutes)
	axis, width := pane.Bars(b, &s.Glyphs, survey.Minutes[:], func(from, to int) bool {
		return waveBetween(s, survey.At.Add(time.Duration(from)*time.Minute), survey.At.Add(time.Duration(to)*time.Minute))
	})
	for minute := 0; minute < minutes; minute += 10 {
		if width >= 45 || minute%20 == 0 {
			axis.Put(minute*width/minutes, 0, grid.Muted(s.In(survey.At.Add(time.Duration(minute)*time.Minute)).Format("15:04")))
		}
	}
}

func waveBetween(s *pane.Scene, from, to time.Time) bool {
	return slices.ContainsFunc(s.Verdict.Findings, func(f triage.Finding) bool {
		return f.Wave != nil && f.Wave.From.Before(to) && !f.Wave.To.Before(from)
	})
}

const (
	// A family's busiest 10 s may hold twice the usual by chance.
	leastBunched = 2.5
	// Fewer keys than this are rebuilt unnoticed.
	leastCohort = 100
)

func cohorts(s *pane.Scene, w int) []grid.Line {
	survey := s.Detail.Survey
	if survey == nil {
		return nil
	}
	var rows [][]grid.Line
	for _, c := range survey.Cohorts {
		family := grid.Plain(s.Pattern(c.Family))
		if slices.ContainsFunc(s.Verdict.Findings, func(f triage.Finding) bool {
			return f.Wave != nil && f.Wave.Family == c.Family && !f.Wave.From.After(c.To) && !f.Wave.To.Before(c.From)
		}) {
			family = grid.Styled(themes.Caution, s.Glyphs.Alarm+" "+s.Pattern(c.Family))
		} else if c.Keys < max(leastBunched*c.Around, leastCohort) || !c.From.After(s.At) { // a family of short TTLs is always due
			continue
		}
		rows = append(rows, []grid.Line{family, grid.Plain(s.Arg(triage.About(c.Keys))), s.Countdown(c.From), grid.Plain(s.TimeOfDay(c.From)),
			grid.Plain(s.Lasted(c.From, c.To)), grid.Muted(s.Arg(triage.About(c.Around)))})
	}
	return s.Listing(w, pane.Caption{Title: s.T("screen.expiry.cohorts"), IfEmpty: s.T("screen.expiry.none")}, []grid.Column{
		{Title: s.T("screen.col.family"), Shrinks: true}, grid.Numbers(s.T("screen.col.keys")), grid.Numbers(s.T("screen.col.expires")),
		grid.Numbers(s.T("screen.col.time")), grid.Numbers(s.T("screen.col.within")), grid.Numbers(s.T("screen.col.around")),
	}, rows)
}
