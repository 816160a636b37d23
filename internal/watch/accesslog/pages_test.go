package accesslog

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	commonLine   = `203.0.113.9 - - ` + stamp + ` "GET /p/7 HTTP/1.1" 200 12`
	combinedLine = commonLine + ` "-" "curl/8"`
)

func TestEveryFormatGivesTheSameResponseTime(t *testing.T) {
	for format, line := range map[string]string{
		"nginx":              combinedLine + ` 1.250`,
		"nginx, common":      commonLine + ` 1.250`,
		"nginx, with others": combinedLine + ` "-" 0.001 1.248 1.250 1767621737.123 3.21`,
		"nginx, labelled":    combinedLine + ` rt=1.250 uct="0.000" ratio=9.000`,
		"ingress-nginx":      combinedLine + ` 412 1.250 [shop-80] [] 10.0.0.5:80 12 1.249 200 cc21d9b0`,
		"Apache's %Dus":      combinedLine + ` 1250000us`,
		"Apache's %T/%D":     combinedLine + ` **1/1250000**`,
		"Traefik":            combinedLine + ` 7 "shop@docker" "http://10.0.0.5:80" 1250ms`,
		"HAProxy":            `::1:33317 [05/Jan/2026:14:02:17.000] in be/s 10/0/30/69/1250 200 2 - - ---- 1/1/1/1/0 0/0 "GET /p/7 HTTP/1.1"`,
		"Envoy":              `[2026-01-05T14:02:17.000Z] "GET /p/7 HTTP/1.1" 200 - 154 0 1250 100 "-" "curl/8" "cc21d9b0"`,
		"Istio":              `[2026-01-05T14:02:17.000Z] "GET /p/7 HTTP/1.1" 200 - via_upstream - "-" 0 135 1250 4 "-" "curl/8"`,
		"ALB":                `https 2026-01-05T14:02:17.000000Z app/lb/50dc 203.0.113.9:2817 10.0.0.1:80 0.001 1.250 0.000 200 200 0 57 "GET https://shop.example:443/p/7 HTTP/1.1"`,
		"nginx's JSON":       `{"request_time":"1.250","uri":"/p/7"}`,
		"nginx's, a number":  `{"request_time":1.250,"duration":"-","uri":"/p/7"}`,
		"a unit in the name": `{"duration_us":1250000,"uri":"/p/7"}`,
		"Caddy":              `{"ts":1767621737.2,"request":{"remote_ip":"10.0.0.2","uri":"/p/7"},"duration":1.25,"status":200}`,
		"Traefik's JSON":     `{"RequestPath":"/p/7","Duration":1250000000,"DownstreamStatus":200}`,
		"Envoy's JSON":       `{"start_time":"2026-01-05T14:02:17.000Z","path":"/p/7","duration":1250,"response_code":200}`,
	} {
		if got, ok := Parse(line); !ok || !got.Timed || got.Took != 1250*time.Millisecond {
			t.Errorf("%s: got %+v", format, got)
		}
	}
}

func TestAUnitIsNotGuessed(t *testing.T) {
	for _, line := range []string{
		combinedLine,
		combinedLine + ` 1250000`,
		combinedLine + ` 412/5120`,
		commonLine + ` "9.000" "rt=9.000" "9s"`,
		`[2026-01-05T14:02:17.000Z] "GET /p/7 HTTP/1.1" 200 - 154 0 "-" "curl/8"`,
		`https 2026-01-05T14:02:17.000000Z app/lb/50dc 203.0.113.9:2817 - -1 -1 -1 504 - 0 57 "GET https://shop.example:443/p/7 HTTP/1.1"`,
		`{"request_time":1250,"uri":"/p/7"}`,
		`{"duration":1.25,"uri":"/p/7","status":200}`,
		`{"duration_ms":"NaN","uri":"/p/7"}`,
	} {
		if got, ok := Parse(line); !ok || got.Timed {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestPagesSumUpTheLastFewSeconds(t *testing.T) {
	s := newSite(t)
	now := s.lastLine
	second := func(lines ...string) {
		now = now.Add(time.Second)
		write(t, s.path, strings.Join(lines, ""))
		must(t, s.read(now))
	}
	// The stamp is long past, as that of a slow request is.
	lines := func(n, status int, took string) string {
		return strings.Repeat(fmt.Sprintf("::1 - - %s \"GET / HTTP/1.1\" %d 5 %s\n", stamp, status, took), n)
	}
	near := func(got, want time.Duration) bool { return (got - want).Abs() <= want/20 }

	for range 8 {
		second(lines(80, 200, "0.020"), lines(15, 499, "0.700"), lines(5, 502, "30.000"))
		s.Pages()
	}
	p := s.Pages()
	if p.Rate().V != 100 || p.Share(5).V != 0.05 || p.Share(4).V != 0.15 || p.Abandoned != 75 ||
		!near(p.P50, 20*time.Millisecond) || !near(p.P90, 700*time.Millisecond) || !near(p.P99, 30*time.Second) {
		t.Errorf("got %+v", p)
	}
	for range 5 {
		second(lines(1, 200, ""), lines(1, 101, "900.000"), lines(1, 999, ""))
		p = s.Pages()
	}
	if p.Requests != 15 || p.Share(2).V != 0.5 || p.Seconds(p.P99).OK {
		t.Errorf("with no page timed, got %+v", p)
	}
	for range 5 {
		second()
		p = s.Pages()
	}
	if p != nil {
		t.Errorf("a silent log gave %+v", p)
	}
}
