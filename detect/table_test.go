package detect

import (
	"os"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/internal/triage"
)

func TestTheDocsGiveTheDecisionTable(t *testing.T) {
	doc, err := os.ReadFile("../docs/detection.md")
	if err != nil {
		t.Fatal(err)
	}
	var p text.Printer
	for _, r := range decisions {
		line := "| " + p.Msg(r.question) + " |"
		for _, kind := range []triage.Kind{triage.Penetration, triage.Breakdown, triage.Avalanche, triage.Database} {
			var words []string
			for _, a := range r.expect[kind] {
				words = append(words, p.Msg(a.text()))
			}
			line += strings.TrimRight(" "+strings.Join(words, ", or "), " ") + " |"
		}
		if !strings.Contains(string(doc), line+"\n") {
			t.Errorf("docs/detection.md lacks the row\n%s", line)
		}
	}
}
