package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

// handOver has a wave all along, and a trouble that is first put down to the database, outlasts a restart, is cured twice and eases.
func handOver(n int) triage.Frame {
	trouble := exporttest.Breakdown("f1", 100, "product:10086")
	trouble.HasImpact = n < 150
	if n < 130 {
		trouble.Kind, trouble.Keys, trouble.Families, trouble.ExtraReads = triage.Database, nil, nil, 5000
	}
	f := exporttest.Frame(n, exporttest.Wave("report:*"))
	if n >= 100 && n < 160 && n != 120 {
		f = exporttest.Frame(n, trouble, exporttest.Wave("report:*"))
	}
	if e, ok := map[int]triage.Event{
		110: {Kind: triage.Cured, Label: "kill", By: "alice", Finding: "f1"},
		140: {Kind: triage.Cured, Label: "hold", By: "bob"},
		170: {Kind: triage.Proved, Label: "hold", By: "bob"},
	}[n]; ok {
		e.At, e.Text = exporttest.Second(n), exporttest.Words(triage.Name(string(e.Kind)))
		f.Events = []triage.Event{e}
	}
	return f
}

func TestAReportOpensWithThreeLines(t *testing.T) {
	_, markdown, _ := reportOn(t, text.Printer{Zone: time.UTC}, "", 200, 1, handOver)
	lines := strings.Split(strings.Split(markdown, "\n\n")[1], "\n")
	if len(lines) != 3 {
		t.Fatalf("it opens with %q", lines)
	}
	exporttest.Contains(t, lines[0], "2 findings. The longest incident: breakdown on `product:10086`, from 14:01:40 for 59 s.")
	exporttest.Contains(t, lines[1], "DB reads 2,900/s (usually 50/s)")
	exporttest.Contains(t, lines[2], "kill at 14:01:50", "alice", "hold at 14:02:20", "bob", "at the end: warning")

	_, markdown, _ = reportOn(t, text.Printer{}, "", 60, 1, exporttest.Blind)
	exporttest.Contains(t, markdown, "could not be seen.\n- The load was not measured.\n- No cure was recorded. The state at the end: blind.")
}

func TestTheJSONPutsEachCureUnderOneFinding(t *testing.T) {
	r, _, _ := reportOn(t, text.Printer{Redact: true, Lang: text.Chinese, Zone: shanghai}, "PROD", 200, 1, handOver)
	var out strings.Builder
	exporttest.Check(t, r.WriteJSON(&out))
	exporttest.Lacks(t, out.String(), "10086", "null", "\\u0001")
	var got struct {
		Summary  []string
		Episodes []struct {
			Finding struct{ ID, Kind, Severity string }
		}
		Cures []jsonCure
	}
	exporttest.Check(t, json.Unmarshal([]byte(out.String()), &got))
	exporttest.Contains(t, got.Summary[0], "breakdown on product:*, from 14:01:40")
	if f := got.Episodes[1].Finding; len(got.Episodes) != 2 || f.Kind != "breakdown" || f.Severity != "incident" {
		t.Errorf("the episodes are %+v", got.Episodes)
	}
	want := jsonCure{Time: export.JSONTime(exporttest.Second(140)), Action: "hold", By: "bob", Finding: "f1", Did: "about cure", Effect: "about proof"}
	if len(got.Cures) != 2 || got.Cures[0].Finding != "f1" || got.Cures[1] != want {
		t.Errorf("the cures are %+v", got.Cures)
	}
}
