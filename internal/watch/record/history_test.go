package record

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func keepIn(t testing.TB, dir string) *History {
	t.Helper()
	h, err := KeepHistory(dir, Info{Name: "PROD", Interval: time.Second})
	check(t, err)
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func kept(t *testing.T, dir string) []triage.Frame {
	t.Helper()
	frames, err := ReadFile(dir)
	check(t, err)
	return frames
}

func seconds(frames []triage.Frame) (list []int) {
	for _, f := range frames {
		list = append(list, int(math.Round(f.Sample.At.Sub(epoch).Seconds())))
	}
	return list
}

func count(from, to int) (list []int) {
	for n := from; n < to; n++ {
		list = append(list, n)
	}
	return list
}

func folderSize(t testing.TB, dir string) (size int64) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, entry := range entries {
		stat, err := entry.Info()
		check(t, err)
		size += stat.Size()
		if stat.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", entry.Name(), stat.Mode())
		}
	}
	return size
}

// touch dates the files by the frames' clock, which here is not the machine's.
func touch(t *testing.T, h *History, at time.Time) {
	t.Helper()
	if h.file != nil {
		check(t, os.Chtimes(h.file.path, at, at))
	}
}

func TestQuietFramesAreThinnedAndThoseAroundAFindingAreWhole(t *testing.T) {
	frames := quietFrames(300)
	for i := 100; i < 120; i++ {
		frames[i].Verdict.State, frames[i].Verdict.Findings = triage.Incident, []triage.Finding{{ID: "b1", Kind: triage.Breakdown}}
	}
	frames[100].Events = []triage.Event{{At: second(100), Kind: triage.Opened, Finding: "b1"}}
	frames[120].Events = []triage.Event{{At: second(120), Kind: triage.Closed, Finding: "b1"}}
	frames[200].Events = []triage.Event{{At: second(200), Kind: triage.Marked, Label: "run 2"}}
	dir := filepath.Join(t.TempDir(), "history")
	h := keepIn(t, dir)
	for _, f := range frames {
		check(t, h.Write(f))
	}
	check(t, h.Close())

	got := kept(t, dir)
	if !slices.Equal(seconds(got), count(0, 300)) {
		t.Fatalf("kept %v", seconds(got))
	}
	var detailed []int
	for i, f := range got {
		if whole := reflect.DeepEqual(f, frames[i]); whole != (i >= 97 && i < 150) {
			t.Errorf("frame %d: whole = %t", i, whole)
		} else if !whole && f.Sample.Detail != nil {
			detailed = append(detailed, i)
		}
		for m, v := range frames[i].Sample.Totals() {
			if kept := f.Sample.Totals()[m]; kept.OK != v.OK || math.Abs(kept.V-v.V) > math.Abs(v.V)/100 {
				t.Fatalf("frame %d: %s is %v, want %v", i, triage.Metric(m).Name(), kept, v)
			}
		}
	}
	if !slices.Equal(detailed, []int{0, 60, 150, 210, 270}) || !reflect.DeepEqual(got[200].Events, frames[200].Events) {
		t.Errorf("detail at %v, events %v", detailed, got[200].Events)
	}
	if !reflect.DeepEqual(frames[60], quiet(60)) {
		t.Error("thinning changed a published frame")
	}
	if stat, _ := os.Stat(dir); stat.Mode().Perm() != 0o700 {
		t.Errorf("the folder has mode %v", stat.Mode())
	}
}

// Every metric of these frames jumps about, which is worse than any real server's.
func TestAQuietDayTakesUnder20MB(t *testing.T) {
	dir := t.TempDir()
	h := keepIn(t, dir)
	const frames = 1200
	for i := range frames {
		check(t, h.Write(quiet(i)))
	}
	check(t, h.Close())
	if day := folderSize(t, dir) * 86400 / frames; day > 20e6 {
		t.Errorf("a day would take %d bytes", day)
	}
}

func TestTheHistoryIsReadableWhileItIsWritten(t *testing.T) {
	dir := t.TempDir()
	h := keepIn(t, dir)
	for i := range 40 {
		check(t, h.Write(quiet(i)))
		if i >= 5 {
			if got := seconds(kept(t, dir)); len(got) < i+1-5 || !slices.Equal(got, count(0, len(got))) {
				t.Fatalf("after frame %d it holds %v", i, got)
			}
		}
	}
}

func TestASecondWriterAddsOnlyItsOperatorsEventsAndThenTakesOver(t *testing.T) {
	dir := t.TempDir()
	watch, dashboard := keepIn(t, dir), keepIn(t, dir)
	cure := triage.Event{At: second(20), Kind: triage.Cured, Label: "warm"}
	state := triage.Event{At: second(20), Kind: triage.StateChanged}
	for i := range 60 {
		theirs, ours := quiet(i), quiet(i)
		if i == 20 {
			theirs.Events, ours.Events = []triage.Event{state}, []triage.Event{state, cure}
		}
		if i < 40 {
			check(t, watch.Write(theirs))
			touch(t, watch, second(i))
		} else if i == 40 {
			check(t, watch.Close())
		}
		check(t, dashboard.Write(ours))
	}
	check(t, dashboard.Close())
	script := triage.Event{At: second(70), Kind: triage.Proved, Label: "warm"}
	check(t, Note(dir, false, script))

	got := kept(t, dir)
	var events []triage.Event
	for _, f := range got {
		events = append(events, f.Events...)
	}
	if !slices.Equal(seconds(got), count(0, 60)) || !reflect.DeepEqual(events, []triage.Event{state, cure, script}) {
		t.Errorf("frames %v, events %v", seconds(got), events)
	}
}

func TestASecondWriterCoversForOneThatIsSuspended(t *testing.T) {
	dir := t.TempDir()
	dashboard, watch := keepIn(t, dir), keepIn(t, dir)
	for i := range 200 {
		if i < 20 || i >= 120 {
			check(t, dashboard.Write(quiet(i)))
			touch(t, dashboard, second(i))
		}
		check(t, watch.Write(quiet(i)))
	}
	if watch.file != nil {
		t.Error("both still write")
	}
	check(t, dashboard.Close())
	got := seconds(kept(t, dir))
	if want := slices.Concat(count(0, 20), count(40, 200)); !slices.Equal(got, want) {
		t.Errorf("kept %v", got)
	}
}

// watchFor writes a poll a minute, for some minutes from the nth second.
func watchFor(t *testing.T, h *History, from, minutes int) (written []int) {
	t.Helper()
	h.info.Interval = time.Minute
	for n := from; n < from+60*minutes; n += 60 {
		check(t, h.Write(quiet(n)))
		written = append(written, n)
	}
	return written
}

func TestTheHistoryKeepsItsSpanOfWatchingAndLeavesOtherFilesAlone(t *testing.T) {
	dir := t.TempDir()
	other, earlierRelease := filepath.Join(dir, "keep-me.ctr"), filepath.Join(dir, "20260105T130000.000Z-1.ctr")
	check(t, os.WriteFile(other, nil, 0o600))
	check(t, os.WriteFile(earlierRelease, nil, 0o600))
	h := keepIn(t, dir)
	h.maxSpan = 2 * time.Hour
	written := watchFor(t, h, 0, 6*60)
	check(t, h.Close())
	if got := seconds(kept(t, dir)); !slices.Equal(got, written[2*60:]) || !exists(other) || exists(earlierRelease) {
		t.Errorf("kept %v", got)
	}
}

func TestNothingIsLostToAWrongClock(t *testing.T) {
	const years = 50 * 365 * 24 * 3600
	for name, c := range map[string]struct {
		shift   int
		restart bool
	}{"ahead": {years, false}, "behind": {-years, false}, "ahead at a restart": {years, true}, "behind at a restart": {-years, true}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			h := keepIn(t, dir)
			var want []int
			for _, from := range []int{0, 600 + c.shift, 1200} {
				want = append(want, watchFor(t, h, from, 10)...)
				if c.restart {
					check(t, h.Close())
					h = keepIn(t, dir)
				}
			}
			check(t, h.Close())
			if got := seconds(kept(t, dir)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Errorf("kept %v", got)
			}
			a, err := OpenHistory(dir)
			check(t, err)
			if _, end, _ := a.Span(); end.Sub(second(1740)).Abs() > time.Second {
				t.Errorf("the history ends at %v, not at its latest poll", end)
			}
		})
	}
}

func TestAFullHistoryKeepsWhatWasWrittenLastThoughTheClockIsBehind(t *testing.T) {
	dir := t.TempDir()
	h := keepIn(t, dir)
	h.maxSize = 20_000
	for n := range 40 {
		check(t, h.Write(quiet(n*100)))
	}
	want := []int{-9000, -8900, -8800}
	for _, n := range want {
		check(t, h.Write(quiet(n)))
	}
	check(t, h.Close())
	if got := seconds(kept(t, dir)); !slices.Equal(got[:3], want) {
		t.Errorf("kept %v", got)
	}
}

func TestTheHistoryKeepsWithinItsSize(t *testing.T) {
	dir := t.TempDir()
	h := keepIn(t, dir)
	h.maxSize = 20_000
	for n := range 40 {
		check(t, h.Write(quiet(n*100)))
	}
	check(t, h.Close())
	if got := seconds(kept(t, dir)); folderSize(t, dir) > h.maxSize || got[len(got)-1] != 3900 || len(got) < 3 {
		t.Errorf("%d bytes hold %v", folderSize(t, dir), got)
	}
}

func TestManyHistoriesShareTheDisk(t *testing.T) {
	h := keepIn(t, t.TempDir())
	for stacks, want := range map[int]int64{0: 256 << 20, 1: 256 << 20, 8: 256 << 20, 64: 32 << 20} {
		h.ShareDisk(stacks)
		if h.maxSize != want {
			t.Errorf("each of %d keeps %d bytes, want %d", stacks, h.maxSize, want)
		}
	}
}

func TestTheHistoryOutlivesAClockSetBackAndItsFolderBeingRemoved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "history")
	h := keepIn(t, dir)
	for _, n := range slices.Concat(count(100, 110), count(0, 10)) {
		check(t, h.Write(quiet(n)))
	}
	check(t, h.finish())
	if got := seconds(kept(t, dir)); !slices.Equal(got, slices.Concat(count(0, 10), count(100, 110))) {
		t.Errorf("kept %v", got)
	}
	for _, n := range count(200, 300) {
		if n == 220 {
			check(t, os.RemoveAll(dir))
		}
		check(t, h.Write(quiet(n)))
	}
	check(t, h.Close())
	if got := seconds(kept(t, dir)); got[0] > 240 || got[len(got)-1] != 299 {
		t.Errorf("kept %v", got)
	}
}

func TestADamagedFileSpoilsNoOther(t *testing.T) {
	dir := t.TempDir()
	h := keepIn(t, dir)
	for _, n := range []int{0, 100, 200, 300} {
		check(t, h.Write(quiet(n)))
	}
	check(t, h.Close())
	parts, _, _ := listParts(dir)
	check(t, os.WriteFile(parts[1].path, []byte("something else entirely, and long enough"), 0o600))
	check(t, os.WriteFile(parts[3].path, nil, 0o600))
	a, err := OpenHistory(dir)
	check(t, err)
	got, errs := readAll(a)
	if !slices.Equal(seconds(got), []int{0, 200}) || len(errs) != 1 || a.Name != "PROD" {
		t.Errorf("%s: frames %v, errors %v", a.Name, seconds(got), errs)
	}
}

func BenchmarkHistoryWrite(b *testing.B) {
	frames, h := quietFrames(600), keepIn(b, b.TempDir())
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		f := frames[i%len(frames)]
		f.Sample.At = second(i)
		check(b, h.Write(f))
	}
}

func BenchmarkHistoryReadAnHour(b *testing.B) {
	dir := b.TempDir()
	h := keepIn(b, dir)
	for i := range 3600 {
		check(b, h.Write(quiet(i)))
	}
	check(b, h.Close())
	a, err := OpenHistory(dir)
	check(b, err)
	b.ReportAllocs()
	for b.Loop() {
		for _, err := range a.Frames(time.Time{}, time.Time{}) {
			check(b, err)
		}
	}
	b.ReportMetric(float64(folderSize(b, dir))*24/1e6, "MB/day")
}

func TestSkimKeepsWhatTheChartsOfADayShow(t *testing.T) {
	const end = 4800
	frames := make([]triage.Frame, end)
	for i := range frames {
		frames[i] = triage.Frame{Sample: triage.Sample{At: second(i), Nodes: []triage.Node{{Source: triage.MySQL, Status: triage.Up}}}}
		frames[i].Sample.Nodes[0].Metrics[triage.DBReads], frames[i].Verdict.Usual[triage.DBReads] = triage.Of(100), triage.Of(100)
	}
	frames[307].Sample.Nodes[0].Metrics[triage.DBReads] = triage.Of(900)
	frames[608].Verdict.Findings = []triage.Finding{{ID: "b1"}}
	frames[911].Events = []triage.Event{{Kind: triage.Marked}}
	path, _ := recorded(t, Info{}, frames...)
	a, err := Open(path)
	check(t, err)
	var read []triage.Frame
	for f, err := range a.Skim(time.Time{}, time.Time{}, second(end+9999)) {
		check(t, err)
		read = append(read, f)
	}
	got := seconds(read)
	for _, want := range slices.Concat([]int{0, 307, 608, 609, 911}, count(end-3600, end)) {
		if _, found := slices.BinarySearch(got, want); !found {
			t.Errorf("frame %d is missing", want)
		}
	}
	if early := len(got) - 3600; early < 1200/20 || early > 1200/10 {
		t.Errorf("%d frames before the last hour", early)
	}
}
