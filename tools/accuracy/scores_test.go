package main

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/calm"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func TestTheRecordingsStayUnder12MB(t *testing.T) {
	var total int64
	for _, folder := range []string{"testdata", "../../detect/testdata"} {
		size, err := score.Size(folder)
		if err != nil || size == 0 {
			t.Fatalf("%s: %d bytes: %v", folder, size, err)
		}
		total += size
	}
	if total >= 12e6 {
		t.Errorf("they take %.2f MB; delete those that newer runs of the same case stand in for", float64(total)/1e6)
	}
}

func TestBothScoresArePrintedAndTheirBarsDecide(t *testing.T) {
	dir, site := t.TempDir(), calm.New(2, time.Second)
	var frames []triage.Frame
	for range 12 {
		frames = append(frames, triage.Frame{Sample: site.Poll(triage.Wanted{})})
	}
	truth := score.Truth{Case: "made-up", App: "shop", DB: "mysql", Strict: true, Launch: calm.Start, Played: calm.Start}
	absent := score.Fault{Kind: triage.Breakdown, Onset: calm.Start, Allowed: score.Sudden}
	for want, faults := range map[string][]score.Fault{`-\s+90%\s+-\s+97%`: nil, `0% \(0/1\)\s+90% missed\s+0% \(0/1\)\s+97% missed`: {absent}} {
		truth.Faults = faults
		if err := score.SaveCompact(filepath.Join(dir, truth.Name()), truth, frames); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err := run(t.Context(), []string{"-rescore", dir, "-without", "statements, key-writes"}, &out, &out)
		if errors.Is(err, errMissed) != (faults != nil) {
			t.Errorf("with %d faults missed: %v", len(faults), err)
		}
		for _, line := range []string{`by default\s+bar\s+with sampled commands`, `Right kind and cause in time\s+` + want, "\nshop ", "\nmysql ", "without rates per statement and rebuilt keys"} {
			if !regexp.MustCompile(line).MatchString(out.String()) {
				t.Errorf("no %q in:\n%s", line, &out)
			}
		}
	}
}

func TestCalmDaysAreCounted(t *testing.T) {
	var out strings.Builder
	err := run(t.Context(), strings.Fields("-calm-days 0.02 -calm-poll 4s"), &out, &out)
	rate := regexp.MustCompile(`False alarms an hour\s+([\d.]+)\s+([\d.]+)`).FindStringSubmatch(out.String())
	if rate == nil || errors.Is(err, errMissed) == (rate[1] == "0.00" && rate[2] == "0.00") {
		t.Errorf("%v, after:\n%s", err, &out)
	}
}
