package accesslog

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// jsonLine has the names that nginx's variables, Caddy, Traefik and Envoy give to the parts of a request.
type jsonLine struct {
	Docker  string          `json:"log"`     // a whole line, as Docker keeps it
	Request json.RawMessage `json:"request"` // nginx's request line, or Caddy's object

	RequestURI  string `json:"request_uri"`
	RequestPath string `json:"RequestPath"`
	URI         string `json:"uri"`
	Path        string `json:"path"`
	URL         string `json:"url"`

	Method        string `json:"method"`
	NginxMethod   string `json:"request_method"`
	TraefikMethod string `json:"RequestMethod"`

	ClientIP    string `json:"client_ip"`
	Client      string `json:"client"`
	RemoteAddr  string `json:"remote_addr"`
	RemoteIP    string `json:"remote_ip"`
	ClientHost  string `json:"ClientHost"`
	EnvoyClient string `json:"downstream_remote_address"`

	NginxForwardedFor string `json:"http_x_forwarded_for"`
	ForwardedFor      string `json:"x_forwarded_for"`

	NginxAgent   string `json:"http_user_agent"`
	Agent        string `json:"user_agent"`
	TraefikAgent string `json:"request_User-Agent"`
	CaddyHeaders struct {
		Agent []string `json:"User-Agent"`
	} `json:"headers"`

	Status        json.Number `json:"status"`
	TraefikStatus json.Number `json:"DownstreamStatus"`
	EnvoyStatus   json.Number `json:"response_code"`

	ISOTime    string  `json:"time_iso8601"`
	LocalTime  string  `json:"time_local"`
	Time       string  `json:"time"`
	Timestamp  string  `json:"timestamp"`
	ElasticAt  string  `json:"@timestamp"`
	EnvoyStart string  `json:"start_time"`
	CaddyTime  float64 `json:"ts"`

	RequestTime jsonWord `json:"request_time"`
	Duration    jsonWord `json:"duration"` // or Traefik's Duration
	DurationMS  jsonWord `json:"duration_ms"`
	DurationUS  jsonWord `json:"duration_us"`
}

// jsonWord is a number, in quotes or not, or whatever stands in its place.
type jsonWord string

func (w *jsonWord) UnmarshalJSON(raw []byte) error {
	*w = jsonWord(strings.Trim(string(raw), `"`))
	return nil
}

// readTook tells the unit of "duration" by the fields beside it, since each server has its own.
func (l *jsonLine) readTook(r *Request) {
	r.setTook(string(l.DurationMS), time.Millisecond)
	r.setTook(string(l.DurationUS), time.Microsecond)
	r.readTook(string(l.RequestTime))
	switch duration := string(l.Duration); {
	case withUnit.MatchString(duration):
		r.readTook(duration)
	case l.TraefikStatus != "":
		r.setTook(duration, time.Nanosecond)
	case l.EnvoyStatus != "" && l.EnvoyStart != "":
		r.setTook(duration, time.Millisecond)
	case l.CaddyTime > 0 && l.RemoteIP != "" && strings.Contains(duration, "."):
		r.setTook(duration, time.Second)
	}
}

func parseJSON(line string) (r Request) {
	var l jsonLine
	_ = json.Unmarshal([]byte(soundJSON(line)), &l) // A field of another type is left empty, and the rest are read.
	if l.Docker != "" {
		r, _ = Parse(l.Docker)
		return r
	}
	var requestLine string
	if json.Unmarshal(l.Request, &requestLine) != nil {
		_ = json.Unmarshal(l.Request, &l)
	}
	method, target := splitRequest(requestLine)
	r.Method = cmp.Or(method, l.Method, l.NginxMethod, l.TraefikMethod)
	r.Target = cmp.Or(l.RequestURI, target, l.RequestPath, l.URI, l.Path, l.URL)
	r.setClient(cmp.Or(l.ClientIP, l.Client, l.RemoteAddr, l.RemoteIP, l.ClientHost, l.EnvoyClient), cmp.Or(l.NginxForwardedFor, l.ForwardedFor))
	r.Forwarded = r.Forwarded || l.ClientIP != "" && l.RemoteIP != "" && l.ClientIP != l.RemoteIP
	r.Agent = cmp.Or(l.NginxAgent, l.Agent, l.TraefikAgent, strings.Join(l.CaddyHeaders.Agent, " "))
	r.Status, _ = strconv.Atoi(cmp.Or(l.Status, l.TraefikStatus, l.EnvoyStatus).String())
	r.At = parseTime(cmp.Or(l.ISOTime, l.LocalTime, l.Time, l.Timestamp, l.ElasticAt, l.EnvoyStart))
	if l.CaddyTime > 0 {
		r.At = time.Unix(int64(l.CaddyTime), 0).UTC()
	}
	l.readTook(&r)
	return r
}

// soundJSON percent-encodes what nginx writes and JSON forbids: \xNN, and bytes that are no UTF-8.
func soundJSON(line string) string {
	if strings.Contains(line, `\x`) {
		line = backslashEscape.ReplaceAllStringFunc(line, func(escape string) string { return strings.Replace(escape, `\x`, "%", 1) })
	}
	return percentEncode(line, func(c byte) bool { return c > '~' })
}
