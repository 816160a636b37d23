package score

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var never time.Time

// Detector is what is being judged.
type Detector interface {
	Step(triage.Sample) triage.Verdict
}

// Redetect returns the frames with the verdicts of a fresh detector in place of the recorded ones.
// It sees only the evidence that the recording detector asked for.
func Redetect(frames []triage.Frame, d Detector) []triage.Frame {
	again := make([]triage.Frame, len(frames))
	for i, f := range frames {
		again[i] = triage.Frame{Sample: f.Sample, Verdict: d.Step(f.Sample)}
	}
	return again
}

// Rerun is Redetect for scoring. The recording detector may have known a key from evidence that has since been taken away,
// and its lookup would give the key away. So in a Strict run the fresh one sees only the lookups that it would have got itself.
func (t Truth) Rerun(frames []triage.Frame, d Detector) []triage.Frame {
	if t.Strict {
		d = &ownLookups{detector: d}
	}
	return Redetect(frames, d)
}

type ownLookups struct {
	detector Detector
	latest   []triage.Frame // answerPolls at most
}

func (o *ownLookups) Step(s triage.Sample) triage.Verdict {
	if s.Detail != nil {
		s.Detail = new(*s.Detail)
		s.Detail.Lookups = except(s.Detail.Lookups, func(l triage.Lookup) bool {
			return !slices.ContainsFunc(o.latest, func(f triage.Frame) bool { return leadsTo(f, l) })
		})
	}
	v := o.detector.Step(s)
	o.latest = append(o.latest, triage.Frame{Sample: s, Verdict: v})
	o.latest = o.latest[max(0, len(o.latest)-answerPolls):]
	return v
}

const (
	// answerPolls is how long a slow server may take over a lookup.
	answerPolls = 2
	// nearPile is the second that triage.Wanted.VanishedAt looks either way, and one more, since a pile's age may be in whole seconds.
	nearPile = 2 * time.Second
)

// leadsTo reports whether the watcher makes the lookup after this frame. Unasked, it looks up the keys that
// changed as a pile began, and again those that it found absent.
func leadsTo(f triage.Frame, l triage.Lookup) bool {
	near := func(t time.Time) bool { return !l.LastEvent.IsZero() && l.LastEvent.Sub(t).Abs() <= nearPile }
	if want := f.Verdict.Want; slices.Contains(want.Keys, l.Key) || near(want.VanishedAt) {
		return true
	}
	d := f.Sample.Detail
	if d == nil || d.Processes == nil || len(d.Processes.Running) == 0 {
		return false
	}
	pile := d.Processes.Running[0]
	return near(cmp.Or(pile.Began, f.Sample.At.Add(-pile.Oldest))) ||
		slices.ContainsFunc(d.Lookups, func(earlier triage.Lookup) bool { return earlier.Key == l.Key && !earlier.Exists })
}
