package detect_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func TestTheManualIsCurrentOnALineOfWatch(t *testing.T) {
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
	manual.Generate(t, "a line of watch", manual.Fenced("text", line))
}
