package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

// service stands in for the network, and keeps what is posted.
type service struct {
	posts      []received
	retryAfter string // if set, the first post is refused with it
	downFor    time.Duration
	warnings   int
}

type received struct {
	at   time.Time
	url  *url.URL
	body []byte
}

func (s *service) RoundTrip(request *http.Request) (*http.Response, error) {
	if time.Since(time.Now().Truncate(time.Hour)) < s.downFor {
		return nil, io.EOF
	}
	body, err := io.ReadAll(request.Body)
	s.posts = append(s.posts, received{time.Now(), request.URL, body})
	reply := &http.Response{StatusCode: http.StatusAccepted, Body: http.NoBody}
	if s.retryAfter != "" && len(s.posts) == 1 {
		reply.StatusCode, reply.Header = http.StatusTooManyRequests, http.Header{"Retry-After": {s.retryAfter}}
	}
	return reply, err
}

// field follows a path such as "blocks.0.text" into the body.
func (r received) field(path string) string {
	var v any
	_ = json.Unmarshal(r.body, &v)
	for step := range strings.SplitSeq(path, ".") {
		switch parent := v.(type) {
		case map[string]any:
			v = parent[step]
		case []any:
			v = parent[step[0]-'0']
		}
	}
	return fmt.Sprint(v)
}

// play gives a webhook a frame a second, on a made-up clock that starts at 2000-01-01.
func (s *service) play(t *testing.T, o WebhookOptions, seconds int, frames func(n int) triage.Frame) []received {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		o.URL, o.Name, o.StackID, o.Printer.Zone = "http://127.0.0.1/hook?access_token="+token, "PROD", "5ac", time.UTC
		o.Warn = func(error) { s.warnings++ }
		w, err := NewWebhook(o)
		exporttest.Check(t, err)
		defer func() { // a limiter would keep this clock's time
			limiters.Lock()
			defer limiters.Unlock()
			delete(limiters.byURL, o.URL)
		}()
		w.client.Transport = s
		for n := range seconds {
			exporttest.Check(t, w.Write(frames(n)))
			time.Sleep(time.Second)
		}
		exporttest.Check(t, w.Close())
	})
	return s.posts
}

func TestEachBodyKeepsToItsServicesRules(t *testing.T) {
	key := "p:" + exporttest.Hostile + "@everyone <@U1> <at user_id=\"all\"></at> ```` www.x.example " + strings.Repeat("长&``", 400)
	f := exporttest.Breakdown("b1", 0, key)
	for i := range 8 {
		f.Evidence = append(f.Evidence, triage.M("table.value", triage.Key(fmt.Sprint(i, key))))
	}
	for format, c := range map[string]struct {
		secret, message string
		mostBytes       int
		fields          map[string]string
	}{
		"slack":   {"", "blocks.0.text.text", 3000, map[string]string{"blocks.0.type": "section", "blocks.0.text.type": "plain_text", "mrkdwn": "false", "text": "[cachetriage PROD] INCIDENT: breakdown"}},
		"discord": {"", "content", 2000, map[string]string{"allowed_mentions.parse": "[]", "flags": "4"}},
		"teams": {"", "attachments.0.content.body", 28_000, map[string]string{
			"type": "message", "attachments.0.contentType": "application/vnd.microsoft.card.adaptive", "attachments.0.content.type": "AdaptiveCard",
			"attachments.0.content.body.1.inlines.0.type": "TextRun", "attachments.0.content.body.0.inlines.0.color": "attention",
		}},
		"dingtalk":     {"SECabc", "text.content", 20_000, map[string]string{"msgtype": "text", "at": "<nil>"}},
		"feishu":       {"abc", "content.text", 20_000, map[string]string{"msg_type": "text", "timestamp": "946684800", "sign": "PHC9B7wQHOzKZ8tJxVtWINQ4ALEkKjOl0Spvgd/9yJE="}},
		"wecom":        {"", "text.content", 2048, map[string]string{"msgtype": "text", "text.mentioned_list": "<nil>"}},
		"pagerduty":    {"R0UTING", "payload.summary", 1024, map[string]string{"routing_key": "R0UTING", "payload.source": "PROD", "payload.severity": "critical", "payload.timestamp": "2026-01-05T14:00:00Z"}},
		"alertmanager": {"", "0.annotations.description", 2000, map[string]string{"0.labels.stack": "PROD", "0.endsAt": "2000-01-01T00:10:00Z"}},
	} {
		t.Run(format, func(t *testing.T) {
			post := new(service).play(t, WebhookOptions{Format: format, Secret: c.secret}, 1, func(n int) triage.Frame { return exporttest.Frame(n, f) })[0]
			message := post.field(c.message)
			if len(message) > c.mostBytes || !utf8.ValidString(message) {
				t.Errorf("the message has %d bytes", len(message))
			}
			exporttest.Contains(t, message, "[cachetriage PROD] INCIDENT", "about p:")
			exporttest.Lacks(t, message, "<!channel", "<@", "<at", "@all", "@everyone", "](", "://", "www.", "\x1b")
			for path, want := range c.fields {
				if got := post.field(path); got != want {
					t.Errorf("%s is %q, want %q", path, got, want)
				}
			}
			switch format {
			case "discord":
				if strings.Count(message, "```") != 2 || !strings.HasSuffix(message, "\n```") {
					t.Errorf("a key leaves the code block: %s", message)
				}
			case "dingtalk":
				exporttest.Contains(t, post.url.RawQuery, "access_token="+token+"&sign=82RD667rnaBWWWelq69qR4kSMAkepyRzlFOAQsXKBzg%3D&timestamp=946684800000")
			case "alertmanager":
				exporttest.Contains(t, post.url.Path, "/hook/api/v2/alerts")
			}
			if c.secret != "" && format != "pagerduty" && bytes.Contains(post.body, []byte(c.secret)) {
				t.Error("the secret was posted")
			}
		})
	}
}

func TestTheFormatGoesByAURLThatCanMeanNothingElse(t *testing.T) {
	for address, want := range map[string]string{
		"hooks.slack.com/services/T/B/x":              "slack",
		"hooks.slack.com/triggers/T/1/x":              "json",
		"hooks.slack.com.example/services/T/B/x":      "json",
		"Discord.com:443/api/webhooks/1/x?wait=true":  "discord",
		"discord.com/api/webhooks/1/x/slack":          "json",
		"prod-1.westus.logic.azure.com/workflows/x":   "json",
		"oapi.dingtalk.com/robot/send?access_token=x": "dingtalk",
		"open.larksuite.com/open-apis/bot/v2/hook/x":  "feishu",
		"qyapi.weixin.qq.com/cgi-bin/webhook/send":    "wecom",
		"events.eu.pagerduty.com/v2/enqueue":          "pagerduty",
	} {
		u, err := url.Parse("https://" + address)
		exporttest.Check(t, err)
		if got, err := chooseFormat(WebhookOptions{}, u); got.name != want || (err != nil) != (want == "pagerduty") {
			t.Errorf("%s is taken for %s (%v), want %s", address, got.name, err, want)
		}
		if got, err := chooseFormat(WebhookOptions{Template: "body.json"}, u); got.name != "template" || got.pager || err != nil {
			t.Errorf("with a template, %s is taken for %s (%v)", address, got.name, err)
		}
	}
}

func TestPostsKeepToTheRateLimitAndToRetryAfter(t *testing.T) {
	var many []triage.Finding
	for i := range 30 {
		many = append(many, exporttest.Breakdown(fmt.Sprint(i), 0, strings.Repeat("k", 1+i)+":1"))
	}
	storm := func(n int) triage.Frame { return exporttest.Frame(n, many...) }
	posts := new(service).play(t, WebhookOptions{Format: "dingtalk"}, 120, storm)
	if len(posts) != 30 || posts[20].at.Sub(posts[0].at) <= time.Minute {
		t.Errorf("%d posts, the 21st after %s", len(posts), posts[20].at.Sub(posts[0].at))
	}
	posts = (&service{retryAfter: "42"}).play(t, WebhookOptions{Format: "slack"}, 120, storm)
	if pause := posts[1].at.Sub(posts[0].at); len(posts) != 31 || pause != 42*time.Second {
		t.Errorf("%d posts, the second after %s", len(posts), pause)
	}
}

// minutes makes frames from a letter for each minute: an incident of the database or a breakdown, a warning, blindness, or calm.
func minutes(story string) func(n int) triage.Frame {
	return func(n int) triage.Frame {
		f := exporttest.Breakdown("f1", 0, "product:7")
		switch story[n/60] {
		case '.':
			return exporttest.Frame(n)
		case '?':
			return exporttest.Blind(n)
		case 'D':
			f.Kind, f.Keys, f.Families = triage.Database, nil, nil
		case 'w':
			f.HasImpact = false
		}
		return exporttest.Frame(n, f)
	}
}

func TestPagerDutyGetsOneAlert(t *testing.T) {
	for _, c := range []struct {
		name, story string
		level       triage.State
		want        string
	}{
		{"a new diagnosis", "DB...", "", "0s trigger incident, 1m5s trigger incident, 2m59s resolve incident"},
		{"what an earlier run left open", "...", "", "59s resolve incident"},
		{"an exit while it holds", "BB", "", "0s trigger incident"},
		{"a warning and blindness", "w???w", "", "59s resolve incident"},
		{"blindness hides the end", "B????..", "", "0s trigger incident, 5m59s resolve incident"},
		{"it eases and returns", "BwwBwwwwww", "", "0s trigger incident, 8m59s resolve incident"},
		{"it comes and goes", "B..B..B..B......", "", "0s trigger incident, 1m59s resolve incident, 3m0s trigger incident, 14m59s resolve incident"},
		{"blindness, if asked for", "??..", triage.Blind, "1m0s trigger blind, 2m59s resolve incident, 2m59s resolve blind"},
	} {
		posts := new(service).play(t, WebhookOptions{Format: "pagerduty", Secret: "k", Level: c.level}, 60*len(c.story), minutes(c.story))
		got := strings.Join(lists.Map(posts, func(r received) string {
			return fmt.Sprint(r.at.Sub(r.at.Truncate(time.Hour)), " ", r.field("event_action"), " ", strings.TrimPrefix(r.field("dedup_key"), "cachetriage-5ac-"))
		}), ", ")
		if got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestAPageOutlastsALongOutageOfThePager(t *testing.T) {
	for _, o := range []WebhookOptions{{Format: "pagerduty", Secret: "k"}, {Format: "alertmanager"}} {
		s := &service{downFor: 40 * time.Minute}
		posts := s.play(t, o, 45*60, minutes(strings.Repeat("B", 45)))
		if len(posts) == 0 || s.warnings != 1 {
			t.Errorf("%s: %d posts and %d warnings", o.Format, len(posts), s.warnings)
		}
	}
}

func TestAlertmanagerHearsOfAnOpenAlertEveryMinute(t *testing.T) {
	const story = "DB??B..."
	posts := new(service).play(t, WebhookOptions{Format: "alertmanager"}, 60*len(story), minutes(story))
	last := posts[len(posts)-1]
	for i, post := range posts[1:] {
		if gap := post.at.Sub(posts[i].at); gap > refreshEvery || post.field("0.labels") != posts[0].field("0.labels") {
			t.Errorf("after %s: %s", gap, post.body)
		}
	}
	if last.field("0.annotations.kind") != "breakdown" || last.field("0.endsAt") != last.at.UTC().Format(time.RFC3339) {
		t.Errorf("the last post, at %s, is %s", last.at, last.body)
	}
}
