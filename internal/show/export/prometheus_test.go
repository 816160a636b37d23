package export

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

func scrape(t *testing.T, frames ...triage.Frame) string {
	t.Helper()
	p, err := Listen("127.0.0.1:0")
	exporttest.Check(t, err)
	defer p.Close()
	write := p.Add(Stack{Name: "PROD"})
	for _, f := range frames {
		exporttest.Check(t, write(f))
	}
	response, err := http.Get("http://" + p.server.Addr + "/metrics")
	exporttest.Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	exporttest.Check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", response.Status, body)
	}
	return string(body)
}

func TestMetricsTellTheLatestFrameAndNameNoKey(t *testing.T) {
	found := exporttest.Breakdown("b1", 1, "product:10086")
	last := exporttest.Frame(4, exporttest.Breakdown("b2", 4, "product:10086"))
	last.Sample.Nodes = append(last.Sample.Nodes, triage.Node{Source: triage.Redis, Addr: exporttest.Hostile}, triage.Node{Source: triage.Redis, Addr: exporttest.Hostile})
	out := scrape(t, exporttest.Frame(0), exporttest.Frame(1, found), exporttest.Frame(2, found), exporttest.Frame(3), last)
	exporttest.Contains(t, out, `cachetriage_state{state="incident"} 1`, `cachetriage_state{state="healthy"} 0`,
		`cachetriage_findings{kind="breakdown",severity="incident"} 1`, `cachetriage_findings_opened_total{kind="breakdown",severity="incident"} 2`,
		`cachetriage_findings{kind="load",severity="warning"} 0`, `cachetriage_avalanche_cause{cause="key-change"} 0`,
		`cachetriage_avalanche_cause{cause="invalidation"} 0`, `cachetriage_avalanche_cause{cause="redis-refusing"} 0`,
		`cachetriage_findings_opened_total{kind="avalanche",severity="incident"} 0`, "cachetriage_hit_rate 0.6\n",
		"cachetriage_db_reads_per_second 2900\n", "cachetriage_usual_db_reads_per_second 50\n", `cachetriage_node_up{addr="db1:3306",source="mysql"} 1`)
	exporttest.Lacks(t, out, "product", "cachetriage_fills", "\x1b")
	exporttest.Lacks(t, scrape(t, exporttest.Blind(0)), "cachetriage_hit_rate")
	exporttest.Contains(t, scrape(t), `cachetriage_info{name="PROD"} 1`)
}

func TestCountersKeepWhatHappenedBetweenScrapes(t *testing.T) {
	incident := exporttest.Breakdown("b1", 1, "product:7")
	eased := incident
	eased.HasImpact = false
	frames := []triage.Frame{exporttest.Frame(0), exporttest.Frame(1, incident), exporttest.Frame(2, eased), exporttest.Frame(3, incident), exporttest.Blind(4)}
	exporttest.Lacks(t, scrape(t, frames...), "cachetriage_db_reads_total")
	last := exporttest.Frame(6)
	last.Sample.Span = 2 * time.Second
	exporttest.Contains(t, scrape(t, append(frames, last)...), "cachetriage_db_reads_total 6000\n", "cachetriage_misses_total 1000\n",
		`cachetriage_state_seconds_total{state="incident"} 2`, `cachetriage_state_seconds_total{state="healthy"} 3`,
		`cachetriage_findings_opened_total{kind="breakdown",severity="incident"} 1`)
}

// everything is a frame in which each metric is measured.
func everything(n int, findings ...triage.Finding) triage.Frame {
	f := exporttest.Frame(n, append(findings, exporttest.Wave("report:*"))...)
	f.Verdict.Alerts = []triage.Alert{{Metric: triage.HitRate}}
	f.Sample.Nodes = append(f.Sample.Nodes, triage.Node{Source: triage.Probe, Status: triage.Up})
	for _, m := range allMetrics {
		f.Verdict.Usual[m] = triage.Of(1)
		for i := range f.Sample.Nodes {
			f.Sample.Nodes[i].Metrics[m] = triage.Of(1)
		}
	}
	return f
}

func TestRulesAndManualNameOnlyWhatIsServed(t *testing.T) {
	out := scrape(t, everything(0))
	if problems, err := promlint.New(strings.NewReader(out)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
	for _, path := range []string{"../../../contrib/prometheus/alerts.yml", "../../../docs/reference/alerts.md"} {
		data, err := os.ReadFile(path)
		exporttest.Check(t, err)
		uses := regexp.MustCompile(`(cachetriage_[a-z0-9_]*[a-z0-9])\b(\{[^}]*\})?`).FindAllStringSubmatch(string(data), -1)
		if len(uses) < 5 {
			t.Errorf("%s names %d metrics", path, len(uses))
		}
		for _, use := range uses {
			for _, label := range append(regexp.MustCompile(`\w+!?="[^"]*"`).FindAllString(use[2], -1), "") {
				if !regexp.MustCompile(`(?m)^` + use[1] + `[ {].*` + strings.Replace(label, "!", "", 1)).MatchString(out) {
					t.Errorf("%s uses %s %s, which is not served", path, use[1], label)
				}
			}
		}
	}
}

func TestABusyPortIsNamed(t *testing.T) {
	first, err := Listen("127.0.0.1:0")
	exporttest.Check(t, err)
	defer first.Close()
	if _, err := Listen(first.server.Addr); err == nil || !strings.Contains(err.Error(), "--listen "+first.server.Addr) {
		t.Errorf("err = %v", err)
	}
}
