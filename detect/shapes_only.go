package detect

import (
	"github.com/cachetriage/cachetriage/internal/triage"
)

// ShapesOnly names faults as a person does from two charts. It is the yardstick for Detector.
type ShapesOnly struct{ d *Detector }

// NewShapesOnly returns a yardstick that knows nothing yet.
func NewShapesOnly() *ShapesOnly { return &ShapesOnly{New()} }

// Step judges the next sample.
func (s *ShapesOnly) Step(sample triage.Sample) triage.Verdict {
	d := s.d
	d.read(sample)
	f := triage.Finding{Since: sample.At, Felt: true, Confidence: triage.Low}
	switch shapes := d.shapes(lately); {
	case len(d.shards.down()) > 0:
		f.Kind, f.Cause = triage.Avalanche, triage.RedisDown
	case shapes.HitRate == triage.Cliff && shapes.DBReads == triage.BroadClimb:
		f.Kind = triage.Avalanche
	case shapes.HitRate == triage.SlowDecline && shapes.DBReads == triage.BroadClimb:
		f.Kind = triage.Penetration
	case shapes.DBReads == triage.NarrowSpike:
		f.Kind = triage.Breakdown
	}
	if f.Kind != "" {
		d.report(f, "", lately, 0)
	}
	d.cases.closeLapsed(d.now().clock)
	if d.calm() {
		d.usual.learn(d.now(), &d.detail)
	}
	return d.verdict()
}
