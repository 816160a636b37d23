package detect_test

import (
	"flag"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

var update = flag.Bool("update", false, "rewrite the list of shortfalls")

// recording is a run of make accuracy on real servers, beside what was really played.
type recording struct {
	name   string
	truth  score.Truth
	frames []triage.Frame
}

// recordings yields each run with the default evidence, and again with each other kind that it holds.
func recordings(t *testing.T) iter.Seq[recording] {
	t.Helper()
	var stems []string
	for _, folder := range []string{"testdata", "../tools/accuracy/testdata"} {
		found, err := score.Stems(folder)
		if err != nil || len(found) == 0 {
			t.Fatalf("%d recordings in %s: %v", len(found), folder, err)
		}
		stems = append(stems, found...)
	}
	return func(yield func(recording) bool) {
		for _, stem := range stems {
			truth, frames, err := score.Load(stem)
			if err != nil {
				t.Fatal(err)
			}
			name := filepath.Base(stem)
			if !yield(recording{name, truth, score.Without(frames, score.OffByDefault...)}) {
				return
			}
			for i, added := range score.OffByDefault {
				others := slices.Delete(slices.Clone(score.OffByDefault), i, i+1)
				if score.Holds(frames, added) && !yield(recording{name + " with " + added.Row().English, truth, score.Without(frames, others...)}) {
					return
				}
			}
		}
	}
}

// Kind, cause, key, family, query and variant must be right, and a finding must not flicker.
// What is still wrong stands in shortfalls.txt word for word, so that no change passes unseen.
func TestRecordedRunsGetTheRightVerdict(t *testing.T) {
	t.Parallel()
	const path = "testdata/shortfalls.txt"
	var got []string
	for r := range recordings(t) {
		frames := r.truth.Rerun(r.frames, detect.New(triage.Thresholds{}))
		checkWords(t, r.name, frames)
		checkCaches(t, r.name, frames[len(frames)-1].Verdict.Caches)
		result := score.Judge(r.truth, frames)
		for _, mistake := range slices.Concat(result.Failures(), result.Flaws()) {
			got = append(got, r.name+": "+mistake+"\n")
		}
		if len(result.Invented) > 0 {
			t.Errorf("%s: named %q, which never existed", r.name, result.Invented)
		}
	}
	known := slices.Collect(strings.Lines(rewritten(t, path, func(string) string { return strings.Join(got, "") })))
	for _, line := range got {
		if !slices.Contains(known, line) {
			t.Errorf("new (see go run ./tools/accuracy -trace): %s", line)
		}
	}
	for _, line := range known {
		if !slices.Contains(got, line) {
			t.Errorf("mended, so take it out of %s: %s", path, line)
		}
	}
}

// checkCaches fails if a family of the background load, none of which is filled from the database, was taken for a cache.
func checkCaches(t *testing.T, name string, caches []string) {
	t.Helper()
	for _, other := range []string{"rate:*", "queue:*", "worker:heartbeat:*", "spring:session:*", "gauge:*", "lock:product:*"} {
		if slices.Contains(caches, other) {
			t.Errorf("%s: %s is taken for a cache", name, other)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// rewritten returns a file's text, which -update first replaces.
func rewritten(t *testing.T, path string, edit func(old string) string) string {
	t.Helper()
	old := readFile(t, path)
	if !*update {
		return old
	}
	text := edit(old)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return text
}

func TestABreakdownFromTheHistoryIsFoundAgainThoughTrafficHasGrown(t *testing.T) {
	_, frames, err := score.Load("testdata/breakdown-starved.shop.mysql.1")
	if err != nil {
		t.Fatal(err)
	}
	frames = score.Redetect(frames, detect.New(triage.Thresholds{}))
	at := slices.IndexFunc(frames, func(f triage.Frame) bool { return f.Verdict.State == triage.Incident })
	want := frames[at].Verdict.Findings[0]

	d := detect.New(triage.Thresholds{})
	d.Resume(frames[at])
	var got []triage.Finding
	for _, f := range frames[at+1 : at+4] {
		f.Sample.Nodes[0].Metrics[triage.Hits].V *= 10
		got = d.Step(f.Sample).Findings
	}
	if len(got) != 1 || got[0].ID != want.ID || !slices.Equal(got[0].Keys, want.Keys) {
		t.Errorf("got %+v, want %s", got, want.ID)
	}
}

func TestEmptyReadsAtLaunchAreNoPenetrationUnlessTheyMatchTheMisses(t *testing.T) {
	// About 650 reads a second find nothing in this recording.
	for name, misses := range map[string]func(recorded float64) float64{
		"they outnumber the misses":    func(recorded float64) float64 { return recorded / 3 },
		"they vary against the misses": func(recorded float64) float64 { return 2600 - recorded },
	} {
		t.Run(name, func(t *testing.T) {
			_, frames, err := score.Load("testdata/underway-few.forum.mysql.108")
			if err != nil {
				t.Fatal(err)
			}
			d := detect.New(triage.Thresholds{})
			for i, f := range frames[:13] {
				m := &f.Sample.Nodes[0].Metrics[triage.Misses]
				m.V = misses(m.V)
				if got := d.Step(f.Sample).Findings; len(got) > 0 {
					t.Fatalf("sample %d: %s", i, got[0].ID)
				}
			}
		})
	}
}
