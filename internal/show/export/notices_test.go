package export

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

func TestAPostWaitsOnePollForABreakdownsKey(t *testing.T) {
	// In each poll the key is named (k) or not (?), or there is no fault.
	for polls, want := range map[string]string{
		"kk.":     "0 opened [product:7], 2 closed [product:7]",
		"?k.":     "1 opened [product:7], 2 closed [product:7]",
		"?k..?kk": "1 opened [product:7], 2 closed [product:7], 5 repeated [product:7]",
		"???.":    "1 opened [], 3 closed []",
		"?..":     "1 opened [], 2 closed []",
		".?":      "1 opened []",
	} {
		n := newChat(nil)
		var notices []notice
		for i, poll := range polls {
			f := exporttest.Frame(i, exporttest.Breakdown(fmt.Sprint("b", i/4), 0, "product:7"))
			switch poll {
			case '?':
				f.Verdict.Findings[0].Keys, f.Verdict.Findings[0].Families = nil, nil
			case '.':
				f = exporttest.Frame(i)
			}
			notices = append(notices, n.add(f)...)
		}
		got := strings.Join(lists.Map(append(notices, n.end()...), func(n notice) string {
			return fmt.Sprint(n.at.Sub(exporttest.Epoch).Seconds(), " ", n.event, " ", n.finding.Keys)
		}), ", ")
		if got != want {
			t.Errorf("%s: got %s, want %s", polls, got, want)
		}
	}
}

func TestTheClosingPostSaysWhatEndedAndHowLongItsSignsLasted(t *testing.T) {
	n := newChat(nil)
	for i := range 9 {
		f := exporttest.Frame(i, exporttest.Breakdown("b1", 0, "product:7"))
		f.Verdict.Findings[0].Until = exporttest.Second(min(i, 4))
		n.add(f)
	}
	got := newPost(text.Printer{Redact: true}, "", n.add(exporttest.Frame(9))[0])
	exporttest.Contains(t, got.Text, "ENDED: breakdown, after 4 s\nabout product:*\n")
}

func TestTheSummaryOfARunRedactsAFamilyAsItsLinesDo(t *testing.T) {
	f := exporttest.Frame(0, exporttest.Breakdown("b1", 0, "lantern:7"))
	f.Sample.Detail = &triage.Detail{Patterns: keyname.Set{{Glob: "lantern:*", Stars: "c", Shared: true}}}
	g := NewGate("", time.Second)
	g.Add(f)
	g.Add(exporttest.Frame(1))
	exporttest.Contains(t, g.Summary(text.Printer{Redact: true}), "about lantern:*")
}
