package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/tools/accuracy/play"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func TestPlanPlaysEachProgrammeOnceOnEveryDatabase(t *testing.T) {
	o := options{cases: "*", app: "*", db: "*", neighbours: "*", long: true, lanes: 1, maxRate: play.MaxRate, healthy: 30 * time.Minute, creep: time.Hour}
	runs, err := o.plan()
	if err != nil {
		t.Fatal(err)
	}
	for _, app := range o.apps() {
		want := []string{"healthy"}
		if app == play.Shop {
			want = append(want, "creep")
		}
		for _, c := range play.Programme(app, true) {
			want = append(want, c.Name)
		}
		var got []string
		dbs := map[play.DB]bool{}
		for _, r := range runs {
			if r.App == app {
				got, dbs[r.DB] = append(got, r.Case.Name), true
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, slices.Compact(want)) || len(dbs) != 3 {
			t.Errorf("%s plays %q on %v, want each of %q once, on three databases", app, got, dbs, want)
		}
	}
	if last := runs[len(runs)-10:]; slices.ContainsFunc(last, func(r play.Run) bool { return r.Case.Name == "healthy" }) {
		t.Error("a long run starts among the last ten")
	}
}

func TestShortPlanIsShortAndSharesTheDatabasesEvenly(t *testing.T) {
	for seed := range uint64(6) {
		o := options{seed: seed, cases: "*", app: "lab", db: "*", neighbours: "*", lanes: 6, maxRate: play.MaxRate, healthy: 12 * time.Minute}
		runs, err := o.plan()
		if err != nil {
			t.Fatal(err)
		}
		lanes, dbs := make([]time.Duration, o.lanes), map[play.DB]int{}
		for _, r := range runs {
			lanes[slices.Index(lanes, slices.Min(lanes))] += r.Length()
			dbs[r.DB]++
		}
		if length := slices.Max(lanes); length > 17*time.Minute || 3*dbs[play.MariaDB] < len(runs)-6 {
			t.Errorf("seed %d: %d runs take %v, on %v", seed, len(runs), lanes, dbs)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-cases nothing":                        "no case matches",
		"-db postgres":                          "mysql, mariadb or mariadb-ps",
		"-no-neighbours cronjob":                "rolling-deploy",
		"-no-neighbours cron -cases quiet-cron": "no case matches",
		"-app rails":                            "mediawiki",
		"-max-rate 10":                          "at least 200",
		"-without digests":                      "choose from redis, key-writes",
		"-calm-days -1":                         "above 0",
		"-calm-days 1 -calm-poll 0":             "from 100ms",
		"flush":                                 "not a flag",
		"-rescore " + t.TempDir():               "holds no run",
		"-export " + t.TempDir():                "needs -rescore",
		"-rescore testdata -export testdata":    "not in -rescore",
	} {
		var out strings.Builder
		if err := run(t.Context(), strings.Fields(args), &out, &out); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", args, err, want)
		}
	}
}

func labRuns(t *testing.T) []string {
	t.Helper()
	stems, err := score.Stems("testdata")
	if err != nil || len(stems) == 0 {
		t.Fatalf("%d recordings: %v", len(stems), err)
	}
	return stems
}

// What the detector must say of these runs is for its own tests. Here they must open, and agree with their truths.
func TestLabRecordingsOpenAndRescore(t *testing.T) {
	var scores scoreboard
	for _, stem := range labRuns(t) {
		truth, frames, err := score.Load(stem)
		if err != nil || len(frames) == 0 {
			t.Fatalf("%s: %d frames: %v", stem, len(frames), err)
		}
		if truth.Name() != filepath.Base(stem) || truth.Void != "" || len(truth.Keys) == 0 {
			t.Errorf("%s is named %s, is void (%q) or lacks its keys", stem, truth.Name(), truth.Void)
		}
		for _, f := range truth.Faults {
			if end := frames[len(frames)-1].Sample.At; !f.Onset.Before(end) || !f.Recovery.Before(end) {
				t.Errorf("%s ends before its %s does", stem, f.Kind)
			}
			for _, key := range append(f.Examples, f.Key) {
				if key != "" && truth.Keys.Lacks(string(key)) {
					t.Errorf("%s: its own key %q would count as invented", stem, key)
				}
			}
		}
		if _, err := scores.add(stem, options{}); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	_ = scores.print(&out) // It fails while a target is missed.
	for _, r := range scores.plain {
		if !strings.Contains(out.String(), "\n"+r.Truth.App+" ") {
			t.Fatalf("no line for %s:\n%s", r.Truth.App, &out)
		}
	}
}

func TestExportKeepsTheSamplesAndReplacesOnlyItsOwnRuns(t *testing.T) {
	truth, frames, err := score.Load(labRuns(t)[0])
	if err != nil {
		t.Fatal(err)
	}
	from, to := t.TempDir(), t.TempDir()
	void := truth
	void.Case, void.Void = "mild", "too mild"
	for stem, truth := range map[string]score.Truth{filepath.Join(from, truth.Name()): truth, filepath.Join(from, void.Name()): void, filepath.Join(to, "old"): truth, filepath.Join(to, truth.Name()): void} {
		if err := score.SaveCompact(stem, truth, frames); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(to, "package.json"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(t.Context(), []string{"-rescore", from, "-export", to}, &out, &out); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(to); len(left) != 5 {
		t.Errorf("the folder holds %v, want the old run, the new one and package.json", left)
	}
	copiedTruth, copied, err := score.Load(filepath.Join(to, truth.Name()))
	if err != nil || !reflect.DeepEqual(copiedTruth, truth) || !reflect.DeepEqual(copied, frames) {
		t.Errorf("the copy differs: %v", err)
	}
}
