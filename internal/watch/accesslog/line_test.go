package accesslog

import (
	"strconv"
	"testing"
	"time"
)

const stamp = "[05/Jan/2026:14:02:17 +0000]"

func TestEveryFormatGivesTheSameRequest(t *testing.T) {
	want := Request{At: time.Date(2026, 1, 5, 14, 2, 17, 0, time.UTC), Client: "203.0.113.9", Method: "GET", Target: "/p/7?a=1", Status: 404}
	const request = ` "GET /p/7?a=1 HTTP/1.1" `
	common := `203.0.113.9 - - ` + stamp + request + `404 12`
	for format, line := range map[string]string{
		"common":         common + "\r\n",
		"combined":       `203.0.113.9 - ann lee [05/Jan/2026:22:02:17 +0800]` + request + `404 0 "https://a.example/" "bot [1] \"x\" "`,
		"an empty user":  `203.0.113.9 - "" ` + stamp + request + `404 0`,
		"a cunning user": `203.0.113.9 - 192.0.2.3 ` + stamp + request + `404 0`,
		"virtual host":   `[::1]:443 203.0.113.9 - - ` + stamp + request + `404 12 "-" "-"`,
		"host and ports": `shop.example:443 203.0.113.9:5011 - - ` + stamp + request + `404 12`,
		"a chain":        `203.0.113.9, 10.0.0.2 - - ` + stamp + ` "GET http://shop.example/p/7?a=1 HTTP/1.1" 404 12`,
		"HAProxy":        `Jan  5 14:02:17 lb haproxy[14389]: 203.0.113.9:33317 [05/Jan/2026:14:02:17.000] http-in static/srv1 10/0/30/69/109 404 2750 - - ---- 1/1/1/1/0 0/0 {a.example} {}` + request,
		"HAProxy, IPv6":  `::ffff:203.0.113.9:33317 [05/Jan/2026:14:02:17.000] in~ be/s 0/0/0/1/1 404 2 - - ---- 1/1/1/1/0 0/0 "GET https://shop.example/p/7?a=1 HTTP/2.0"`,
		"Envoy":          `[2026-01-05T14:02:17.000Z]` + request + `404 - 154 0 226 100 "203.0.113.9" "curl/8" "cc21d9b0" "shop" "tcp://10.0.2.1:80"`,
		"Istio":          `[2026-01-05T14:02:17.000Z]` + request + `404 - via_upstream - "-" 0 135 4 4 "203.0.113.9,10.0.0.2" "curl/8" "cc21d9b0" "shop" "10.0.2.1:80"`,
		"ALB":            `https 2026-01-05T14:02:17.000000Z app/lb/50dc 203.0.113.9:2817 10.0.0.1:80 0.086 0.048 0.037 404 404 0 57 "GET https://shop.example:443/p/7?a=1 HTTP/1.1" "curl/8" - -`,
		"Docker":         `{"log":` + strconv.Quote(common+"\n") + `,"stream":"stdout","time":"2026-01-05T14:02:19Z"}`,
		"Kubernetes":     `2026-01-05T14:02:19.1Z stdout F ` + common,
		"nginx's JSON":   `{"time_local":"05/Jan/2026:14:02:17 +0000","remote_addr":"203.0.113.9","request":"GET /p/7?a=1 HTTP/1.1","status":"404","agent":"\x22\\x"}`,
		"nginx's, apart": `{"time":"2026-01-05T15:02:17+01:00","client":"203.0.113.9","url":{"a":1},"request_method":"GET","uri":"/index.php","request_uri":"/p/7?a=1","status":404}`,
		"Caddy":          `{"ts":1767621737.2,"request":{"remote_ip":"10.0.0.2","client_ip":"203.0.113.9","method":"GET","uri":"/p/7?a=1"},"status":404}`,
		"Traefik":        `{"time":"2026-01-05T14:02:17Z","ClientHost":"203.0.113.9,192.0.2.3","RequestMethod":"GET","RequestPath":"/p/7?a=1","DownstreamStatus":404}`,
		"Envoy's JSON":   `{"start_time":"2026-01-05T14:02:17.000Z","downstream_remote_address":"203.0.113.9:5121","method":"GET","path":"/p/7?a=1","response_code":404}`,
	} {
		got, ok := Parse(line)
		got.Took, got.Timed, got.Agent, got.Forwarded = 0, false, "", false
		if !ok || got != want {
			t.Errorf("%s: got %+v", format, got)
		}
	}
	for _, line := range []string{
		"", "{", `{"msg":"started"}`, `::1 - - [x] "\x16\x03\x01" 400 0`, `::1 - - [x] "OPTIONS * HTTP/1.0" 200 0`, "/p/7", `"GET / HTTP/1.1"`,
		`2026/01/05 14:02:17 [error] 7#7: *1 upstream timed out, client: 203.0.113.9, server: _, request: "GET /p/7 HTTP/1.1", host: "shop"`,
	} {
		if got, ok := Parse(line); ok {
			t.Errorf("%q was read as %+v", line, got)
		}
	}
}

func TestAForwardedAddressCountsOnlyBehindAProxy(t *testing.T) {
	for _, c := range []struct{ peer, forwardedFor, client, proxy string }{
		{"10.0.3.114", "203.0.113.9", "203.0.113.9", "10.0.3.114"},
		{"100.116.0.5", "192.0.2.3, 203.0.113.9, 10.0.0.2", "203.0.113.9", "100.116.0.5"},
		{"::1", "10.8.0.4, 10.0.0.2", "10.8.0.4", "::1"},
		{"unix:", "2001:db8::5", "2001:db8::5", ""},
		{"203.0.113.9", "192.0.2.3", "203.0.113.9", ""},
		{"10.0.3.114", "-", "10.0.3.114", ""},
		{"10.0.3.114", "10.0.0.5:8080", "10.0.3.114", ""},
	} {
		for _, line := range []string{
			c.peer + ` - - ` + stamp + ` "GET /goods/7 HTTP/1.1" 200 5 "-" "192.0.2.99" "` + c.forwardedFor + `"`,
			`{"uri":"/goods/7","remote_addr":"` + c.peer + `","http_x_forwarded_for":"` + c.forwardedFor + `"}`,
		} {
			if got, _ := Parse(line); got.Client != c.client || got.Proxy != c.proxy {
				t.Errorf("%s: got %q through %q", line, got.Client, got.Proxy)
			}
		}
	}
}

func TestAnEscapedPathIsThePageThatWasAskedFor(t *testing.T) {
	for _, line := range []string{
		`::1 - - ` + stamp + ` "GET /a\x22\xE4\x5C%20 HTTP/1.1" 200 5`,
		`::1 - - ` + stamp + ` "GET /a\"\xe4\\%20 HTTP/1.1" 200 5`,
		`::1:80 [05/Jan/2026:14:02:17.000] in be/s 0/0/0/1/1 200 2 - - ---- 1/1/1/1/0 0/0 "GET /a#22#E4\%20 HTTP/1.1"`,
		`{"uri":"/a\x22\xE4\x5C%20"}`,
		`{"uri":"/a\"` + "\xe4" + `\\ "}`,
	} {
		if got, _ := Parse(line); got.Target != "/a%22%E4%5C%20" {
			t.Errorf("%s: got %q", line, got.Target)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a, b - - ` + stamp + ` "GET /\x22 HTTP/1.1" 200 5 "-" "-" "::1"`)
	f.Fuzz(func(t *testing.T, line string) {
		if r, ok := Parse(line); ok && wider(urlName(r.Target)) == urlName(r.Target) {
			t.Errorf("%q has no wider pattern", r.Target)
		}
	})
}
