package export

import (
	"cmp"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

const (
	// maxPagerSummary is PagerDuty's limit.
	maxPagerSummary = 1024
	// alertLife is how long Alertmanager keeps an alert that is not sent again. It outlasts a restart or a reboot.
	alertLife = 10 * time.Minute

	alertmanagerPath = "/api/v2/alerts"
	testAlert        = "test"
)

func (d *delivery) pagerSeverity() string {
	if d.Severity == triage.Incident {
		return "critical"
	}
	return "warning"
}

func (d *delivery) pagerSummary() string {
	head, _ := d.headAndRest()
	return text.Shorten(head+" - "+d.Summary, maxPagerSummary)
}

func pagerDutyBody(d *delivery) []byte {
	type payload struct {
		Summary   string `json:"summary"`
		Source    string `json:"source"`
		Severity  string `json:"severity"`
		Timestamp string `json:"timestamp"`
		Class     string `json:"class"`
		Details   *post  `json:"custom_details"`
	}
	event := struct {
		RoutingKey string   `json:"routing_key"`
		Action     string   `json:"event_action"`
		DedupKey   string   `json:"dedup_key"`
		Payload    *payload `json:"payload,omitempty"`
	}{RoutingKey: d.secret, Action: "resolve", DedupKey: "cachetriage-" + d.stack + "-" + string(d.notice.alert)}
	if d.Event != noticeClosed {
		event.Action = "trigger"
		event.Payload = &payload{d.pagerSummary(), cmp.Or(d.Name, "cachetriage"), d.pagerSeverity(), d.Since, d.Kind, d.post}
	}
	return marshal(event)
}

var alertNames = map[alertID]string{
	alertID(triage.Incident): "CacheIncident", alertID(triage.Blind): "CachetriageBlind", alertID(triage.Warning): "CacheFault", testAlert: "CachetriageTest",
}

// alertmanagerBody keeps the diagnosis out of the labels, which are the alert's identity.
func alertmanagerBody(d *delivery) []byte {
	type labels struct {
		Name     string `json:"alertname"`
		Severity string `json:"severity"`
		Stack    string `json:"stack,omitempty"`
		StackID  string `json:"stack_id"`
	}
	type annotations struct {
		Summary     string `json:"summary"`
		Description string `json:"description"`
		Kind        string `json:"kind"`
	}
	type alert struct {
		Labels      labels      `json:"labels"`
		Annotations annotations `json:"annotations"`
		StartsAt    time.Time   `json:"startsAt"`
		EndsAt      time.Time   `json:"endsAt"`
	}
	if base := strings.TrimSuffix(d.url.Path, "/"); !strings.HasSuffix(base, alertmanagerPath) {
		d.url.Path = base + alertmanagerPath
	}
	starts, ends := d.notice.since, d.now.Add(alertLife)
	if d.Event == noticeClosed {
		ends = d.now
	}
	if starts.After(d.now) {
		starts = d.now // the clock was set back, and Alertmanager refuses an end before the start
	}
	return marshal([]alert{{
		labels{alertNames[d.notice.alert], d.pagerSeverity(), d.Name, d.stack}, annotations{d.pagerSummary(), d.Text, d.Kind}, starts.UTC(), ends.UTC(),
	}})
}
