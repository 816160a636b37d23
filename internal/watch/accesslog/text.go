package accesslog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// field is a word of a line, or all that stands in quotes or brackets.
type field struct {
	text   string
	opener byte // '"', '[' or 0
}

// quoted is "" for a field that is not in quotes.
func (f field) quoted() string {
	if f.opener != '"' {
		return ""
	}
	return f.text
}

type fields []field

func splitFields(line string) (all fields) {
	for line != "" {
		var f field
		f, line = nextField(line)
		all, line = append(all, f), strings.TrimLeft(line, " ")
	}
	return all
}

func nextField(line string) (f field, rest string) {
	switch line[0] {
	case '"':
		for i := 1; i < len(line); i++ {
			if line[i] == '\\' {
				i++
			} else if line[i] == '"' {
				return field{line[1:i], '"'}, line[i+1:]
			}
		}
	case '[':
		// An IPv6 address in brackets is followed by its port.
		if inside, rest, _ := strings.Cut(line[1:], "]"); strings.HasPrefix(rest, " ") {
			return field{inside, '['}, rest
		}
	}
	word, rest, _ := strings.Cut(line, " ")
	return field{text: word}, rest
}

// at returns the zero field if there is none there.
func (all fields) at(i int) field {
	if i < 0 || i >= len(all) {
		return field{}
	}
	return all[i]
}

func (all fields) number(i int) int {
	n, _ := strconv.Atoi(all.at(i).text)
	return n
}

// parseText tells the formats apart by where the time stands, beside the request.
func parseText(line string) (r Request) {
	all := splitFields(line)
	request := slices.IndexFunc(all, func(f field) bool { return f.opener == '"' && strings.Contains(f.text, " ") })
	if request < 0 {
		return r
	}
	r.Method, r.Target = splitRequest(all[request].text)
	r.Target = unescape(r.Target)
	stamp := request - 1
	for stamp >= 0 && all[stamp].opener != '[' {
		stamp--
	}
	switch {
	case stamp == 0 && request == 1:
		r.readEnvoy(all)
	case stamp > 0 && stamp == request-1:
		r.readCommon(all, request)
	case stamp > 0 && all.number(stamp+4) != 0:
		r.readHAProxy(all, stamp)
	case !parseTime(all.at(request - 11).text).IsZero():
		r.readALB(all[request-11:])
	default:
		return Request{}
	}
	return r
}

// readCommon reads: [host] client ident user [time] "request" status bytes "referer" "agent" "forwarded for" …
func (r *Request) readCommon(all fields, request int) {
	r.At, r.Status = parseTime(all[request-1].text), all.number(request+1)
	// The visitor chooses the user's name, which may hold spaces or look like an address. The ident is in practice always "-".
	ident := slices.IndexFunc(all[1:request], func(f field) bool { return f.text == "-" }) + 1
	if ident == 0 {
		ident = max(request-3, 1)
	}
	client := ident - 1
	for strings.HasSuffix(all.at(client-1).text, ",") {
		client--
	}
	r.setClient(all[client].text, all.at(request+5).quoted())
	r.Forwarded = r.Forwarded || client < ident-1
	r.Agent = all.at(request + 4).quoted()
	r.readTookAmong(all[min(request+3, len(all)):])
}

// readEnvoy reads: [time] "request" status flags … duration upstream's-time "forwarded for" "agent" …
func (r *Request) readEnvoy(all fields) {
	r.At, r.Status = parseTime(all[0].text), all.number(2)
	// Istio puts a quoted reason for failure before the counts.
	for i := 3; i < len(all); i++ {
		if all[i].opener == '"' && all.at(i+1).opener == '"' {
			r.setClient("", all[i].text)
			r.Agent = all[i+1].text
			// With fewer fields than the default has, this may be a size.
			if i >= 8 {
				r.setTook(all[i-2].text, time.Millisecond)
			}
			return
		}
	}
}

var haproxyEscape = regexp.MustCompile(`#([0-9A-F]{2})`)

// readHAProxy reads: [syslog's prefix] client:port [time] frontend backend timers status … "request"
func (r *Request) readHAProxy(all fields, stamp int) {
	r.At, r.Status = parseTime(all[stamp].text), all.number(stamp+4)
	r.Target = haproxyEscape.ReplaceAllString(r.Target, "%$1")
	r.setClient(withoutPort(all[stamp-1].text), "")
	if timers := strings.Split(all[stamp+3].text, "/"); len(timers) == 5 {
		r.setTook(timers[4], time.Millisecond)
	}
}

// readALB reads: time balancer client:port target three-timers status target's-status two-sizes "request"
func (r *Request) readALB(all fields) {
	r.At, r.Status = parseTime(all[0].text), all.number(7)
	r.setClient(withoutPort(all[2].text), "")
	r.Agent = all.at(12).quoted()
	// The first and the last timer are the balancer's own. This one is -1 if the target did not answer.
	r.setTook(all[5].text, time.Second)
}

// withoutPort is for the logs that always give a port, and may put no brackets round an IPv6 address.
func withoutPort(client string) string {
	return strings.Trim(client[:max(strings.LastIndexByte(client, ':'), 0)], "[]")
}

var backslashEscape = regexp.MustCompile(`\\(x[0-9A-Fa-f]{2}|["\\])`)

// unescape undoes what nginx and Apache do to a quote, a backslash or a byte outside ASCII.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return backslashEscape.ReplaceAllStringFunc(s, func(escape string) string {
		plain, _ := strconv.Unquote(`"` + escape + `"`)
		return plain
	})
}
