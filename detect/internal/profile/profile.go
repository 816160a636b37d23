// Package profile is what the detector learns of an application while it is calm: the usual levels,
// what each statement and each family of keys usually does, and which statement fills which family.
package profile

import (
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// LearnFor is how much traffic must have been seen before anything is compared with it.
	LearnFor = 5 * time.Second
	// LaunchSpan is how long after the launch a fault may prove to have been there from the start.
	LaunchSpan = 15 * time.Second
	// IdleRate is the lookups a second under which there is nothing to learn from.
	IdleRate = 0.5
	// lesson is the least time that one value covers, which keeps the memory a minute long at any interval.
	lesson = time.Second
)

// Profile is empty as a zero value.
type Profile struct {
	levels     [signal.Count]signal.Level
	statements signal.Table[Statement]
	families   signal.Table[Family]
	survey     *triage.Survey

	taught     time.Duration // how much traffic it has seen
	lessons    int
	lastLesson time.Duration // by the readings' clock
	// Lessons in which the server counted statements, and in which key events were heard.
	statementLessons, familyLessons int

	// Trusted says that the history or the operator vouches for the levels: the watching did not begin in a fault.
	Trusted bool
}

// Learned reports whether it has seen enough to compare with.
func (p *Profile) Learned() bool { return p.taught >= LearnFor-lesson/2 }

// Level returns one signal's level.
func (p *Profile) Level(s signal.Signal) *signal.Level { return &p.levels[s] }

// Learn takes the end of the window for calm.
func (p *Profile) Learn(recent signal.Window) {
	now := recent.Newest()
	if now.Clock-p.lastLesson < lesson-lesson/10 {
		return
	}
	w := recent.Last(lesson)
	span, lookups := time.Duration(w.Seconds()*float64(time.Second)), w.Mean(signal.Lookups)
	// A pause in the traffic must not make its return look like a surge.
	if lookups.OK && lookups.V < IdleRate && p.levels[signal.Lookups].Known() {
		return
	}
	p.lastLesson, p.lessons = now.Clock, p.lessons+1
	for s := range signal.Count { // the hits come first, since the rest follow them
		if v := w.Mean(s); v.OK {
			p.levels[s].Learn(v.V, p.trafficFor(s, p.traffic()), span)
		}
	}
	p.learnStatements(w, span)
	p.learnFamilies(w, span)
	if lookups.V >= IdleRate || !p.levels[signal.Lookups].Known() && w.Mean(signal.Reads).OK {
		p.taught += min(span, LearnFor/2)
	}
}

// traffic is the usual hits a second. No fault of a cache adds many.
func (p *Profile) traffic() float64 { return p.levels[signal.Hits].Median() }

func (p *Profile) trafficFor(s signal.Signal, hits float64) float64 {
	if s.GrowsWithTraffic() {
		return hits
	}
	return 0
}

// Rise compares a signal's mean over a window with what the traffic explains.
func (p *Profile) Rise(s signal.Signal, w signal.Window) signal.Excess {
	if now, l := w.Mean(s), &p.levels[s]; now.OK && l.Known() {
		return l.Rise(now.V, p.trafficFor(s, w.Mean(signal.Hits).V), w.Seconds())
	}
	return signal.Excess{}
}

// Fall says how far a signal's mean over a window is below its level.
func (p *Profile) Fall(s signal.Signal, w signal.Window) signal.Excess {
	if now, l := w.Mean(s), &p.levels[s]; now.OK && l.Known() {
		return l.Fall(now.V, w.Seconds())
	}
	return signal.Excess{}
}

// Usual returns the levels, once they are learned.
func (p *Profile) Usual() (m triage.Metrics) {
	for i := range m {
		if l := &p.levels[i]; l.Known() && p.Learned() {
			m[i] = triage.Of(l.Median())
		}
	}
	return m
}

// Seed starts from the levels of an earlier watch.
func (p *Profile) Seed(usual triage.Metrics) {
	if !usual[triage.Hits].OK {
		return
	}
	for s, v := range signal.Derive(usual) {
		for i := 0; v.OK && i < int(LearnFor/lesson); i++ {
			p.levels[s].Learn(v.V, p.trafficFor(signal.Signal(s), usual[triage.Hits].V), lesson)
		}
	}
	p.taught, p.Trusted = LearnFor, true
}

// Restart forgets the levels, and learns them again from the readings of calm.
func (p *Profile) Restart(calm signal.Window) {
	*p = Profile{survey: p.survey, families: p.families, Trusted: true}
	for _, f := range p.families.All() {
		f.Written, f.Missed = signal.Level{}, signal.Level{}
	}
	for i := range calm {
		p.Learn(calm[:i+1])
	}
	p.taught = LearnFor
}
