package e2e

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// recordSteady writes 70 polls of one statement, with a mark at the start and one halfway.
func (u *user) recordSteady(name string, began int, statement string, calls float64) {
	u.t.Helper()
	w, err := record.Create(u.path(name), record.Info{Interval: time.Second})
	must(u.t, err)
	for n := range 70 {
		f := exporttest.Frame(began + n)
		f.Sample.Nodes[1].Metrics[triage.DBReads] = triage.Of(calls)
		f.Sample.Detail = &triage.Detail{Statements: &triage.Statements{Span: time.Second, List: []triage.Statement{{Shape: statement, Calls: calls}}}}
		if label, ok := map[int]string{0: "one", 35: "two"}[n]; ok {
			f.Events = []triage.Event{{At: f.Sample.At, Kind: triage.Marked, Label: label}}
		}
		must(u.t, w.Write(f))
	}
	must(u.t, w.Close())
}

func TestCompareRecordings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.recordSteady("a.ctr", 0, "SELECT 1", 50)
	u.recordSteady("b.ctr", 100, "\x1b[2J\x04 `a|b` <script> @all", 200)

	u.run("compare", "a.ctr", "b.ctr").expect(1, "WORSE: DB reads went from 50 to 200 per 1,000 cache lookups.\n", "<script>").hides("\x1b", "\x04")
	u.run("compare", "b.ctr", "a.ctr", "--lang", "zh").expect(0, "已改善")
	u.run("compare", "a.ctr", "b.ctr", "--markdown").expect(1, "**WORSE: ", "| `` ", "`a\\|b` <script> @all `` |\n").hides("\x1b", "\x04")
	var doc struct {
		Verdict, Unit string
		Measures      map[string]struct{ Before, After float64 }
	}
	must(t, json.Unmarshal([]byte(u.run("compare", "a.ctr", "b.ctr", "--json").expect(1).stdout), &doc))
	if doc.Verdict != "regressed" || doc.Unit != "lookups" || doc.Measures["db_reads"].After != 0.2 || doc.Measures["hit_rate"].Before != 0.95 {
		t.Errorf("--json gave %+v", doc)
	}

	u.run("compare", "one", "two", "--in", "a.ctr").expect(0, "NO CHANGE")
	u.run("compare", "one", "14:00:35..14:01:09", "--in", "a.ctr").expect(0, "NO CHANGE")
	u.run("compare", "one", "14:00:35..14:00:45", "--in", "a.ctr").refused("for longer")
	u.run("compare", "one", "three", "--in", "a.ctr").refused(`"three"`, `"two" "one"`)
	u.run("compare", "a.ctr", "c.ctr").refused("cannot open c.ctr")
	u.run("compare", "a.ctr", "./a.ctr").refused("the same run")
	u.run("compare", "a.ctr").refused("BEFORE and AFTER")
}

func TestCompareMarkedRunsOfAService(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newSite(t, demo.Options{})
	u.run("mark", "early").refused("nothing on this machine is watching")
	w := u.watch(s.flags("--interval", "200ms")...)
	w.waitMeasured("hits", "db_reads")
	// runFor marks a run, and does something at each of its polls.
	runFor := func(each func(), mark ...string) {
		u.run(append([]string{"mark"}, mark...)...).expect(0)
		w.skip()
		for range 35 {
			each()
			w.waitMeasured("hits", "db_reads")
		}
	}
	runFor(func() {}, "before")
	// A lighter load cannot excuse more reads, so the verdict does not rest on how evenly a busy machine sends it.
	s.SetRate(lightRate * 2 / 3)
	runFor(func() {
		for range 40 {
			must(t, s.db.DB.QueryRow("SELECT total FROM orders WHERE id = 1").Scan(new(int)))
		}
	}, s.flags("after")...)
	u.run("mark", "end").expect(0)
	w.stop().expect(0)
	u.run("compare", "before", "after").expect(1, "WORSE: DB reads", "Without digests")
}
