package calm

import (
	"context"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// Alarm is a finding that was an incident or a cache fault, as it was when it first was either. On this site each is false.
type Alarm struct {
	Kind   triage.Kind
	During string // the jobs that were at work
	At     time.Time
}

// Tally is what a detector said of a stretch.
type Tally struct {
	Alarms []Alarm
	// A finding can count among both the Incidents and the CacheFaults. Warnings are the findings that were neither.
	Incidents, CacheFaults, Warnings int
}

// Watch gives the detector a stretch of the site's samples, without some evidence. It stops early if the context ends.
func (s *Site) Watch(ctx context.Context, d score.Detector, stretch time.Duration, lacking ...triage.Evidence) Tally {
	var t Tally
	var want triage.Wanted
	findings, incidents, faults := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for end := s.now.Add(stretch); s.now.Before(end) && ctx.Err() == nil; {
		v := d.Step(score.SampleWithout(s.Poll(want), lacking...))
		want = v.Want
		for _, f := range v.Findings {
			findings[f.ID] = true
			known := incidents[f.ID] || faults[f.ID]
			if f.Severity() == triage.Incident {
				incidents[f.ID] = true
			}
			if score.IsCacheFault(f.Kind) {
				faults[f.ID] = true
			}
			if !known && (incidents[f.ID] || faults[f.ID]) {
				t.Alarms = append(t.Alarms, Alarm{Kind: f.Kind, During: strings.Join(s.AtWork(), ", "), At: s.now})
			}
		}
	}
	t.Incidents, t.CacheFaults, t.Warnings = len(incidents), len(faults), len(findings)-len(t.Alarms)
	return t
}
