// Package detect names cache faults from a stream of samples. It is a deterministic fold with bounded
// state: no I/O, no clock, no goroutines. Each sample passes through the stages under internal, in the order of Step.
package detect

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/profile"
	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/track"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// resumeWithin is the age past which the history's levels say little about the present load.
	resumeWithin = 5 * time.Minute
	// acceptAfter is how long extra load that nothing explains lasts before it is taken for the new usual.
	acceptAfter = 15 * time.Minute
	// mostDialling is how many polls at the start may go to reaching the servers.
	mostDialling = 5
)

// Detector holds what has been learned. It is not safe for concurrent use.
type Detector struct {
	recent   signal.Window
	profile  profile.Profile
	observer observe.Observer
	tracker  track.Tracker
	alerts   alerts

	// noCalm says that the levels were learned during a fault that was there from the start.
	noCalm   bool
	resumed  *triage.Frame
	dialling int // polls at the start in which a server was still being reached
}

// New returns a detector that knows nothing yet.
func New(limits triage.Thresholds) *Detector { return &Detector{alerts: alerts{limits: limits}} }

// Step judges the next sample.
func (d *Detector) Step(s triage.Sample) triage.Verdict {
	facts := d.observe(s)
	d.tracker.Update(rules.Evaluate(facts, d.tracker.Rows(facts.Clock)), facts, &d.profile)
	accepted := d.learn(facts)
	v := d.verdict(facts)
	v.Accepted, v.Want = accepted, d.tracker.Attributor.Want(facts, &d.profile)
	if key := d.observer.Recalled; key != "" && facts.Clock < profile.LaunchSpan {
		v.Want.Keys = append(v.Want.Keys, key)
	}
	return v
}

func (d *Detector) observe(s triage.Sample) *observe.Facts {
	d.takeHistory(s.At)
	d.awaitServers(s)
	d.recent = d.recent.Push(s)
	d.profile.Follow(d.recent.Newest())
	return d.observer.Observe(d.recent, &d.profile, d.tracker.Has(triage.Avalanche))
}

// learn teaches the profile a calm poll. It returns what to tell the operator if a new level has been accepted.
func (d *Detector) learn(facts *observe.Facts) (accepted triage.Msg) {
	switch {
	case d.tracker.LoneLoad(facts.Clock) >= acceptAfter:
		d.tracker.Close()
		d.profile.Restart(d.recent.Last(profile.LaunchSpan))
		return triage.M("load.accepted", triage.Rate(d.profile.Level(signal.Reads).Median()), triage.Duration(acceptAfter))
	case facts.Standing != nil || facts.Filling != nil:
		d.noCalm = true
	case !d.tracker.Calm() || facts.Outage != nil || facts.Loss.Emptied():
	case d.noCalm:
		d.noCalm = false
		d.profile.Restart(d.recent.Last(3 * time.Second)) // since the fault ended
	default:
		d.profile.Learn(d.recent)
	}
	return accepted
}

// Relearn forgets the usual levels, and so the findings that rest on them.
func (d *Detector) Relearn() {
	d.recent, d.profile = d.recent.Polls(1), profile.Profile{Trusted: true}
	d.noCalm = false
	d.observer.Forget()
	d.tracker.Close()
}

// Resume offers a frame of the history. If the last one offered is fresh at the
// first Step, the detector starts from its usual levels and open findings.
func (d *Detector) Resume(f triage.Frame) {
	if len(d.recent) == 0 {
		d.resumed = &f
	}
}

func (d *Detector) takeHistory(now time.Time) {
	f := d.resumed
	if d.resumed = nil; f == nil || now.Sub(f.Sample.At).Abs() >= resumeWithin {
		return
	}
	d.profile.Seed(f.Verdict.Usual)
	d.tracker.Inherited = slices.Clone(f.Verdict.Findings)
	for _, finding := range f.Verdict.Findings {
		d.observer.Recall(finding)
	}
}

// awaitServers starts the clock at the first poll that reaches every server, so that a slow link does not hide what that poll finds under way.
func (d *Detector) awaitServers(s triage.Sample) {
	if len(d.recent) == 1 && d.dialling > 0 {
		d.recent = nil
	}
	connecting := slices.ContainsFunc(s.Nodes, func(n triage.Node) bool { return n.Status == triage.Connecting && n.Source != triage.Probe })
	if d.dialling++; len(d.recent) > 0 || !connecting || d.dialling > mostDialling {
		d.dialling = 0
	}
}
