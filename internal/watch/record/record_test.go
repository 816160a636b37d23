package record

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestEveryFieldComesBackExactly(t *testing.T) {
	want := []triage.Frame{filled(func(path string) string { return "\xac\xed\x00\xff" + path }), quiet(5000), {Sample: triage.Sample{At: second(5001)}}}
	info := Info{Name: "PROD\xff", Interval: 250 * time.Millisecond}
	path, _ := recorded(t, info, want...)
	got, err := ReadFile(path)
	check(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
	if a, _ := Open(path); a.Info != info {
		t.Errorf("info = %+v", a.Info)
	}
}

func TestAnOutlineLacksOnlyTheDetail(t *testing.T) {
	want := filled(func(path string) string { return path })
	path, _ := recorded(t, Info{}, want)
	a, err := Open(path)
	check(t, err)
	var got []triage.Frame
	for f, err := range a.Outlines(time.Time{}, time.Time{}) {
		check(t, err)
		got = append(got, f)
	}
	want.Sample.Detail = &triage.Detail{Patterns: want.Sample.Patterns(), Commands: want.Sample.Detail.Commands}
	if !reflect.DeepEqual(got, []triage.Frame{want}) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
}

func TestMetricsPackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want triage.Metrics
		for m := range want {
			switch rapid.IntRange(0, 2).Draw(t, "kind") {
			case 1:
				want[m] = triage.Of(rapid.Float64().Draw(t, "float"))
			case 2:
				want[m] = triage.Of(float64(rapid.Int64().Draw(t, "digits")) / rapid.SampledFrom(scales[:]).Draw(t, "scale"))
			}
		}
		if got := unpackMetrics(packMetrics(&want)); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestARecordingIsPrivateAndNeverOverwrites(t *testing.T) {
	path, before := recorded(t, Info{}, quiet(0))
	if stat, _ := os.Stat(path); stat.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", stat.Mode())
	}
	if _, err := Create(path, Info{}); err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("err = %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the file changed")
	}
}

func TestFramesKeepsToItsTimes(t *testing.T) {
	want := quietFrames(1000)
	want[700].Events = []triage.Event{{At: second(700), Kind: triage.Marked}}
	path, _ := recorded(t, Info{}, want...)
	a, err := Open(path)
	check(t, err)
	if from, to, err := a.Span(); err != nil || !from.Equal(second(0)) || !to.Equal(second(999)) {
		t.Errorf("span = %v, %v, %v", from, to, err)
	}
	for _, r := range [][2]int{{0, 0}, {299, 303}, {601, 601}, {998, 999}} {
		var got []triage.Frame
		for f, err := range a.Frames(second(r[0]), second(r[1])) {
			check(t, err)
			got = append(got, f)
		}
		if !reflect.DeepEqual(got, want[r[0]:r[1]+1]) {
			t.Errorf("%v gave %d frames", r, len(got))
		}
	}
	frames, events := 0, 0
	for f := range a.Eventful(time.Time{}, time.Time{}) {
		frames, events = frames+1, events+len(f.Events)
	}
	if events != 1 || frames > 310 {
		t.Errorf("Eventful gave %d events in %d frames", events, frames)
	}
}

func TestAFileCutAnywhereOpensUpToTheCut(t *testing.T) {
	want := quietFrames(8)
	_, data := recorded(t, Info{}, want...)
	most := 0
	for n := 0; n <= len(data); n += min(7, max(1, len(data)-n)) {
		a, err := FromBytes("cut", data[:n])
		if errors.Is(err, errUnwritten) && most == 0 {
			continue
		}
		check(t, err)
		got, errs := readAll(a)
		if len(errs) > 0 || len(got) < most || len(got) > 0 && !reflect.DeepEqual(got, want[:len(got)]) {
			t.Fatalf("cut at %d: %d frames, %v", n, len(got), errs)
		}
		most = len(got)
	}
	if most != len(want) {
		t.Errorf("the whole file gave %d frames", most)
	}
}

func TestAnyChangedByteIsReported(t *testing.T) {
	want := quietFrames(4)
	_, data := recorded(t, Info{}, want...)
	for i := preamble; i < len(data); i += 3 {
		bad := slices.Clone(data)
		bad[i] ^= 0x10
		a, err := FromBytes("bad", bad)
		check(t, err)
		got, errs := readAll(a)
		if len(errs) == 0 || !errors.Is(errs[0], ErrDamaged) || len(got) > 0 && !reflect.DeepEqual(got, want[:len(got)]) {
			t.Fatalf("byte %d: %d frames, %v", i, len(got), errs)
		}
	}
}

func TestReadingGoesOnAfterDamage(t *testing.T) {
	want := quietFrames(700)
	_, data := recorded(t, Info{}, want...)
	clear(data[len(data)/7:][:4096])
	a, err := FromBytes("holed", data)
	check(t, err)
	got, errs := readAll(a)
	if len(errs) != 1 || len(got) < 480 || !reflect.DeepEqual(got[len(got)-390:], want[310:]) {
		t.Errorf("%d frames, %v", len(got), errs)
	}
}

func TestOtherFilesGetAClearMessage(t *testing.T) {
	_, newer := recorded(t, Info{}, quiet(0))
	newer[preamble-1]++
	for want, data := range map[string][]byte{
		"is not a cachetriage recording": []byte(`{"schema":1}`),
		"ends before its first frame":    {},
		"install a newer release":        newer,
	} {
		path := filepath.Join(t.TempDir(), "file")
		check(t, os.WriteFile(path, data, 0o600))
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// smallDisk writes what fits, as a full disk does.
type smallDisk struct {
	*os.File
	room int64
}

func (d *smallDisk) WriteAt(b []byte, offset int64) (int, error) {
	fits := min(int64(len(b)), max(0, d.room-offset))
	n, err := d.File.WriteAt(b[:fits], offset)
	if err == nil && n < len(b) {
		err = syscall.ENOSPC
	}
	return n, err
}

func TestAFullDiskLosesOnlyItsOwnTime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.ctr")
	file, err := os.Create(path)
	check(t, err)
	d := &smallDisk{file, 1 << 20}
	w, err := start(path, d, Info{})
	check(t, err)
	frames := quietFrames(30)
	var failed error
	for i, f := range frames {
		switch i {
		case 9:
			d.room = w.size + 100
		case 21:
			d.room = 1 << 20
		}
		failed = errors.Join(failed, w.Write(f))
	}
	check(t, w.Close())
	got, err := ReadFile(path)
	check(t, err)
	if !errors.Is(failed, syscall.ENOSPC) || !reflect.DeepEqual(got, slices.Concat(frames[:9], frames[21:])) {
		t.Errorf("%d frames, %v", len(got), failed)
	}
}

func TestAHugeDetailCostsOnlyItself(t *testing.T) {
	f := quiet(0)
	f.Sample.Detail.Lookups = []triage.Lookup{{Key: strings.Repeat("k", maxFrame)}}
	path, _ := recorded(t, Info{}, f)
	got, err := ReadFile(path)
	check(t, err)
	f.Sample.Detail = nil
	if !reflect.DeepEqual(got, []triage.Frame{f}) {
		t.Errorf("got %+v", got)
	}
}
