package session

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func TestADismissalOutlastsDaysWithoutWatching(t *testing.T) {
	cfg := &config.Config{Name: "shop", Interval: time.Second, StateDir: t.TempDir()}
	dir, _ := cfg.HistoryDir(config.Targets{})
	history, err := record.KeepHistory(dir, record.Info{Interval: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	stored := &triage.Advice{Dismissed: []string{"big-keys-5fd362"}}
	if err := history.Write(triage.Frame{Sample: triage.Sample{At: time.Now().Add(-72 * time.Hour)}, Advice: stored}); err != nil {
		t.Fatal(err)
	}
	if err := history.Close(); err != nil {
		t.Fatal(err)
	}
	s, err := New(cfg, config.Targets{}, Options{Alone: true, Warn: func(err error) { t.Error(err) }})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Discard()
	s.Recall(t.Context())
	frames := s.Subscribe(1).Frames()
	_ = Observe(t.Context(), s.Monitor, func(context.Context) error {
		if got := bedtest.Receive(t, "a frame", frames).Advice.Dismissed; !slices.Equal(got, stored.Dismissed) {
			t.Errorf("dismissed %q", got)
		}
		return nil
	})
}
