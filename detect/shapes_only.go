package detect

import (
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ShapesOnly names faults as a person does from two charts. It is the yardstick for Detector.
type ShapesOnly struct {
	d      *Detector
	open   triage.Finding
	opened int
}

// NewShapesOnly returns a yardstick that knows nothing yet.
func NewShapesOnly() *ShapesOnly { return &ShapesOnly{d: New(triage.Thresholds{})} }

// Step judges the next sample.
func (s *ShapesOnly) Step(sample triage.Sample) triage.Verdict {
	facts := s.d.observe(sample)
	f := triage.Finding{Since: sample.At, HasImpact: true, Confidence: triage.Low}
	switch curves := facts.Curves; {
	case facts.Outage != nil:
		f.Kind, f.Cause = triage.Avalanche, triage.RedisDown
	case curves.HitRateCliff && curves.ReadsHigh:
		f.Kind = triage.Avalanche
	case curves.HitRateDown && curves.ReadsHigh:
		f.Kind = triage.Penetration
	case curves.ReadsSpike:
		f.Kind = triage.Breakdown
	}
	if f.Kind != s.open.Kind {
		s.opened++
		f.ID, f.Summary = string(f.Kind)+"-"+strconv.Itoa(s.opened), f.Title()
		s.open = f
	}
	v := s.d.verdict(facts)
	if s.open.Until = sample.At; f.Kind == "" {
		s.d.learn(facts)
	} else {
		v.State, v.Why, v.Findings = triage.Incident, triage.Msg{}, []triage.Finding{s.open}
	}
	return v
}
