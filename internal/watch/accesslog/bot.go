package accesslog

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/block"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// neighbourShare is the most of the usual traffic that its network may carry. A CDN's edges lie close together.
	neighbourShare = 0.05
	// visitorShare is the least of the usual traffic that must be seen to come straight from its visitors.
	visitorShare = 0.75
	// statusClosed is nginx's, for a connection that it closed without an answer.
	statusClosed = 444
)

// searchEngine is one that drops from its index the pages that it is refused.
var searchEngine = regexp.MustCompile(`(?i)googlebot|bingbot|baiduspider|yandexbot|applebot|duckduckbot|sogou`)

// conduct is what a client's requests show beyond their number.
type conduct struct {
	agent     string
	shared    bool // it passed others' requests on, or sent several User-Agents
	forwarded bool
	refused   float64 // by the web server, and so no load on the application
}

func (c conduct) with(other conduct) conduct {
	c.shared = c.shared || other.shared || c.agent != other.agent
	c.forwarded = c.forwarded || other.forwarded
	c.refused += other.refused
	return c
}

// isOneVisitor needs evidence: with no User-Agent and no X-Forwarded-For, a CDN's edge looks just like a visitor.
func (c *conduct) isOneVisitor() bool {
	return c != nil && !c.shared && (c.forwarded || c.agent != "" && c.agent != "-")
}

// learnConduct adds a second's conduct to the usual, and forgets a client that has long been away: its address may have changed hands.
func (h *history) learnConduct(t tally) {
	const faded = 0.01 // of a request
	usual := make(map[string]*conduct, len(h.usual.clients))
	for name, n := range h.usual.clients {
		if n > faded {
			usual[name] = together(h.usual.conduct[name], t.conduct[name])
		}
	}
	h.usual.conduct = usual
}

// together takes nil for a client that was not seen.
func together(a, b *conduct) *conduct {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(a.with(*b))
}

func (t tally) noteConduct(client string, r Request) {
	c := conduct{agent: r.Agent[:min(len(r.Agent), maxName)], shared: r.Relays, forwarded: r.Forwarded}
	if r.Status == http.StatusForbidden || r.Status == http.StatusTooManyRequests || r.Status == statusClosed {
		c.refused = 1
	}
	if before, known := t.conduct[client]; known {
		*before = before.with(c)
	} else if t.clients[client] > 0 {
		c.agent = strings.Clone(c.agent)
		t.conduct[strings.Clone(client)] = new(c)
	}
}

// bot returns the client if the rise is its doing and no other visitor is seen to depend on its address. In doubt it returns nil.
func (h *history) bot(window []tally, seconds float64, top triage.Riser) *triage.Bot {
	var seen *conduct
	var own, all float64
	for _, t := range window[:len(window)-1] {
		own, all = own+t.clients[top.Name], all+t.urls["/*"]
		seen = together(seen, t.conduct[top.Name])
	}
	if seen == nil || seen.shared || seen.refused > own/2 || searchEngine.MatchString(seen.agent) {
		return nil
	}
	client, ok := block.Parse(top.Name, seen.forwarded)
	if !ok || !top.Usual.OK || top.Usual.V > block.StrangerRate || h.networkCarriesVisitors(client.Addr()) || !h.namesVisitors() {
		return nil
	}
	others := (all - own) / seconds
	usual := h.usual.urls["/*"] / h.usualSeconds
	// If the other visitors have gone, they may now come through this address, as after a balancer's failover.
	if others < usual/2 || top.Rate < bulk*(top.Rate+others-usual) {
		return nil
	}
	return &triage.Bot{Address: top.Name, Forwarded: seen.forwarded}
}

// namesVisitors reports whether the log's addresses are usually the visitors' own. If they may be a CDN's,
// then so may a new one, even if it has carried only the bot so far. The site's own machines say nothing of that.
func (h *history) namesVisitors() bool {
	var visitors, all float64
	for name, n := range h.usual.clients {
		if a, err := netip.ParseAddr(name); err == nil && block.IsInternal(a) {
			continue
		}
		all += n
		if _, ok := block.Parse(name, false); ok && h.usual.conduct[name].isOneVisitor() {
			visitors += n
		}
	}
	return visitors > visitorShare*all
}

func (h *history) networkCarriesVisitors(a netip.Addr) bool {
	bits := 16
	if a.Is6() {
		bits = 32
	}
	network := netip.PrefixFrom(a, bits)
	var near, all float64
	for name, n := range h.usual.clients {
		all += n
		if other, err := netip.ParseAddr(name); err == nil && network.Contains(other) {
			near += n
		}
	}
	return near > neighbourShare*all
}
