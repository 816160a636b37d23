package export

import (
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

func TestAdviceIsPrintedWhenItChangesAndOnceAMinute(t *testing.T) {
	var out strings.Builder
	lines := NewJSONLines(&out, "", true)
	var printed []int
	for second := range 80 {
		f := exporttest.Frame(second)
		f.Advice = &triage.Advice{}
		if second >= 5 {
			f.Advice.Items = []triage.Item{{
				ID: "a", Dismissed: second >= 10, Keys: []string{"user:4711"},
				Summary: exporttest.Words(triage.Key("user:4711"), triage.Count(second)),
			}}
		}
		out.Reset()
		exporttest.Check(t, lines.Write(f))
		if strings.Contains(out.String(), `"worth_fixing"`) {
			printed = append(printed, second)
		}
		if strings.Contains(out.String(), "user:4711") {
			t.Fatalf("a key is not redacted: %s", out.String())
		}
	}
	if want := []int{0, 5, 10, 70}; !slices.Equal(printed, want) {
		t.Errorf("printed in seconds %v, want %v", printed, want)
	}
}
