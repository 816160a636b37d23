package observe

import (
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Wave is a family's densest window of expiry within the hour.
type Wave struct {
	triage.Cohort
	FamilyKeys, AllKeys float64
	AllSampled          int
	// Turnover is how many of its keys expire in such a window merely because they are written steadily, with one TTL, or as marks of absent rows.
	Turnover float64
}

const (
	waveHorizon  = time.Hour
	cohortWindow = 10 * time.Second
	// Keys with a TTL as short as this may all end with the minute, as counters do.
	shortTTL = 2 * time.Minute
	// surveyEcho is how long the survey takes to see an emptied cache as it is.
	surveyEcho = 10 * time.Second
	// The first polls do not show yet how fast keys are written.
	pollsToKnowInflow = 4
)

// countMarkers estimates how many keys lately written stand for rows that do not exist. Nobody misses those when they expire.
func (o *Observer) countMarkers(f *Facts) float64 {
	const memory = 10 * time.Minute
	span := f.Recent.Newest().Span
	if o.markers *= math.Exp(-span.Seconds() / memory.Seconds()); f.Later.Empties.Clear(least.Likely, 0) {
		o.markers += max(0, min(f.Later.Empties.Extra(), f.Later.NewKeys.Extra())) * span.Seconds()
	}
	return o.markers
}

func (o *Observer) waves(f *Facts, p *profile.Profile) (list []Wave) {
	recent, markers := f.Recent, o.countMarkers(f)
	survey, now := p.Survey(), recent.Newest()
	if survey == nil || len(recent) < pollsToKnowInflow || f.At.Sub(o.emptiedAt).Abs() < surveyEcho {
		return nil
	}
	for _, c := range survey.Cohorts {
		listed := slices.ContainsFunc(list, func(w Wave) bool { return w.Family == c.Family })
		if listed || !c.From.After(now.At) || c.From.Sub(now.At) > waveHorizon || keyname.Guarded(c.Family) || !Named(c.Family) {
			continue
		}
		family := p.Surveyed(c.Family)
		inflow := max(p.Level(signal.NewKeys).Median(), recent.Last(cohortWindow).Mean(signal.NewKeys).V/2)
		if usual := p.Family(c.Family); usual != nil && usual.Written.Known() {
			inflow = usual.Written.Median()
		}
		window := cohortWindow
		if family.MaxTTL <= shortTTL {
			window = max(window, min(c.To.Sub(survey.At), 2*cohortWindow))
		}
		list = append(list, Wave{Cohort: c, FamilyKeys: family.Keys, AllKeys: survey.Keys, AllSampled: survey.Sampled, Turnover: inflow*window.Seconds() + markers/2})
	}
	return list
}
