package export

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// format is what one service asks of a post.
type format struct {
	name string
	// address matches the host and path of URLs that can only be this service's.
	address *regexp.Regexp
	encode  func(*delivery) []byte // it may change the URL too
	limit   rateLimit
	secret  secretUse
	pager   bool // it keeps alerts open
	lapses  bool // and resolves one that is not sent again
}

type secretUse int

const (
	noSecret secretUse = iota
	signingSecret
	routingKey
)

// delivery is one try at a post.
type delivery struct {
	*post
	notice notice
	url    url.URL
	secret string
	stack  string // tells these servers from all others
	now    time.Time
}

// twentyAMinute is the limit of DingTalk and WeCom.
var twentyAMinute = rateLimit{burst: 4, every: 4 * time.Second}

// Teams has no address, since any workflow may be behind its hosts; Alertmanager has no host of its own.
var formats = []format{
	{name: "json", encode: func(d *delivery) []byte { return marshal(d.post) }},
	{name: "slack", address: regexp.MustCompile(`^hooks\.slack(-gov)?\.com/services/`), encode: slackBody, limit: rateLimit{1, time.Second}},
	{name: "discord", address: regexp.MustCompile(`^(\w+\.)?discord(app)?\.com/api(/v\d+)?/webhooks/[^/]+/[^/]+/?$`), encode: discordBody, limit: rateLimit{4, 2500 * time.Millisecond}},
	{name: "teams", encode: teamsBody, limit: rateLimit{2, time.Second}},
	{name: "dingtalk", address: regexp.MustCompile(`^oapi\.dingtalk\.com/robot/send`), encode: dingTalkBody, limit: twentyAMinute, secret: signingSecret},
	{name: "feishu", address: regexp.MustCompile(`^open\.(feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook/`), encode: feishuBody, limit: rateLimit{3, time.Second}, secret: signingSecret},
	{name: "wecom", address: regexp.MustCompile(`^qyapi\.weixin\.qq\.com/cgi-bin/webhook/send`), encode: robotBody, limit: twentyAMinute},
	{name: "pagerduty", address: regexp.MustCompile(`^events\.(eu\.)?pagerduty\.com/v2/enqueue`), encode: pagerDutyBody, limit: rateLimit{20, time.Second}, secret: routingKey, pager: true},
	{name: "alertmanager", encode: alertmanagerBody, pager: true, lapses: true},
}

// WebhookFormats are the names of the built-in bodies.
func WebhookFormats() []string { return lists.Map(formats, func(f format) string { return f.name }) }

func chooseFormat(o WebhookOptions, u *url.URL) (format, error) {
	address := strings.ToLower(u.Hostname()) + u.Path
	i := max(0, slices.IndexFunc(formats, func(f format) bool { return f.address != nil && f.address.MatchString(address) }))
	if o.Format != "" {
		i = slices.Index(WebhookFormats(), o.Format)
	}
	if i < 0 {
		return format{}, fmt.Errorf("--webhook-format must be one of %s", strings.Join(WebhookFormats(), ", "))
	}
	f := formats[i]
	if o.Template != "" {
		f = format{name: "template", limit: f.limit}
	}
	switch {
	case o.Template != "" && o.Format != "":
		return f, errors.New("--webhook-format and --webhook-template both say what to post; keep one")
	case f.secret == routingKey && o.Secret == "":
		return f, errors.New("PagerDuty needs the integration's routing key; put it in CACHETRIAGE_WEBHOOK_SECRET or --webhook-secret-file")
	case f.secret == noSecret && o.Secret != "":
		return f, fmt.Errorf("the webhook's secret is for --webhook-format dingtalk, feishu or pagerduty, and the format is %s; leave the secret out", f.name)
	}
	return f, nil
}
