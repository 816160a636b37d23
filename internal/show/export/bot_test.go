package export

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestABotsLineIsPrintedOnceAndNeverWhenRedacted(t *testing.T) {
	frame := triage.Frame{Verdict: triage.Verdict{Findings: []triage.Finding{{
		ID: "1", Actions: []triage.Action{triage.Block}, Traffic: &triage.Traffic{Bot: &triage.Bot{Address: "203.0.113.9"}},
	}}}}
	for redact, want := range map[bool]int{false: 1, true: 0} {
		var out strings.Builder
		lines := NewPlainLines(&out, text.Printer{Redact: redact})
		for range 2 {
			if err := lines.Write(frame); err != nil {
				t.Fatal(err)
			}
		}
		if strings.Count(out.String(), `if ($remote_addr ~ "(^|:)203\.0\.113\.9$") { return 403; }`) != want || strings.Count(out.String(), "203") != 2*want {
			t.Errorf("with redact %v:\n%s", redact, out.String())
		}
	}
}
