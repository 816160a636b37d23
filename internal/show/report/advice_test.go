package report

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

func TestAReportHasTheLastListOfWhatIsWorthFixing(t *testing.T) {
	about := func(key string) triage.Item {
		return triage.Item{Summary: exporttest.Words(triage.Key(key)), Saves: exporttest.Words(triage.Bytes(1 << 20)), Fix: exporttest.Words(triage.Name("a TTL"))}
	}
	dismissed := about("dismissed:1")
	dismissed.Dismissed = true
	advice := map[int]*triage.Advice{10: {Items: []triage.Item{about("mended:1")}}, 20: {Items: []triage.Item{dismissed, about("<script>:1")}}}
	_, markdown, page := reportOn(t, text.Printer{}, "", 30, 1, func(n int) triage.Frame {
		f := exporttest.Frame(n)
		f.Advice = advice[n]
		return f
	})
	exporttest.Contains(t, markdown, "## Worth fixing", "about `<script>:1`", "Saves: about 1 MB", "Fix: about a TTL")
	exporttest.Contains(t, page, "<code>&lt;script&gt;:1</code>")
	if strings.Contains(markdown, "mended:1") || strings.Contains(markdown, "dismissed:1") {
		t.Errorf("got:\n%s", markdown)
	}
}
