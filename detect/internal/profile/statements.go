package profile

import (
	"cmp"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const maxStatements = 128

// Statement is what one shape usually does.
type Statement struct {
	Calls, Empty, Running signal.Level
	calls, rows           float64 // summed over the lessons
	// Varies says that it is run for many ids, as a cache's query is.
	Varies bool
	lastID string
	known  bool
}

// Statement returns what is usual for a shape. One that never ran in calm has levels of 0.
func (p *Profile) Statement(shape string) *Statement {
	if s := p.statements.Get(shape); s != nil {
		return s
	}
	return &Statement{}
}

// CountsStatements reports whether the server counted statements in calm, so that one which it did not list was not run.
func (p *Profile) CountsStatements() bool { return p.statementLessons > 0 }

// FindsRows reports whether the digests have shown it to send a row in calm. One that never has fills no cache.
func (s *Statement) FindsRows() bool { return s.rows > 0 }

// EmptyCalls estimates how many calls found nothing, from the rows that one usually sends.
func (s *Statement) EmptyCalls(now triage.Statement) float64 {
	return max(0, now.Calls-now.Rows/max(1, triage.Of(s.rows/s.calls).V))
}

func (p *Profile) touchStatement(shape string) *Statement {
	s := p.statements.Touch(shape, maxStatements)
	if !s.known { // it was idle in the lessons so far
		s.known = true
		for range min(p.statementLessons, int(LearnFor/lesson)) {
			s.Calls.Learn(0, p.traffic(), lesson)
			s.Empty.Learn(0, p.traffic(), lesson)
		}
		for range min(p.lessons-1, int(LearnFor/lesson)) {
			s.Running.Learn(0, 0, lesson)
		}
	}
	return s
}

func (p *Profile) learnStatements(w signal.Window, span time.Duration) {
	list, seconds := w.Statements()
	at := w.Newest().At
	ran, running := map[string]triage.Statement{}, map[string]int{}
	for _, now := range list {
		s := p.touchStatement(now.Shape)
		s.Varies = s.Varies || now.Column != ""
		s.calls, s.rows, ran[now.Shape] = s.calls+now.Calls, s.rows+now.Rows, now
	}
	processes := w.Newest().Detail.Processes
	if processes != nil {
		for _, pile := range processes.Running {
			p.touchStatement(pile.Shape)
			running[pile.Shape] = max(pile.Count, pile.ShapeCount)
		}
		for _, pile := range processes.Running {
			if w.Newest().Clock <= 2*LearnFor && NeverUsual(pile, Age(pile, at)) {
				running[pile.Shape] = 0
			}
		}
	}
	for _, r := range w {
		for _, e := range r.Detail.Executions {
			s := p.touchStatement(e.Shape)
			s.Varies, s.lastID = s.Varies || e.ID != "" && s.lastID != "" && e.ID != s.lastID, cmp.Or(e.ID, s.lastID)
		}
	}
	for shape, s := range p.statements.All() {
		if seconds > 0 {
			s.Calls.Learn(ran[shape].Calls, p.traffic(), span)
			s.Empty.Learn(s.EmptyCalls(ran[shape]), p.traffic(), span)
		}
		if processes != nil {
			s.Running.Learn(float64(running[shape]), 0, span)
		}
	}
	if seconds > 0 {
		p.statementLessons++
	}
}

// NeverUsual reports whether statements that run at the launch are a fault on any site: they are very slow, or slow and identical.
func NeverUsual(group triage.Pile, age time.Duration) bool {
	return age >= 3*least.Slow || age >= least.Slow && group.Count >= least.Pile && len(group.Values) > 0
}

// Age is how long the oldest of a group has run, and never more than was measured.
func Age(group triage.Pile, now time.Time) time.Duration {
	if !group.Began.IsZero() {
		return now.Sub(group.Began)
	}
	return max(0, group.Oldest-time.Second) // MySQL calls a statement a second old as soon as the second changes
}
