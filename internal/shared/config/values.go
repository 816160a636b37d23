package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Each function here returns a setter. Errors continue a sentence that begins
// with the setting's name.

const (
	day = 24 * time.Hour
	// maxName keeps the name from crowding the servers out of an 80-column header.
	maxName = 64
)

func text(to *string) func(string) error {
	return func(v string) error { *to = v; return nil }
}

func appendTo(to *[]string) func(string) error {
	return func(v string) error {
		v = strings.TrimSpace(v)
		if v == "" {
			return errors.New("is empty; if it comes from a shell variable, check that the variable is set")
		}
		*to = append(*to, v)
		return nil
	}
}

// secret and secretFile replace each other, so that the stronger source wins whichever it uses.
func secret(to *Password) func(string) error {
	return func(v string) error { *to = Password{Text: v}; return nil }
}

func secretFile(to *Password) func(string) error {
	return func(v string) error { *to = Password{File: v}; return nil }
}

func label(to *string) func(string) error {
	return func(v string) error {
		if utf8.RuneCountInString(v) > maxName || !utf8.ValidString(v) || strings.ContainsFunc(v, unicode.IsControl) {
			return fmt.Errorf("must be at most %d printable characters", maxName)
		}
		*to = strings.TrimSpace(v)
		return nil
	}
}

func boolean(to *bool) func(string) error {
	return func(v string) error {
		switch strings.ToLower(strings.TrimSpace(v)) {
		case "true", "1", "yes", "on":
			*to = true
		case "false", "0", "no", "off":
			*to = false
		default:
			return errors.New("must be true or false")
		}
		return nil
	}
}

func oneOf(to *string, choices ...string) func(string) error {
	return func(v string) error {
		v = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(v)), "-", "_")
		if v != "" && !slices.Contains(choices, v) {
			last := len(choices) - 1
			return fmt.Errorf("must be %s or %s", strings.Join(choices[:last], ", "), choices[last])
		}
		*to = v
		return nil
	}
}

// language takes a locale's name too, such as zh-CN or en_US.UTF-8.
func language(to *string) func(string) error {
	return func(v string) error {
		if end := strings.IndexAny(v, "-_."); end > 0 {
			v = v[:end]
		}
		return oneOf(to, "en", "zh")(v)
	}
}

var daysForm = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

// parseDuration adds days to Go's form. A bare number is refused: it may be seconds or milliseconds.
func parseDuration(v string) (time.Duration, error) {
	v = strings.ReplaceAll(strings.TrimSpace(v), " ", "")
	var days int
	if m := daysForm.FindStringSubmatch(v); m != nil {
		days, _ = strconv.Atoi(m[1])
		v = "0s" + m[2]
	}
	d, err := time.ParseDuration(v)
	if err != nil {
		return 0, errors.New("must be a time with its unit, such as 500ms, 60s, 30m, 2h or 1d")
	}
	return time.Duration(days)*day + min(d, 2*forever), nil
}

func duration(to *time.Duration, least, most time.Duration) func(string) error {
	return func(v string) error {
		d, err := parseDuration(v)
		switch {
		case err != nil:
			return err
		case d < least:
			return fmt.Errorf("must be at least %s", least)
		case d > most:
			return fmt.Errorf("must be at most %s", most)
		}
		*to = d
		return nil
	}
}

func number(v string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(v), 64)
	return n, err == nil && n >= 0 && !math.IsInf(n, 0)
}

func amount(to *float64) func(string) error {
	return func(v string) error {
		n, ok := number(strings.TrimSuffix(v, "/s"))
		if !ok {
			return errors.New("must be a plain number, such as 2000")
		}
		*to = n
		return nil
	}
}

func count(to *int) func(string) error {
	return func(v string) error {
		n, err := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(v, "/s")), 10, 31)
		if err != nil {
			return errors.New("must be a whole number, such as 5, or 0 for no bound")
		}
		*to = int(n)
		return nil
	}
}

// share takes 0.9, 90% and 90, which can only be a percentage.
func share(to *float64) func(string) error {
	return func(v string) error {
		v, percent := strings.CutSuffix(strings.TrimSpace(v), "%")
		n, ok := number(v)
		if !ok || n > 100 {
			return errors.New("must be a share, such as 90% or 0.9")
		}
		if percent || n > 1 {
			n /= 100
		}
		*to = n
		return nil
	}
}

func webURL(to *string) func(string) error {
	return func(v string) error {
		v = strings.TrimSpace(v)
		if v != "" {
			u, err := url.Parse(strings.ReplaceAll(v, placeholder, "1"))
			if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
				return errors.New("must be a URL that starts with http:// or https://, with any password in it percent-encoded")
			}
		}
		*to = v
		return nil
	}
}

var headerName = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]+$")

func header(to *http.Header) func(string) error {
	return func(v string) error {
		name, value, ok := strings.Cut(v, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !headerName.MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
			return errors.New("must be one line of the form 'Name: value'")
		}
		if *to == nil {
			*to = http.Header{}
		}
		to.Add(name, value)
		return nil
	}
}

// listenAddress reads a bare port as one on the loopback, which exposes nothing unasked.
func listenAddress(to *string) func(string) error {
	return func(v string) error {
		v = strings.TrimSpace(v)
		if v != "" {
			if !strings.Contains(v, ":") {
				v = "127.0.0.1:" + v
			}
			_, port, _ := net.SplitHostPort(v)
			if _, err := strconv.ParseUint(port, 10, 16); err != nil {
				return errors.New("must be host:port, such as 127.0.0.1:9815, or :9815 for every interface")
			}
		}
		*to = v
		return nil
	}
}
