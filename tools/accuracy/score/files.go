package score

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// A run is kept as two files with one stem: a recording that `cachetriage replay` opens, and the ground
// truth. The truth is written last, so a run that has one is whole.
const (
	RecordingSuffix = ".rec"
	TruthSuffix     = ".json"
)

// Stems lists the whole runs in a folder, as paths without a suffix.
func Stems(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var stems []string
	for _, e := range entries {
		if stem, ok := strings.CutSuffix(e.Name(), TruthSuffix); ok {
			stems = append(stems, filepath.Join(dir, stem))
		}
	}
	return stems, err
}

// Load reads a run, given its stem or either of its files.
func Load(path string) (Truth, []triage.Frame, error) {
	stem := strings.TrimSuffix(strings.TrimSuffix(path, TruthSuffix), RecordingSuffix)
	truth, err := LoadTruth(stem + TruthSuffix)
	if err != nil {
		return truth, nil, err
	}
	frames, err := record.ReadFile(stem + RecordingSuffix)
	return truth, frames, err
}

// SaveCompact writes or replaces a run, without its verdicts and events, which a rescore makes again. It rounds the frames in place.
func SaveCompact(stem string, truth Truth, frames []triage.Frame) error {
	samples := make([]triage.Frame, len(frames))
	for i, f := range frames {
		samples[i].Sample = f.Sample
		round(reflect.ValueOf(&samples[i].Sample))
	}
	// The old truth goes first, so that it is never found beside another recording.
	if err := errors.Join(os.RemoveAll(stem+TruthSuffix), os.RemoveAll(stem+RecordingSuffix)); err != nil {
		return err
	}
	info := record.Info{Name: truth.Case, Interval: cmp.Or(truth.Interval.duration(), time.Second)}
	if err := record.WriteCompact(stem+RecordingSuffix, info, samples); err != nil {
		return err
	}
	return truth.Save(stem + TruthSuffix)
}

// Size adds up the files of the whole runs in a folder.
func Size(dir string) (bytes int64, err error) {
	stems, err := Stems(dir)
	for _, stem := range stems {
		for _, suffix := range []string{TruthSuffix, RecordingSuffix} {
			if info, err := os.Stat(stem + suffix); err == nil {
				bytes += info.Size()
			}
		}
	}
	return bytes, err
}
