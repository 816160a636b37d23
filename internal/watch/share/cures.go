package share

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	maxCures = 64
	// settling is how long a cure that has been applied, and is being measured, still bars the same one.
	// A warm lands in milliseconds, and the second person's key comes seconds later.
	settling = 30 * time.Second
	// maxText bounds, in bytes, an event or a run that a viewer sends.
	maxText = 16 << 10
)

// cure is a run in someone's process.
type cure struct {
	seat     *seat
	run      triage.Run
	subjects []uint64
	changed  time.Time // its outcome
}

func (c *cure) isOver() bool { return c.run.Outcome.Final() }

func (c *cure) isStale() bool { return c.isOver() && time.Since(c.changed) > triage.OutcomeStays }

func (c *cure) bars(claim Claim) bool {
	atWork := c.run.Outcome == triage.Applying || c.run.Outcome == triage.Measuring && time.Since(c.changed) < settling
	if !atWork || c.run.Action != claim.Run.Action {
		return false
	}
	shared := func(subject uint64) bool { return slices.Contains(c.subjects, subject) }
	return len(c.subjects) == 0 || len(claim.Subjects) == 0 || slices.ContainsFunc(claim.Subjects, shared)
}

// seat is one process's place at the hub. Its fields are guarded by the hub's mu.
type seat struct {
	hub   *Hub
	name  string
	cured bool // it has entered a cure
}

// Seat returns the place of the collector's own operator.
func (h *Hub) Seat(name string) Seat { return &seat{hub: h, name: name} }

func (s *seat) Claim(claim Claim) error {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.cures {
		if c.seat != s && c.bars(claim) {
			return triage.Refuse("team.cure.taken", triage.Name(c.run.By), triage.Name(string(c.run.Action)), triage.Clock(c.run.Began))
		}
	}
	if c := s.enter(claim.Run); c != nil {
		c.subjects = claim.Subjects
		h.tellPresence()
	}
	return nil
}

func (s *seat) Report(p Progress) {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, run := range p.Runs {
		s.enter(run)
	}
	if len(p.Runs) > 0 {
		h.tellPresence()
	}
	// Only someone who is seen to cure can have traffic left out of the verdict.
	if !s.cured || h.monitor == nil {
		return
	}
	if p.Load != nil {
		h.ledger.Add(*p.Load)
	}
	for _, e := range p.Events {
		e.At, e.By = time.Time{}, s.name
		if (e.Kind == triage.Cured || e.Kind == triage.Proved) && fits(e) {
			h.monitor.Note(e)
		}
	}
}

// enter adds or updates a run. It returns nil for one that there is no room for.
func (s *seat) enter(run triage.Run) *cure {
	h := s.hub
	if !fits(run) {
		return nil
	}
	// A viewer that has attached afresh has a new seat.
	at := slices.IndexFunc(h.cures, func(c *cure) bool { return c.run.ID == run.ID && c.run.By == s.name })
	if at < 0 {
		if over := slices.IndexFunc(h.cures, (*cure).isOver); over >= 0 && len(h.cures) >= maxCures {
			h.cures = slices.Delete(h.cures, over, over+1)
		}
		if len(h.cures) >= maxCures {
			return nil
		}
		at, h.cures = len(h.cures), append(h.cures, &cure{run: triage.Run{Began: time.Now()}})
	}
	c := h.cures[at]
	if c.run.Outcome != run.Outcome {
		c.changed = time.Now()
	}
	run.By, run.Began = s.name, c.run.Began
	c.seat, c.run, s.cured = s, run, true
	return c
}

// abandon ends the cures of someone who has gone, and reports whether there were any. The caller holds mu.
func (h *Hub) abandon(s *seat) (found bool) {
	for _, c := range h.cures {
		if c.seat == s && !c.isOver() {
			c.run.Outcome, c.run.Text, c.changed = triage.CannotTell, triage.M("team.cure.abandoned"), time.Now()
			found = true
		}
	}
	return found
}

// fits reports whether a value is small and shallow enough to lie within a frame or a Presence.
func fits[T any](v T) bool {
	b, err := record.Marshal([1][1][1][1]T{{{{v}}}})
	return err == nil && len(b) <= maxText
}
