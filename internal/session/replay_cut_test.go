package session

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func TestACutOpensWithItsFindingAndKeepsItsRedaction(t *testing.T) {
	dir := t.TempDir()
	w, err := record.Create(filepath.Join(dir, "whole"), record.Info{Name: "PROD", Interval: time.Second})
	exporttest.Check(t, err)
	for n := range 60 {
		f := exporttest.Frame(n, exporttest.Breakdown("b1", 0, "lantern:10086"))
		if n == 0 {
			f.Sample.Detail = &triage.Detail{Patterns: keyname.Set{{Glob: "lantern:*", Stars: "c", Shared: true}}}
		}
		exporttest.Check(t, w.Write(f))
	}
	exporttest.Check(t, w.Close())

	period := Period{From: "2026-01-05T14:00:20Z", To: "2026-01-05T14:00:29Z"}
	for _, c := range []struct {
		from, to string
		redact   bool
		key      string
	}{{"whole", "plain", false, "lantern:10086"}, {"whole", "redacted", true, "lantern:*"}, {"redacted", "again", false, "lantern:*"}} {
		selected, err := Select(&config.Config{}, []string{filepath.Join(dir, c.from)}, period)
		exporttest.Check(t, err)
		path := filepath.Join(dir, c.to)
		_, err = selected.Cut(t.Context(), &config.Config{Redact: c.redact}, path)
		exporttest.Check(t, err)
		if _, err := selected.Cut(t.Context(), &config.Config{Redact: c.redact}, path); err == nil || !strings.Contains(err.Error(), "never overwrites") {
			t.Errorf("a second cut to %s: %v", c.to, err)
		}
		frames, err := record.ReadFile(path)
		exporttest.Check(t, err)
		first, last := frames[0], frames[len(frames)-1].Verdict.Findings[0]
		if len(frames) != 10 || len(first.Events) != 1 || first.Events[0].Finding != "b1" || !last.Since.Equal(exporttest.Epoch) || last.Keys[0] != c.key {
			t.Errorf("%s has %d frames, begins with %v and ends with %+v", c.to, len(frames), first.Events, last)
		}
	}
}
