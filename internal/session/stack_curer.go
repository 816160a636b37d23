package session

import (
	"context"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// stackCurer keeps a viewer's cures to what its accounts and its view allow.
type stackCurer struct {
	*SharedCurer
	stack *Stack
}

// Curer cures with this process's own accounts, never the collector's.
func (s *Stack) Curer() triage.Curer { return stackCurer{s.curer, s} }

func (c stackCurer) Actions() []triage.Offer { return c.allowed(c.SharedCurer.Actions()) }

func (c stackCurer) Offers(f triage.Finding) []triage.Offer {
	return c.allowed(c.SharedCurer.Offers(f))
}

func (c stackCurer) allowed(offers []triage.Offer) []triage.Offer {
	for i := range offers {
		if !c.stack.hasAccounts() && !offers[i].Action.Prints() {
			offers[i].Unavailable, offers[i].NeedsAccounts = triage.M("team.no-accounts"), true
		}
	}
	return offers
}

// Plan takes no key or pattern from a redacted finding, where it would stand for others. The plan then asks for it.
func (c stackCurer) Plan(ctx context.Context, r triage.Request) (triage.Plan, error) {
	c.stack.mu.Lock()
	redacted := c.stack.redacted
	c.stack.mu.Unlock()
	if redacted && r.Finding != nil {
		found := *r.Finding
		found.Keys, found.IDs, found.Families, found.Wave, found.Traffic = nil, nil, nil, nil, nil
		r.Finding = &found
	}
	return c.SharedCurer.Plan(ctx, r)
}
