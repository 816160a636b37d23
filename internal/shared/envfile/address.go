package envfile

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Server is what the settings say of Redis or of MySQL.
type Server struct {
	Address  string // as --redis or --mysql takes it, password and all; "" if they name none
	From     string // the variable that gave it
	Warnings []string
}

// address is a URL in parts, each still percent-encoded.
type address struct {
	scheme, user, password, host, path string
	options                            []string // name=value
}

// splitURL ends the login at the last @, so that a password may hold any character. net/url would cut it at a # or a /.
func splitURL(s string) (a address) {
	if scheme, rest, ok := strings.Cut(s, "://"); ok {
		a.scheme, s = strings.ToLower(scheme), rest
	}
	if at := strings.LastIndexByte(s, '@'); at >= 0 {
		a.user, a.password, _ = strings.Cut(s[:at], ":")
		s = s[at+1:]
	}
	s, query, _ := strings.Cut(s, "?")
	a.host, a.path, _ = strings.Cut(s, "/")
	a.options = strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	return a
}

func (a address) String() string {
	s := a.scheme + "://"
	if a.user+a.password != "" {
		s += a.user + ":" + a.password + "@"
	}
	s += a.host + "/" + a.path
	if len(a.options) > 0 {
		s += "?" + strings.Join(a.options, "&")
	}
	return s
}

func (a address) hasOption(name string) bool {
	return slices.ContainsFunc(a.options, func(o string) bool { return strings.HasPrefix(o, name+"=") })
}

// fillLogin supplies what the URL leaves out. Another user's password is of no use.
func (a *address) fillLogin(user, password string) {
	if a.hasOption("password") || a.user != "" && user != "" && a.user != escape(user) {
		return
	}
	a.user, a.password = cmp.Or(a.user, escape(user)), cmp.Or(a.password, escape(password))
}

func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// splitHost takes host, host:port or an IPv6 address. The port is "" if there is none.
func splitHost(s string) (host, port string) {
	if host, port, err := net.SplitHostPort(s); err == nil {
		return host, port
	}
	return strings.Trim(s, "[]"), ""
}

// withPort adds the port, unless the host has its own.
func withPort(s, port string) string {
	host, own := splitHost(s)
	if cmp.Or(own, port) == "" {
		return s
	}
	return net.JoinHostPort(host, cmp.Or(own, port))
}

func isLocal(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

// compare objects if a URL and the separate settings name different servers.
func (r *reading) compare(inURL variable, urlHost string, host variable, port, usualPort string) {
	if host.value == "" || urlHost == "" {
		return
	}
	hostA, portA := splitHost(withPort(urlHost, usualPort))
	hostB, portB := splitHost(withPort(host.value, cmp.Or(port, portA)))
	switch {
	case portA == portB && (strings.EqualFold(hostA, hostB) || isLocal(hostA) && isLocal(hostB)):
	case r.isLaravel():
		r.warnings = append(r.warnings, inURL.name+" and "+host.name+" name different servers; the URL counts, as in Laravel")
	default:
		r.fail("%s and %s name different servers, so it is not known which the application uses", inURL.name, host.name)
	}
}

var flagPrefix = regexp.MustCompile(`^--(?:redis|mysql): `)

// finish has the address checked now, while an error can still name the variable.
func (r *reading) finish(a address, from string, problem error) (Server, error) {
	if problem != nil {
		why, _, _ := strings.Cut(flagPrefix.ReplaceAllString(problem.Error(), ""), " (example:")
		r.fail("%s, or a setting that goes with it: %s", from, why)
	}
	if r.err != nil {
		return Server{}, r.err
	}
	return Server{Address: a.String(), From: from, Warnings: r.warnings}, nil
}
