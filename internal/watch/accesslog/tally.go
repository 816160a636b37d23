package accesslog

import (
	"regexp"
	"strings"
	"time"
)

const (
	// maxNames are counted in one second, and kept of the usual traffic. A busy name comes early, and so has a place.
	maxNames = 1024
	maxName  = 200 // bytes
)

// counts is requests by URL or by client.
type counts map[string]float64

func (c counts) add(name string, n float64) {
	if _, known := c[name]; known {
		c[name] += n
	} else if name != "" && len(c) < maxNames {
		c[strings.Clone(name)] = n // The name must not keep its line alive.
	}
}

// tally is the requests of one second.
type tally struct {
	second                 time.Time
	urls, clients, proxies counts
	conduct                map[string]*conduct // of each of the clients
}

func newTally(second time.Time) tally {
	return tally{second: second, urls: counts{}, clients: counts{}, proxies: counts{}, conduct: map[string]*conduct{}}
}

func (t tally) add(r Request) {
	for name := urlName(r.Target); name != ""; name = wider(name) {
		t.urls.add(name, 1)
	}
	client := r.Client[:min(len(r.Client), maxName)]
	t.clients.add(client, 1)
	t.noteConduct(client, r)
	t.proxies.add(r.Proxy, 1)
}

var firstParameter = regexp.MustCompile(`^[a-zA-Z_]{1,16}=`)

// urlName keeps of the query only its first parameter's name, since a value may be a token: /?p=7&x=1 → /?p=*.
func urlName(target string) string {
	path, query, _ := strings.Cut(target, "?")
	path = path[:min(len(path), maxName)]
	if parameter := firstParameter.FindString(query); parameter != "" {
		return path + "?" + parameter + "*"
	}
	return path
}

// wider is the next pattern that takes in a URL: /shop/items/7?page=* → /shop/items/7 → /shop/items/* → /shop/* → /* → "".
func wider(name string) string {
	if path, _, hasQuery := strings.Cut(name, "?"); hasQuery {
		return path
	}
	if name == "/" {
		return "/*"
	}
	dir := strings.TrimSuffix(strings.TrimSuffix(name, "*"), "/")
	if dir == "" {
		return ""
	}
	return dir[:strings.LastIndexByte(dir, '/')+1] + "*"
}
