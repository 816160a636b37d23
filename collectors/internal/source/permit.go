package source

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// RetryForbidden is how long a refused command is left alone: each refusal is logged on the server.
const RetryForbidden = 5 * time.Minute

// Permit remembers that a source was refused, and why.
type Permit struct {
	Gap   triage.Gap
	until time.Time
}

// Allowed reports whether the source may be tried.
func (p *Permit) Allowed(now time.Time) bool { return !now.Before(p.until) }

// Deny rests the source for a while.
func (p *Permit) Deny(gap triage.Gap, pause time.Duration) {
	p.Gap, p.until = gap, time.Now().Add(pause)
}

// Grant forgets the refusal.
func (p *Permit) Grant() { *p = Permit{} }

// Denied reports whether the last try was refused, even if it is time for another.
func (p *Permit) Denied() bool { return !p.Gap.Why.Empty() }

// Note adds the gap, if there is one.
func (p *Permit) Note(gaps []triage.Gap) []triage.Gap {
	if p.Denied() {
		return append(gaps, p.Gap)
	}
	return gaps
}
