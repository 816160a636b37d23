package detect_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

var presentTense = regexp.MustCompile(`\b(is|are|has|have|still|now|find|refuses|waits?|expire at .*, in)\b`)

// checkWords holds the findings of a run against their own figures, and against the labels of the charts.
func checkWords(t *testing.T, name string, frames []triage.Frame) {
	t.Helper()
	var p text.Printer
	for _, frame := range frames {
		for _, f := range frame.Verdict.Findings {
			past := p.Msg(p.Brief(text.Past(f.Summary)))
			if presentTense.MatchString(past) || len(past) > 260 {
				t.Errorf("%s: once it is over, the summary is long or in the present: %s", name, past)
			}
			for _, e := range f.Evidence {
				if !hasWorsened(e) || e.ID == "evidence.pile" && f.Queries[0].Running != int(e.Args[0].N) {
					t.Errorf("%s: %q is no evidence for %q", name, p.Msg(e), p.Msg(f.Summary))
				}
			}
			for _, c := range f.Table {
				if f.Until.Equal(frame.Sample.At) && contradicts(c, frame.Verdict.Shapes) {
					t.Errorf("%s: %q (%s) beside charts labelled %v", name, p.Msg(c.Question), p.Msg(c.Seen), frame.Verdict.Shapes)
				}
			}
		}
	}
}

func hasWorsened(evidence triage.Msg) bool {
	switch evidence.ID {
	case "evidence.reads", "evidence.misses", "evidence.running":
		return evidence.Args[1].N > evidence.Args[0].N
	case "evidence.hit-rate":
		return evidence.Args[1].N < evidence.Args[0].N-0.01
	}
	return true
}

func contradicts(c triage.Check, labels triage.Shapes) bool {
	high := labels.DBReads == triage.Surge || labels.DBReads == triage.BroadClimb
	agrees, isShape := map[string]bool{
		"sign.cliff": labels.HitRate == triage.Cliff || labels.HitRate == triage.Drop, "sign.cliff.not": labels.HitRate != triage.Cliff,
		"sign.decline": labels.HitRate != "", "sign.decline.not": labels.HitRate == "",
		"sign.climb": high, "sign.climb.not": !high,
		"sign.spike": !high, "sign.spike.not": labels.DBReads != triage.NarrowSpike,
	}[c.Question.ID]
	saysUp := slices.Contains([]string{"sign.misses", "sign.misses-double", "sign.reads-double", "sign.unexplained", "sign.busier", "sign.crowded"}, c.Question.ID)
	return isShape && !agrees || saysUp && c.Seen.Args[1].N <= c.Seen.Args[0].N
}

func TestASignThatMaySayNoHasWordsForIt(t *testing.T) {
	for _, row := range rules.Table {
		for _, sign := range slices.Concat(row.Unless, row.Supports) {
			if no := (text.Printer{}).Msg(triage.Msg{ID: sign.Claim.ID + ".not"}); strings.HasPrefix(no, "sign.") {
				t.Errorf("%s is not defined", no)
			}
		}
	}
}

func TestTheLoadIsBlamedOnlyOnHostsThatWereSeenAtWork(t *testing.T) {
	for run, want := range map[string][]string{
		"penetration-few.django.mariadb-ps.202": nil, // its queries are too quick to catch, and one idle session is open
		"breakdown-starved.django.mariadb.202":  {"127.0.0.1"},
		"avalanche-db-full.gozero.mysql.202":    {"127.0.0.1"},
	} {
		_, frames, err := score.Load("../tools/accuracy/testdata/" + run)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, frame := range score.Redetect(frames, detect.New(triage.Thresholds{})) {
			for _, f := range frame.Verdict.Findings {
				for _, h := range f.Hosts {
					got = append(got, h.Name)
				}
			}
		}
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("%s: blames %v, want %v", run, got, want)
		}
	}
}
