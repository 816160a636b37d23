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
	var seen []string
	for _, c := range survey.Cohorts {
		if slices.Contains(seen, c.Family) || !c.From.After(now.At) || c.From.Sub(now.At) > waveHorizon || keyname.Guarded(c.Family) || !Named(c.Family) {
			continue
		}
		seen = append(seen, c.Family)
		if o.isRenewed(c, survey, now.At) {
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

// deadline is when a family's cohort was last seen to be due, and until when it is known for one that is renewed in time.
type deadline struct {
	due, renewedUntil time.Time
	large             bool // in a family with no wave, the densest window moves by chance
}

// isRenewed reports whether the family's cohort has been put off before it was due, as by a job that writes its keys anew.
// That is trusted until half of the time that it then had is gone, so that a job which stops is still noticed.
func (o *Observer) isRenewed(c triage.Cohort, survey *triage.Survey, now time.Time) bool {
	const mostFamilies, overAround = 64, 5
	d := o.deadlines.Touch(c.Family, mostFamilies)
	gone := !slices.ContainsFunc(survey.Cohorts, func(other triage.Cohort) bool {
		return other.Family == c.Family && other.From.Sub(d.due).Abs() <= cohortWindow
	})
	if gone && d.large && d.due.After(now) && c.From.After(d.due) {
		d.renewedUntil = now.Add(c.From.Sub(now) / 2)
	}
	d.due, d.large = c.From, c.Keys >= overAround*c.Around && c.Keys >= least.Some*survey.Keys
	return now.Before(d.renewedUntil)
}
