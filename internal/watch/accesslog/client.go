package accesslog

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/block"
)

// address reads one, with or without its port.
func address(s string) (netip.Addr, bool) {
	s = strings.TrimSpace(s)
	if withPort, err := netip.ParseAddrPort(s); err == nil {
		return withPort.Addr().Unmap(), true
	}
	a, err := netip.ParseAddr(s)
	return a.Unmap(), err == nil
}

// setClient takes what the server logged as its client, and the X-Forwarded-For header, if that is logged too.
// Anyone can send the header, so it counts only if the request came from one of the site's own machines.
func (r *Request) setClient(logged, forwardedFor string) {
	// A chain in this place has been trusted by the server.
	logged, _, r.Forwarded = strings.Cut(logged, ",")
	peer, isAddress := address(logged)
	switch {
	case isAddress:
		r.Client = peer.String()
	case logged != "-" && logged != "unix:":
		r.Client = logged
	}
	behindProxy := r.Client == "" || isAddress && block.IsInternal(peer)
	visitor, ok := forwardedVisitor(forwardedFor)
	if !ok {
		return
	}
	if behindProxy && visitor != peer {
		r.Client, r.Proxy = visitor.String(), r.Client
	}
	r.Forwarded = r.Forwarded || behindProxy || visitor == peer
	firstHop, _, _ := strings.Cut(forwardedFor, ",")
	origin, _ := address(firstHop)
	r.Relays = origin != visitor || !behindProxy && visitor != peer
}

// forwardedVisitor returns the last address before the site's own. The visitor may have made up any that come earlier.
func forwardedVisitor(chain string) (netip.Addr, bool) {
	hops := strings.Split(chain, ",")
	for _, hop := range slices.Backward(hops) {
		if a, ok := address(hop); !ok || !block.IsInternal(a) {
			return a, ok
		}
	}
	// The visitor is on the site's own network. With a port, this would be an upstream server's address.
	first, err := netip.ParseAddr(strings.TrimSpace(hops[0]))
	return first.Unmap(), err == nil
}
