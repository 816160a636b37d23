package ui

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
	"github.com/cachetriage/cachetriage/themes"
)

// histogram shows how many keys expire in each of the coming 60 minutes.
func (s *scene) histogram(b box) {
	b.top(1).put(0, 0, s.heading(s.p.T("screen.expiry.title"), s.surveyed(), b.w))
	survey := s.Detail.Survey
	if survey == nil {
		if g, lacking := s.gap(triage.SightSurvey); lacking {
			b.lines(s.gapLines(g, b.w))
		} else {
			b.lines(muted(s.p.T("screen.keys.survey.none")).wrap(b.w))
		}
		return
	}
	const minutes = len(survey.Minutes)
	axis := b.bottom(1).part(axisWidth, 0, b.w, 1)
	plot := b.part(axisWidth, 0, b.w, b.h)
	even := plot.w%minutes <= plot.w/5
	if even { // bars of one width, where that leaves little unused
		plot.w -= plot.w % minutes
	}
	high := roundUp(max(slices.Max(survey.Minutes[:]), 8))
	for y := range b.h {
		b.put(axisWidth-1, y, faint(s.g.Wall))
	}
	labels := b.part(0, 0, axisWidth, b.h)
	labels.putRight(b.h-1, cat(muted("0"), faint(s.g.Tick)))
	labels.putRight(0, cat(muted(axisLabel(triage.Keys, high)), faint(s.g.Tick)))

	levels := s.g.Levels
	for x := range plot.w {
		from := x * minutes / plot.w
		to := max((x+1)*minutes/plot.w, from+1)
		if even && plot.w >= 3*minutes && (x+1)%(plot.w/minutes) == 0 {
			continue // a space between bars
		}
		steps := int(math.Ceil(min(slices.Max(survey.Minutes[from:to])/high, 1) * float64(plot.h*len(levels))))
		role := themes.Curve
		if s.waveBetween(survey.At.Add(time.Duration(from)*time.Minute), survey.At.Add(time.Duration(to)*time.Minute)) {
			role = themes.Caution
		}
		for y := plot.h - 1; steps > 0; y, steps = y-1, steps-len(levels) {
			plot.set(x, y, levels[min(steps, len(levels))-1], role)
		}
	}
	for minute := 0; minute < minutes; minute += 10 {
		if plot.w >= 45 || minute%20 == 0 {
			axis.put(minute*plot.w/minutes, 0, muted(s.p.In(survey.At.Add(time.Duration(minute)*time.Minute)).Format("15:04")))
		}
	}
}

func (s *scene) waveBetween(from, to time.Time) bool {
	return slices.ContainsFunc(s.verdict.Findings, func(f triage.Finding) bool {
		return f.Wave != nil && f.Wave.From.Before(to) && !f.Wave.To.Before(from)
	})
}

func (s *scene) cohorts(w int) []line {
	survey := s.Detail.Survey
	if survey == nil {
		return nil
	}
	var rows [][]line
	for _, c := range survey.Cohorts {
		family := plain(s.p.Escape(c.Family))
		if slices.ContainsFunc(s.verdict.Findings, func(f triage.Finding) bool {
			return f.Wave != nil && f.Wave.Family == c.Family && !f.Wave.From.After(c.To) && !f.Wave.To.Before(c.From)
		}) {
			family = in(themes.Caution, s.g.Alarm+" "+s.p.Escape(c.Family))
		}
		rows = append(rows, []line{family, plain(s.p.Arg(triage.About(c.Keys))), s.countdown(c.From), plain(s.when(c.From)),
			plain(s.lasted(c.From, c.To)), muted(s.p.Arg(triage.About(c.Around)))})
	}
	return s.listing(w, s.p.T("screen.expiry.cohorts"), "", "", s.p.T("screen.expiry.none"), []column{
		{title: s.p.T("screen.col.family"), gives: true}, figures(s.p.T("screen.col.keys")), figures(s.p.T("screen.col.expires")),
		figures(s.p.T("screen.col.time")), figures(s.p.T("screen.col.within")), figures(s.p.T("screen.col.around")),
	}, rows)
}
