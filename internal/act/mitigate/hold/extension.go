package hold

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ttlsListed keys have a line of their own in the plan.
const ttlsListed = 10

// extension is how much later a key that has so much time left is to expire, before its scatter.
func (h holding) extension(e *cure.Env, key string, left time.Duration) time.Duration {
	if !h.capped {
		return h.by
	}
	if planned, ok := h.planned[key]; ok {
		return planned.by
	}
	// What the key was seen to be given outranks the config, and both outrank what is left of it.
	ttl, seen := e.Frames.TTLGiven(key)
	if !seen {
		ttl = e.FamilyOf(key).TTL
	}
	return min(h.by, cure.MostExtension(max(ttl, left)))
}

// listTTLs shows the time left to each key, before the hold and after it.
func (h holding) listTTLs(p *cure.Planner) {
	listed := 0
	for _, key := range h.keys {
		planned, ok := h.planned[key]
		if !ok || listed == ttlsListed {
			continue
		}
		listed++
		left := max(time.Until(planned.expires), 0)
		after := left + withScatter(key, planned.by)
		p.Step("cure.hold.ttl", triage.Key(key), triage.Duration(left.Round(time.Second)), triage.Duration(after.Round(time.Second)))
	}
	if more := len(h.planned) - listed; more > 0 {
		p.Step("cure.hold.ttl-more", triage.Count(more))
	}
}

func withScatter(key string, by time.Duration) time.Duration { return by + cure.Scatter(key, by/10) }

// shorten lowers by to the longest extension that a key will get, and says so if any gets less than was drafted.
func (h *holding) shorten(p *cure.Planner) {
	if !h.capped {
		return
	}
	shortest, longest := h.by, time.Duration(0)
	for _, key := range h.keys {
		by := h.extension(p.Env, key, 0)
		shortest = min(shortest, by)
		_, exists := h.planned[key]
		_, seen := p.Frames.TTLGiven(key)
		if !exists && !seen {
			by = h.by // its TTL will show when it returns
		}
		longest = max(longest, by)
	}
	if shortest < h.by {
		p.Step("cure.hold.capped")
	}
	h.by = p.Duration(optBy, longest, time.Second, cure.MaxExtension)
	p.Title("cure.hold.title", cure.SomeKeys(h.keys), triage.Duration(h.by))
}
