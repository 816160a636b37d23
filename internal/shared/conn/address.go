// Package conn reaches the servers: it reads their addresses, finds the nodes
// behind them, opens connections tuned for watching, and explains failures in
// one line that never holds a password.
package conn

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// maxAddress leaves room for a cloud IAM token used as the password.
	maxAddress = 16 << 10
	// dialTimeout bounds a connection attempt whose context allows longer.
	dialTimeout = 5 * time.Second
)

// The errors of this file quote nothing of their input: once an address fails
// to parse, any part of it may be a piece of the password.
var (
	errTooLong   = fmt.Errorf("the address is longer than %d KB", maxAddress>>10)
	errAmbiguous = errors.New("cannot tell where the password ends; percent-encode it (@ as %40, ? as %3F, = as %3D)")
	errHost      = errors.New("the host name is not valid")
	errPort      = errors.New("the port must be a number from 1 to 65535")
	errOptions   = errors.New("the options after ? are not name=value pairs; percent-encode their values")
)

var (
	schemeForm = regexp.MustCompile(`^((?i:jdbc|r2dbcs?):[\w:-]{1,40}|[A-Za-z][A-Za-z0-9+._-]{1,30})://`)
	optionForm = regexp.MustCompile(`\?[A-Za-z_-]+=`)
	hostForm   = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)
)

// cutScheme returns the scheme in lower case, or "" if there is none.
func cutScheme(s string) (scheme, rest string) {
	m := schemeForm.FindStringSubmatch(s)
	if m == nil {
		return "", s
	}
	return strings.ToLower(m[1]), s[len(m[0]):]
}

// unescape takes text that is not valid percent-encoding, such as 50%, as typed.
func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// option is a name=value after the ?, decoded.
type option struct{ name, value string }

// options are in the order typed.
type options []option

// get returns the first value of an option, or "".
func (all options) get(name string) string {
	for _, o := range all {
		if o.name == name {
			return o.value
		}
	}
	return ""
}

func cutOptions(s string) (string, options, error) {
	s, query, _ := strings.Cut(s, "?")
	var all options
	// &amp; is how an XML file spells &.
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "&amp;", "&"), "&") {
		name, value, _ := strings.Cut(pair, "=")
		// Unlike in a form, a plus sign in a password is a plus sign.
		decoded, err := url.PathUnescape(value)
		name = unescape(name)
		switch {
		case err != nil || strings.Contains(pair, ";"):
			return "", nil, errOptions
		case !strings.HasSuffix(name, "password") && passwordOption.MatchString(decoded):
			return "", nil, errMisplaced
		case name != "":
			all = append(all, option{name, decoded})
		}
	}
	return s, all, nil
}

// splitHost reads host, host:port, [v6], [v6]:port or a bare IPv6 address.
// The port is "" if there is none.
func splitHost(s string) (host, port string, err error) {
	if strings.ContainsAny(s, "=;&") {
		return "", "", errMisplaced
	}
	s = strings.Replace(s, "%25", "%", 1) // an IPv6 zone in a URL
	bare := strings.TrimSuffix(strings.TrimPrefix(s, "["), "]")
	if _, err := netip.ParseAddr(bare); err == nil {
		return bare, "", nil
	}
	host = s
	if strings.Contains(s, ":") {
		host, port, err = net.SplitHostPort(s)
		if err != nil {
			return "", "", errHost
		}
		if !validPort(port) {
			return "", "", errPort
		}
	}
	if !isIP(host) && !isHostName(host) {
		return "", "", errHost
	}
	return host, port, nil
}

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && n > 0
}

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func hostOf(addr string) string {
	host, _, _ := net.SplitHostPort(addr)
	return host
}

// network tells a socket's path from host:port.
func network(addr string) string {
	if strings.Contains(addr, "/") {
		return "unix"
	}
	return "tcp"
}

// isHostName checks the length apart: as a bound in hostForm, it takes 10 MB to compile.
func isHostName(host string) bool { return len(host) <= 253 && hostForm.MatchString(host) }
