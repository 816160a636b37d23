package config

import (
	"strings"
	"time"
)

// Group is a heading of the help, and decides which commands take a flag.
type Group string

// The groups, in the order of the help.
const (
	Servers   Group = "Servers"
	Login     Group = "Passwords and TLS"
	Watching  Group = "Watching"
	Display   Group = "Display"
	Alerts    Group = "Alerts"
	Gate      Group = "Output and gate" // of watch alone
	Checklist Group = "Checklist"       // of audit alone
)

// form is how a setting's value is written.
type form int

const (
	single form = iota
	toggle      // a flag without a value
	list        // a flag that may be repeated
	path        // ~/ is the home folder; in the file, relative to the file
)

// setting is one row of the table behind the flags, the variables and the keys.
type setting struct {
	name  string // the flag
	group Group  // none: there is no flag, since a secret would show in ps
	form  form
	help  string // a `WORD` names the value
	// set is called once for each value. Its error must not quote a value that may be secret.
	set func(value string) error
}

func (s setting) key() string { return strings.ReplaceAll(s.name, "-", "_") }

func (s setting) variable() string {
	return "CACHETRIAGE_" + strings.ToUpper(strings.ReplaceAll(s.key(), ".", "_"))
}

const (
	defaultInterval = time.Second
	// Below minInterval the polls would be a load of their own; above
	// maxInterval a fault would be over before it was seen.
	minInterval = 100 * time.Millisecond
	maxInterval = time.Minute
	// forever is longer than any run or TTL, and far from overflowing a sum of durations.
	forever = 10 * 365 * day
)

var sslModes = []string{"disabled", "preferred", "required", "verify_ca", "verify_identity"}

// settings returns the table, with setters that write to c.
func (c *Config) settings() []setting {
	a, t, w := &c.Access, &c.Thresholds, &c.Webhook
	return []setting{
		{"redis", Servers, list, "`URL` of Redis: redis://, rediss://, redis+sentinel://, unix:// or host:port; repeat for more", appendTo(&c.Redis)},
		{"mysql", Servers, list, "`URL` or DSN of MySQL; repeat to add read replicas", appendTo(&c.MySQL)},
		{"env-file", Servers, list, "the application's .env `FILE`, to take the servers from; repeat for .env.local", appendTo(&c.env.names)},
		{"probe", Servers, single, "`URL` of a page of the application, to time", webURL(&c.Probe)},
		{"header", Servers, list, "`'K: V'` sent with each request to the application; repeat for more", header(&c.Headers)},
		{"name", Servers, single, "`NAME` of this site, such as PROD, for the header and every plan", label(&c.Name)},

		{"ask-password", Login, toggle, "ask on the terminal for each password that is not given", boolean(&a.AskPassword)},
		{"redis-password", "", single, "", secret(&a.Redis)},
		{"redis-password-file", Login, path, "`FILE` with the password of Redis", secretFile(&a.Redis)},
		{"sentinel-password", "", single, "", secret(&a.Sentinel)},
		{"sentinel-password-file", Login, path, "`FILE` with Sentinel's own password", secretFile(&a.Sentinel)},
		{"mysql-password", "", single, "", secret(&a.MySQL)},
		{"mysql-password-file", Login, path, "`FILE` with the password of MySQL", secretFile(&a.MySQL)},
		{"mysql-defaults-file", Login, path, "option `FILE` to read in place of ~/.my.cnf", text(&a.MySQLDefaultsFile)},
		{"redis-ca", Login, path, "PEM `FILE` of the CA that signed the certificate of Redis", text(&a.RedisTLS.CA)},
		{"redis-cert", Login, path, "PEM `FILE` of the client certificate for Redis", text(&a.RedisTLS.Cert)},
		{"redis-key", Login, path, "PEM `FILE` of its key", text(&a.RedisTLS.Key)},
		{"mysql-ca", Login, path, "PEM `FILE` of the CA that signed the certificate of MySQL", text(&a.MySQLTLS.CA)},
		{"mysql-cert", Login, path, "PEM `FILE` of the client certificate for MySQL", text(&a.MySQLTLS.Cert)},
		{"mysql-key", Login, path, "PEM `FILE` of its key", text(&a.MySQLTLS.Key)},
		{"mysql-ssl-mode", Login, single, "`MODE`: disabled, preferred (the default), required, verify_ca or verify_identity",
			oneOf(&a.MySQLSSLMode, sslModes...)},

		{"interval", Watching, single, "`TIME` between polls, from 100ms to 1m (default 1s)", duration(&c.Interval, minInterval, maxInterval)},
		{"redis-max-commands", Watching, single, "send each Redis node at most `N` commands a second, where each is billed (default 0, no bound)", count(&c.RedisMaxCommands)},
		{"sample-commands", Watching, toggle, "sample commands with MONITOR, for hot keys and hit rates; values pass through, and are not kept", boolean(&c.SampleCommands)},
		{"access-log", Watching, path, "the web server's access log `FILE`, to name the URLs and clients that rose with a fault", text(&c.AccessLog)},
		{"record", Watching, path, "also record to `FILE`, which must not exist", text(&c.Record)},
		{"no-history", Watching, toggle, "neither read nor write the history on disk", boolean(&c.NoHistory)},
		{"state-dir", Watching, path, "`DIR` of the history and the journal (default ~/.local/state/cachetriage)", text(&c.StateDir)},
		{"socket-dir", Watching, path, "`DIR` of the sockets that users share (default /run/cachetriage)", text(&c.SocketDir)},
		{"socket-group", Watching, single, "let the members of `GROUP` attach, as well as this user", text(&c.SocketGroup)},
		{"read-only", Watching, toggle, "refuse every cure, and every drill that removes keys", boolean(&c.ReadOnly)},

		{"redact", Display, toggle, "hide key ids and SQL values", boolean(&c.Redact)},
		{"theme", Display, single, "`NAME`: dark, light, colorblind or ascii (default: by the terminal)", text(&c.Theme)},
		{"lang", Display, single, "`LANG`: en or zh (default: by the locale)", language(&c.Lang)},

		{"min-hit-rate", Alerts, single, "warn below this hit `RATE`, such as 90% or 0.9", share(&t.MinHitRate)},
		{"max-db-reads", Alerts, single, "warn above `N` MySQL reads a second", amount(&t.MaxDBReads)},
		{"max-probe-p99", Alerts, single, "warn when the probe's P99 is above `TIME`", duration(&t.MaxProbeP99, 0, forever)},
		{"listen", Alerts, single, "serve Prometheus metrics at http://`ADDR`/metrics", listenAddress(&c.Listen)},
		{"webhook", Alerts, single, "post to `URL` when a finding opens or closes, and on lasting blindness", webURL(&w.URL)},
		{"webhook-format", Alerts, single, "`NAME`: slack, discord, teams, dingtalk, feishu, wecom, pagerduty, alertmanager or json (default: by the URL)", text(&w.Format)},
		{"webhook-secret", "", single, "", secret(&w.Secret)},
		{"webhook-secret-file", Alerts, path, "`FILE` with PagerDuty's routing key, or the secret that DingTalk or Feishu signs with", secretFile(&w.Secret)},
		{"webhook-level", Alerts, single, "the least `LEVEL` to post: incident, blind or warning (default: incident for a pager, else warning)",
			oneOf(&w.Level, "incident", "blind", "warning")},
		{"webhook-template", Alerts, path, "`FILE` with the body to post", text(&w.Template)},
		{"webhook-unredacted", Alerts, toggle, "leave key ids and SQL values in what is posted", boolean(&w.Unredacted)},
		{"webhook-mute", Alerts, list, "do not post the expiry waves of this key `FAMILY`, such as 'report:*'; repeat for more", appendTo(&w.Mute)},

		{"json", Gate, toggle, "print one JSON line each interval", boolean(&c.JSON)},
		{"for", Gate, single, "stop after `TIME`, with a summary", duration(&c.For, 0, forever)},
		{"fail-on", Gate, single, "exit 1 if the state reaches `LEVEL`: warning or incident", oneOf(&c.FailOn, "warning", "incident")},

		{"waive", Checklist, list, "accept what this `CHECK` finds, or with CHECK=SUBJECT what it finds of one family or server; repeat for more", appendTo(&c.Waive)},

		{"shed.key", "", single, "", text(&c.Shed.Key)},
		{"shed.value", "", single, "", text(&c.Shed.Value)},
	}
}
