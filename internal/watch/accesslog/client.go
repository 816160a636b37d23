package accesslog

import (
	"net/netip"
	"slices"
	"strings"
)

// sharedSpace is where carriers and clouds put their own balancers (RFC 6598).
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// isInternal reports whether only a site's own machines can have the address.
func isInternal(a netip.Addr) bool {
	return a.IsPrivate() || a.IsLoopback() || a.IsLinkLocalUnicast() || sharedSpace.Contains(a)
}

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
	logged, _, _ = strings.Cut(logged, ",")
	peer, isAddress := address(logged)
	switch {
	case isAddress:
		r.Client = peer.String()
	case logged != "-" && logged != "unix:":
		r.Client = logged
	}
	behindProxy := r.Client == "" || isAddress && isInternal(peer)
	if visitor, ok := forwardedVisitor(forwardedFor); ok && behindProxy && visitor != peer {
		r.Client, r.Proxy = visitor.String(), r.Client
	}
}

// forwardedVisitor returns the last address before the site's own. The visitor may have made up any that come earlier.
func forwardedVisitor(chain string) (netip.Addr, bool) {
	hops := strings.Split(chain, ",")
	for _, hop := range slices.Backward(hops) {
		if a, ok := address(hop); !ok || !isInternal(a) {
			return a, ok
		}
	}
	// The visitor is on the site's own network. With a port, this would be an upstream server's address.
	first, err := netip.ParseAddr(strings.TrimSpace(hops[0]))
	return first.Unmap(), err == nil
}
