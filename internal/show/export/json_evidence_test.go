package export

import (
	"fmt"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

func TestTheJSONLineSaysWhereTheTimeGoes(t *testing.T) {
	f := exporttest.Frame(0)
	exporttest.Lacks(t, jsonOf(t, false, f), "db_time", "piles", "pages", "write_errors")

	counted := &triage.Statements{Rest: triage.Remainder{Time: 0.5}}
	for i := range jsonStatements + 1 {
		counted.List = append(counted.List, triage.Statement{Shape: fmt.Sprintf("SELECT c%c FROM t", 'a'+i), Calls: 10, Latency: time.Duration(i+1) * 100 * time.Millisecond})
	}
	const slowest = "SELECT cf FROM t"
	f.Sample.Detail = &triage.Detail{
		Statements: counted,
		Activity:   &triage.Activity{Looks: 10, Shapes: []triage.ShapeActivity{{Shape: slowest, Time: 5.5, Sightings: 55, Connections: 9, Hosts: []triage.Host{{Name: "web1"}}}}},
		Processes:  &triage.Processes{Shapes: []triage.RunningShape{{Shape: slowest, Count: 6, Oldest: time.Second}, {Shape: "SELECT ca FROM t", Count: 1}}},
	}
	f.Sample.Pages = &triage.Pages{Span: 5 * time.Second, Requests: 100, Classes: [6]int{2: 90, 5: 10}}
	f.Sample.Nodes[0].WriteErrors = &triage.WriteErrors{Rate: 4, Commands: []triage.CommandRate{{Command: "SET"}}, Errors: []triage.ErrorRate{{Error: "ERR"}}}
	exporttest.Contains(t, jsonOf(t, false, f),
		`"db_time":{"estimated":false,"statements":[{"query":"SELECT cf FROM t","seconds":6,"calls":10,"connections":9,"hosts":["web1"]},`,
		`"seconds":2,"calls":10,"connections":null,"hosts":[]}],"other_seconds":1.5}`,
		`"piles":[{"query":"SELECT cf FROM t","running":6,"locked":0,"oldest_seconds":1}]`,
		`"pages":{"requests":20,"share_4xx":0,"share_5xx":0.1,"p50_seconds":null,`,
		`"write_errors":{"rate":4,"commands":["SET"],"errors":["ERR"]}`)

	f.Sample.Detail.Statements = nil
	exporttest.Lacks(t, jsonOf(t, false, f), "db_time") // the digests only skipped this poll
	f.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceStatements}}
	exporttest.Contains(t, jsonOf(t, false, f), `"db_time":{"estimated":true,"statements":[{"query":"SELECT cf FROM t","seconds":5.5,"calls":null,`)
}
