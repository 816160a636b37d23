// Package accesslog reads a web server's access log, to say how the site answers, and which URLs and clients rose with a fault.
package accesslog

import (
	"fmt"
	"strings"
	"time"
)

// Request is one line of the log. All of it is untrusted.
type Request struct {
	At     time.Time // zero if the log does not say
	Client string    // the visitor; "" if the log does not say
	Proxy  string    // the address that passed the request on; "" if the visitor came directly, or the log does not say
	// Forwarded says that Client was named by a proxy, and Relays that Client in turn names a visitor before it.
	Forwarded, Relays bool

	Agent  string // the User-Agent; "" if the log does not say
	Method string
	Target string // the path and the query, as they can be asked for again; it begins with a slash
	Status int    // 0 if the log does not say
	Took   time.Duration
	Timed  bool // the log gives Took, in a unit that is known
}

// Parse reads a line of text or of JSON, in any of the formats that the manual lists.
func Parse(line string) (Request, bool) {
	line = strings.TrimSpace(line)
	var r Request
	if strings.HasPrefix(line, "{") {
		r = parseJSON(line)
	} else {
		r = parseText(line)
	}
	// A proxy logs the whole URL.
	if _, rest, whole := strings.Cut(r.Target, "://"); whole && r.Target[0] != '/' {
		_, path, _ := strings.Cut(rest, "/")
		r.Target = "/" + path
	}
	r.Target = percentEncode(r.Target, func(c byte) bool { return c <= ' ' || c > '~' || c == '"' || c == '\\' })
	return r, strings.HasPrefix(r.Target, "/")
}

func splitRequest(line string) (method, target string) {
	method, target, _ = strings.Cut(line, " ")
	target, _, _ = strings.Cut(target, " ")
	return method, target
}

// percentEncode spells the chosen bytes as a browser does.
func percentEncode(s string, chosen func(byte) bool) string {
	var b []byte
	copied := 0
	for i := range len(s) {
		if chosen(s[i]) {
			b = fmt.Appendf(append(b, s[copied:i]...), "%%%02X", s[i])
			copied = i + 1
		}
	}
	if b == nil {
		return s
	}
	return string(b) + s[copied:]
}

// parseTime reads the stamps of the common format, of HAProxy, which has no zone, and of the rest.
func parseTime(stamp string) time.Time {
	for _, layout := range []string{"02/Jan/2006:15:04:05 -0700", time.RFC3339, "02/Jan/2006:15:04:05"} {
		if t, err := time.Parse(layout, stamp); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
