package session

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestAFrameThatComesAfterTheEndIsDropped(t *testing.T) {
	cfg := &config.Config{Interval: time.Second, NoHistory: true, Record: filepath.Join(t.TempDir(), "run.ctr")}
	s, err := OpenStack(cfg, config.Targets{}, Options{Alone: true})
	if err != nil {
		t.Fatal(err)
	}
	s.Discard()
	if err := s.keep(triage.Frame{}); err != nil {
		t.Error(err)
	}
	if _, queued := <-s.recording.queue.Frames(); queued {
		t.Error("the frame was queued for a recording that is closed")
	}
}
