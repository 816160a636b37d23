package export

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

// startPrometheus scrapes the targets many times a second, under the example rules.
func startPrometheus(t *testing.T, targets ...string) (query func(promQL string) int) {
	t.Helper()
	program, err := testbed.FindProgram("prometheus")
	exporttest.Check(t, err)
	rules, err := filepath.Abs("../../../contrib/prometheus/alerts.yml")
	exporttest.Check(t, err)
	config := saved(t, fmt.Appendf(nil, `
global: {scrape_interval: 250ms, evaluation_interval: 250ms}
rule_files: [%q]
scrape_configs: [{job_name: cachetriage, static_configs: [{targets: ["%s"]}]}]`, rules, strings.Join(targets, `", "`)))
	data := t.TempDir()
	server, err := testbed.StartService(t.Context(), func(port int) []string {
		return []string{program, "--config.file", config, "--storage.tsdb.path", data, "--web.listen-address", fmt.Sprint("127.0.0.1:", port)}
	})
	exporttest.Check(t, err)
	t.Cleanup(server.Stop)
	return func(promQL string) (series int) {
		response, err := http.PostForm("http://"+server.Addr+"/api/v1/query", url.Values{"query": {promQL}})
		exporttest.Check(t, err)
		defer response.Body.Close()
		var reply struct {
			Error string
			Data  struct{ Result []json.RawMessage }
		}
		if json.NewDecoder(response.Body).Decode(&reply) == nil && reply.Error != "" { // while it starts, the reply is not JSON
			t.Fatalf("%s: %s", promQL, reply.Error)
		}
		return len(reply.Data.Result)
	}
}

func TestTheDashboardAndTheRulesOnPrometheus(t *testing.T) {
	alone, err := Listen("127.0.0.1:0")
	exporttest.Check(t, err)
	defer alone.Close()
	shared, err := Listen("127.0.0.1:0")
	exporttest.Check(t, err)
	defer shared.Close()
	writes := []func(triage.Frame) error{alone.Add(Stack{}), shared.Add(Stack{Name: "shop", Labelled: true}), shared.Add(Stack{Name: "blog", Labelled: true})}
	query := startPrometheus(t, alone.server.Addr, shared.server.Addr)
	// Each incident is over when the next scrape comes.
	polls := 0
	await := func(promQL string, least int) {
		t.Helper()
		bedtest.Eventually(t, promQL, func() bool {
			polls++
			for _, write := range writes {
				exporttest.Check(t, write(everything(2*polls, exporttest.Breakdown(fmt.Sprint(polls), 2*polls, "product:7"))))
				exporttest.Check(t, write(everything(2*polls+1)))
			}
			return query(promQL) >= least
		})
	}
	await(`ALERTS{alertname="CacheIncident", alertstate="firing"}`, len(writes))

	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query, AllValue string }
		}
		Panels []struct{ Targets []struct{ Expr string } }
	}
	content, err := os.ReadFile("../../../contrib/grafana/dashboard.json")
	exporttest.Check(t, err)
	exporttest.Check(t, json.Unmarshal(content, &dashboard))
	var queries []string
	for _, variable := range dashboard.Templating.List[1:] {
		if variable.AllValue != ".*" {
			t.Errorf("All in %s would not match a series without the label", variable.Query)
		}
		queries = append(queries, regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).ReplaceAllString(variable.Query, "count by ($2) ($1)"))
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for _, q := range queries {
		for instance, stack := range map[string]string{alone.server.Addr: ".*", shared.server.Addr: "shop"} {
			await(strings.NewReplacer("$instance", instance, "$stack", stack, "$__rate_interval", "1m").Replace(q), 1)
		}
	}
}
