package session

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func TestOneOfSeveralStacksGetsItsOlderHistoryLater(t *testing.T) {
	cfg := &config.Config{Name: "shop", Interval: time.Second, StateDir: t.TempDir()}
	dir, _ := cfg.HistoryDir(config.Targets{})
	history, err := record.KeepHistory(dir, record.Info{Interval: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	began := time.Now().Add(-time.Hour)
	for i := range 3000 {
		f := triage.Frame{Sample: triage.Sample{At: began.Add(time.Duration(i) * time.Second)}, Verdict: triage.Verdict{State: triage.Healthy}}
		if i == 100 {
			f.Verdict = triage.Verdict{State: triage.Incident, Findings: []triage.Finding{{ID: "old", HasImpact: true}}}
		}
		if err := history.Write(f); err != nil {
			t.Fatal(err)
		}
	}
	if err := history.Close(); err != nil {
		t.Fatal(err)
	}
	group := &Group{Stacks: 2}
	s, err := New(cfg, config.Targets{}, Options{Group: group, Warn: func(err error) { t.Error(err) }})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Discard()

	group.backfilling.Lock() // as another stack's long read would
	s.Recall(t.Context())
	if got := s.Snapshot(); got.Frame.Verdict.State != triage.Healthy || len(got.Past) > 0 {
		t.Errorf("before its turn it is %q, with %d episodes", got.Frame.Verdict.State, len(got.Past))
	}
	group.backfilling.Unlock()
	bedtest.Eventually(t, "the old incident", func() bool { return len(s.Snapshot().Past) == 1 })
	if from, _ := s.Snapshot().History.Span(); from.Sub(began).Abs() > time.Second {
		t.Errorf("the charts begin at %s, want %s", from, began)
	}
}
