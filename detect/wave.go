package detect

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
)

const (
	waveHorizon = time.Hour
	// A cohort near the threshold would flicker from one survey to the next.
	waveHold     = 4 * time.Second
	cohortWindow = 10 * time.Second
)

// judgeWaves warns of a cohort of keys that will expire together.
func (d *Detector) judgeWaves() {
	survey, r := d.usual.families.survey, d.now()
	if survey == nil || len(d.recent) < 4 {
		return
	}
	for _, c := range survey.Cohorts {
		open := d.cases.get(triage.ExpiryWave, c.Family)
		// A survey takes a while to see an emptied cache as it is.
		if open == nil && survey.At.Sub(d.cases.endOfAvalanche).Abs() < 15*time.Second {
			continue
		}
		if open != nil && open.Until.Equal(r.at) || !c.From.After(r.at) || c.From.Sub(r.at) > waveHorizon || !d.isWave(c, survey, open != nil) {
			continue
		}
		family, _ := d.usual.families.surveyed(c.Family)
		f := triage.Finding{Kind: triage.ExpiryWave, Since: r.at, Families: []string{c.Family}, Wave: &c}
		f.Confidence = confidence(true, c.Sampled >= 100)
		f.Summary = triage.M("wave.summary", triage.About(c.Keys), triage.Pattern(c.Family), triage.Clock(c.From), triage.Duration(c.From.Sub(r.at).Round(time.Second)))
		f.Evidence = []triage.Msg{
			triage.M("evidence.cohort", triage.Percent(min(1, c.Keys/max(1, family.Keys))), triage.Duration(max(time.Second, c.To.Sub(c.From).Round(time.Second)))),
			triage.M("evidence.sampled", triage.Count(c.Sampled), triage.Count(survey.Sampled)),
		}
		d.report(f, c.Family, lately, waveHold)
	}
	d.cases.close(func(o *openCase) bool { return o.Wave != nil && !o.Wave.From.After(r.at) })
}

func (d *Detector) isWave(c triage.Cohort, survey *triage.Survey, open bool) bool {
	margin := 1.0
	if open {
		margin = 0.6
	}
	families := &d.usual.families
	family, _ := families.surveyed(c.Family)
	// Keys that are written steadily with one TTL expire as steadily: that is no wave, however few came before.
	inflow := families.of(c.Family).distinct.median
	if families.lessons == 0 {
		inflow = max(d.usual.levels[kept].median, d.recent.last(cohortWindow).mean(kept).V/2)
	}
	turnover := cohortWindow
	if family.MaxTTL <= 2*time.Minute { // such as counters that all end with the minute
		turnover = max(turnover, min(c.To.Sub(survey.At), 20*time.Second))
	}
	large := c.Keys >= margin*0.1*survey.Keys || c.Keys >= margin*0.5*family.Keys && c.Keys >= margin*0.03*survey.Keys && c.Keys >= 2000
	return large && c.Keys >= margin*200 && float64(c.Sampled) >= margin*30 && c.Keys >= margin*5*c.Around &&
		c.Keys >= margin*2*inflow*turnover.Seconds() && families.holdsRows(c.Family)
}
