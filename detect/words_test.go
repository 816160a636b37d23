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

// checkWords holds the findings of a run against their own figures.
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
				if f.Until.Equal(frame.Sample.At) && contradicts(c) {
					t.Errorf("%s: %q is not borne out by %s", name, p.Msg(c.Question), p.Msg(c.Seen))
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

func contradicts(c triage.Check) bool {
	saysUp := slices.Contains([]string{"sign.misses", "sign.visitors", "sign.unexplained", "sign.crowded"}, c.Question.ID)
	return saysUp && c.Seen.Args[1].N <= c.Seen.Args[0].N
}

func TestASignThatMaySayNoHasWordsForIt(t *testing.T) {
	for _, row := range rules.Table {
		if no := (text.Printer{}).Msg(row.Direct.Claim.Negated()); row.Direct.Read != nil && strings.HasPrefix(no, "sign.") {
			t.Errorf("%s is not defined", no)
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
