package accesslog

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestTook is beyond any request. A larger number is something else, such as nginx's $msec.
const longestTook = 24 * time.Hour

// setTook takes a number in a unit that is known. Of several times the longest is the whole request's.
func (r *Request) setTook(number string, unit time.Duration) {
	n, err := strconv.ParseFloat(number, 64)
	if took := n * float64(unit); err == nil && took >= 0 && took < float64(longestTook) {
		r.Took, r.Timed = max(r.Took, time.Duration(took+0.5)), true
	}
}

var (
	// nginx writes every time as seconds with three decimals.
	nginxSeconds = regexp.MustCompile(`^\d+\.\d{3}$`)
	withUnit     = regexp.MustCompile(`^([\d.]+)(s|ms|us|µs)$`)
	// Apache's %T/%D: the same time in seconds and in microseconds.
	apacheBoth = regexp.MustCompile(`^\**(\d+)/(\d+)\**$`)

	units = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "µs": time.Microsecond}
)

// readTook takes a word that shows its own unit. A bare whole number does not: it may be microseconds, seconds or bytes.
func (r *Request) readTook(word string) {
	if nginxSeconds.MatchString(word) {
		r.setTook(word, time.Second)
	} else if m := withUnit.FindStringSubmatch(word); m != nil {
		r.setTook(m[1], units[m[2]])
	} else if m := apacheBoth.FindStringSubmatch(word); m != nil {
		seconds, _ := strconv.Atoi(m[1])
		if micros, _ := strconv.Atoi(m[2]); micros/1e6 == seconds {
			r.setTook(m[2], time.Microsecond)
		}
	}
}

// readTookAmong looks through what follows the size in the common format.
func (r *Request) readTookAmong(extra fields) {
	const visitorsOwn = 3 // the referer, the agent and X-Forwarded-For
	for i, f := range extra {
		if f.opener != 0 && i < visitorsOwn {
			continue
		}
		switch label, value, labelled := strings.Cut(f.text, "="); {
		case !labelled:
			r.readTook(f.text)
		case label == "rt", label == "request_time", label == "duration":
			r.readTook(strings.Trim(value, `"`))
		}
	}
}
