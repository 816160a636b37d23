// Package block writes the line that shuts one client out of a site. Only a parsed, public address gets into a line.
package block

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// Program is what a line is written for.
type Program string

// The programs.
const (
	Nginx    Program = "nginx"
	HAProxy  Program = "haproxy"
	Nftables Program = "nftables"
)

// StrangerRate is the most requests a second that an address may usually make, and still be taken for one visitor's.
// More may be a proxy's, an office's or a carrier's.
const StrangerRate = 0.1

// UndoNftables removes every line that was given for nftables, and nothing else.
const UndoNftables = "nft delete table inet cachetriage"

// sharedSpace is where carriers and clouds put their own balancers (RFC 6598).
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// edges are Cloudflare's published ranges, and Google Cloud's balancers. The list will age, so accesslog also tells a CDN by its traffic.
var edges = lists.Map([]string{
	"103.21.244.0/22", "103.22.200.0/22", "103.31.4.0/22", "104.16.0.0/13", "104.24.0.0/14", "108.162.192.0/18", "131.0.72.0/22", "141.101.64.0/18",
	"162.158.0.0/15", "172.64.0.0/13", "173.245.48.0/20", "188.114.96.0/20", "190.93.240.0/20", "197.234.240.0/22", "198.41.128.0/17",
	"2400:cb00::/32", "2405:8100::/32", "2405:b500::/32", "2606:4700::/32", "2803:f800::/32", "2a06:98c0::/29", "2c0f:f248::/32",
	"35.191.0.0/16", "130.211.0.0/22", "2600:2d00:1:1::/64", "2600:2d00:1:b029::/64",
}, netip.MustParsePrefix)

// IsInternal reports whether only a site's own machines can have the address.
func IsInternal(a netip.Addr) bool {
	return a.IsPrivate() || a.IsLoopback() || a.IsLinkLocalUnicast() || sharedSpace.Contains(a)
}

// Client is one that may be blocked.
type Client struct {
	addr netip.Addr
	// Forwarded says that it comes through a proxy, which names it in X-Forwarded-For.
	Forwarded bool
}

// Parse reports false for what is no address, or is one that other visitors come through: a site's own, or a CDN's.
func Parse(address string, forwarded bool) (Client, bool) {
	a, err := netip.ParseAddr(address)
	if err != nil || a.Zone() != "" { // A zone may be any text.
		return Client{}, false
	}
	a = a.Unmap()
	isEdge := slices.ContainsFunc(edges, func(p netip.Prefix) bool { return p.Contains(a) })
	return Client{a, forwarded}, a.IsGlobalUnicast() && !IsInternal(a) && !isEdge
}

// Addr is its address.
func (c Client) Addr() netip.Addr { return c.addr }

// Line returns "" for nftables and a forwarded client, whose packets are the proxy's.
//
// A forwarded client is matched by the header alone. If that was forged, the line
// stops those who forge it, and not the visitor who has the address.
func (c Client) Line(p Program) string {
	switch {
	case p == Nginx:
		// Not deny: a server's own deny discards the allow and deny rules that it inherits, and a location's discard it.
		return fmt.Sprintf("if (%s) { return 403; }", c.nginxTest())
	case p == HAProxy && c.Forwarded:
		return fmt.Sprintf("http-request deny if { req.hdr_ip(X-Forwarded-For) %s }", c.addr)
	case p == HAProxy:
		return fmt.Sprintf("http-request deny if { src %s }", c.addr)
	case c.Forwarded:
		return ""
	}
	family := "ip"
	if c.addr.Is6() {
		family = "ip6"
	}
	// Prerouting sees a container's packets too. The web's ports alone, so that nobody loses SSH.
	return "nft 'add table inet cachetriage; add chain inet cachetriage block { type filter hook prerouting priority -300; }; " +
		fmt.Sprintf("add rule inet cachetriage block %s saddr %s meta l4proto { tcp, udp } th dport { 80, 443 } drop'", family, c.addr)
}

// nginxTest allows for the ::ffff: of a socket that takes both families, and for a port in the header.
func (c Client) nginxTest() string {
	quoted := regexp.QuoteMeta(c.addr.String())
	switch {
	case c.Forwarded && c.addr.Is4():
		return `$http_x_forwarded_for ~ "(^|[ ,:])` + quoted + `($|[ ,:])"`
	case c.Forwarded:
		return `$http_x_forwarded_for ~* "(^|[ ,[])` + quoted + `($|[] ,])"`
	case c.addr.Is4():
		return `$remote_addr ~ "(^|:)` + quoted + `$"`
	}
	return `$remote_addr = "` + quoted + `"`
}
