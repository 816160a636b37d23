package detect_test

import (
	"path/filepath"
	"testing"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/accuracy/score"
)

// The recordings are runs of make accuracy on real servers, each beside what was really played.
func TestRecordedRunsGetTheRightVerdict(t *testing.T) {
	stems, err := score.Stems("testdata")
	if err != nil || len(stems) == 0 {
		t.Fatalf("%d recordings: %v", len(stems), err)
	}
	for _, stem := range stems {
		t.Run(filepath.Base(stem), func(t *testing.T) {
			truth, frames, err := score.Load(stem)
			if err != nil {
				t.Fatal(err)
			}
			result := score.Judge(truth, score.Redetect(frames, detect.New()))
			if failures := result.Failures(); len(failures) > 0 || len(result.Strays) > 0 {
				t.Errorf("%q %v; see make accuracy ARGS='-trace detect/%s.rec'", failures, result.Strays, stem)
			}
		})
	}
}
