package detect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func learnedFrom(form string) keyname.Set {
	var l keyname.Learner
	for n := range 20 {
		l.Observe(fmt.Sprintf(form, n))
	}
	return l.Learn()
}

func TestAPenetrationNamesTheValueThatVariesAndTheLearnedFamily(t *testing.T) {
	m, patterns := newModel(t), learnedFrom(":1:rewrite_old-%d.html")
	var columns sqltext.Learner
	n := 0
	poll := func(l load) {
		detail := &triage.Detail{Patterns: patterns, Survey: &triage.Survey{Families: []triage.Family{
			{Pattern: patterns[0].Glob, Example: ":1:rewrite_old-7.html", Keys: 1000},
		}}}
		var sql sqltext.SQL
		for range 10 {
			n++
			sql = columns.Observe(fmt.Sprintf("SELECT target FROM rewrites WHERE store_id = '1' AND path = 'old-%d.html'", n))
			detail.Executions = append(detail.Executions, triage.Execution{Shape: sql.Shape, Values: sql.Values, Column: columns.Column(sql.Shape), ID: sql.Values[1], Rows: triage.Of(0)})
		}
		detail.Statements = &triage.Statements{Span: time.Second, List: []triage.Statement{{Shape: sql.Shape, Calls: l.refills + l.absent, Rows: l.refills}}}
		s := m.sample(l)
		s.Detail = detail
		m.step(s)
	}
	for range 20 {
		poll(usualLoad)
	}
	for range 5 {
		poll(attack(600))
	}
	f := m.only(triage.Penetration)
	if f.Variant != triage.RandomIDs || !strings.HasPrefix(f.IDs[0], "old-") || f.Queries[0].Column != "path" || f.Families[0] != ":1:rewrite_old-*.html" {
		t.Errorf("got %s of %q, by %+v, in %q", f.Variant, f.IDs, f.Queries, f.Families)
	}
}
