package detect_test

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func TestTheManualShowsARealLineOfWatch(t *testing.T) {
	_, frames, err := score.Load("testdata/breakdown-starved.shop.mysql.1")
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	lines := export.NewPlainLines(&out, text.Printer{Zone: time.UTC})
	for _, f := range score.Redetect(frames, detect.New(triage.Thresholds{})) {
		opens := f.Verdict.State == triage.Incident
		if opens {
			f.Events = []triage.Event{{Kind: triage.Opened, Finding: f.Verdict.Findings[0].ID}}
		}
		out.Reset()
		if err := lines.Write(f); err != nil {
			t.Fatal(err)
		}
		if opens {
			break
		}
	}
	line, _, _ := strings.Cut(out.String(), "\n")
	wantInManual(t, "alerts.md", "(?s)```text watch-lines\n.*?```", "```text watch-lines\n"+line+"\n```")
}

// wantInManual checks the part of a page that matches a pattern, which -update first replaces.
func wantInManual(t *testing.T, page, pattern, want string) {
	t.Helper()
	part := regexp.MustCompile(pattern)
	manual := rewritten(t, "../docs/"+page, func(old string) string { return part.ReplaceAllLiteralString(old, want) })
	if part.FindString(manual) != want {
		t.Errorf("docs/%s is out of date: run go test ./detect -update -run Manual", page)
	}
}

// Each block of the page names its recordings after the word "families". An ellipsis stands for any text.
func TestTheManualShowsEachFrameworksRealFamilies(t *testing.T) {
	page, err := os.ReadFile("../docs/frameworks.md")
	blocks := regexp.MustCompile("(?s)```text families (.*?)\n(.*?)\n```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 {
		t.Fatalf("the page shows no family: %v", err)
	}
	for _, block := range blocks {
		shown := surveyedFamilies(t, strings.Fields(block[1]))
		for line := range strings.SplitSeq(block[2], "\n") {
			sample := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$")
			if !slices.ContainsFunc(shown, sample.MatchString) {
				t.Errorf("no family of %s reads %s; they are:\n%s", block[1], line, strings.Join(shown, "\n"))
			}
		}
	}
}

// surveyedFamilies lists the families in some of the lab's runs, as the screen writes them.
func surveyedFamilies(t *testing.T, runs []string) (shown []string) {
	t.Helper()
	for _, run := range runs {
		_, frames, err := score.Load("../tools/accuracy/testdata/" + run)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range frames {
			if d := f.Sample.Detail; d != nil && d.Survey != nil {
				for _, family := range d.Survey.Families {
					shown = append(shown, text.Printer{}.T("table.value", triage.Pattern(family.Pattern)))
				}
			}
		}
	}
	slices.Sort(shown)
	return slices.Compact(shown)
}
