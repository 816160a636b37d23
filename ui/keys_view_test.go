package ui

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

// showsRow checks that a row of the screen has these cells side by side.
func (r *rig) showsRow(t *testing.T, cells ...string) {
	t.Helper()
	for i, cell := range cells {
		cells[i] = regexp.QuoteMeta(cell)
	}
	if !regexp.MustCompile(strings.Join(cells, "  +")).MatchString(r.screen()) {
		t.Errorf("no row has %q:\n%s", cells, r.screen())
	}
}

func TestEachRateOfAFamilyIsOverTheTimeThatItsStreamWasHeard(t *testing.T) {
	r := newRig(snapshot(true, 30), 200, 50).keys("2")
	r.showsRow(t, "product:*", "61,000", "210 MB", "2,800/s", "190/s", "390/s")
	r.showsRow(t, "banner:*", "–", "–", "60/s", "0/s", "–")
	r.showsRow(t, "product:10086", "16,800", "1,200/s", "14:02:17", "–", "expiry")
	r.showsRow(t, "session:*", "3 MB")
}

func TestFillsAreNotCountedWhereWritesWereNotHeard(t *testing.T) {
	s := snapshot(true, 30)
	s.Detail.Writes.Prefixes = []string{"p"}
	r := newRig(s, 200, 50).keys("2")
	r.showsRow(t, "2,800/s", "190/s")
	r.showsRow(t, "60/s", "–", "–")

	s.Detail.Writes.Span = 100 * time.Millisecond
	r.showsRow(t, "Misses", "Changes")
	r.showsRow(t, "2,800/s", "3,900/s")
}

func TestMissingOptionalEvidenceIsSaidOnceAndNotOnTheOverview(t *testing.T) {
	s := snapshot(false, 30)
	s.Detail.Hot, s.Detail.Survey.Big = nil, nil
	for i := range s.Detail.Survey.Families {
		s.Detail.Survey.Families[i].Bytes = triage.Value{}
	}
	newRig(s, 200, 50).keys("2").shows(t, "not Most missed", "not Big keys") // as in a recording of the first release

	s.Frame.Sample.Optional = []triage.Gap{
		{Evidence: triage.EvidenceMisses, Why: say("none are published"), Remedy: say("fix trace")},
		{Evidence: triage.EvidenceSizes, Why: say("forbidden"), Remedy: say("+memory|usage")},
	}
	r := newRig(s, 200, 50)
	r.shows(t, "not fix trace", "not +memory|usage")
	for _, view := range []string{"5", "2"} {
		for _, words := range []string{"miss events: none are published; fix trace", "key sizes: forbidden; +memory|usage"} {
			if screen := r.keys(view).screen(); strings.Count(screen, words) != 1 {
				t.Errorf("view %s does not say %q once:\n%s", view, words, screen)
			}
		}
	}
	r.showsRow(t, "Family", "Keys", "Changes")
}

func TestSteppingBackShowsTheMissesOfThatMoment(t *testing.T) {
	s, ring := snapshot(true, 30), monitor.NewRing(time.Second)
	earlier := frameAt(ago(1), true)
	earlier.Sample.Detail = &triage.Detail{Misses: &triage.KeyMisses{Span: time.Second, Top: []triage.MissedKey{{Key: "user:9", Misses: 7, Recent: 5, First: ago(3)}}}}
	earlier.Sample.Nodes[0].Refusals = []triage.ErrorRate{{Error: "MISCONF", Rate: 8}}
	for _, f := range []triage.Frame{frameAt(ago(2), true), earlier, s.Frame} {
		ring.Add(f, f.Sample.Totals())
	}
	s.History = ring
	r := newRig(s, 200, 50).keys("2", "left")
	r.showsRow(t, "user:9", "7", "5/s")
	r.shows(t, "not 16,800", "3 MB")
	r.keys("5").shows(t, "MISCONF 8/s")
	r.keys("2", "left").shows(t, "not Most missed")
}

func TestRefusedWritesShowOnTheOverviewAndAmongTheNodes(t *testing.T) {
	for _, faulty := range []bool{false, true} {
		s := snapshot(faulty, 30)
		s.Frame.Sample.Nodes[0].Refusals = []triage.ErrorRate{{Error: "OOM", Rate: 120}, {Error: "NOPERM", Rate: 3}}
		r := newRig(s, 80, 24)
		r.shows(t, "cache1:6379 refuses writes: OOM 120/s, NOPERM 3/s  [5] Nodes")
		r.keys("5").shows(t, "cache1:6379 refuses writes: OOM 120/s, NOPERM 3/s")
	}
}
