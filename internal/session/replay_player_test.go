package session

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// watched is a history of 1,500 seconds, a hole, and 100 seconds more, with incidents at 100, 1,200 and 9,050.
func watched(t *testing.T, at func(int) time.Time) *record.Archive {
	t.Helper()
	dir := t.TempDir()
	h, err := record.KeepHistory(dir, record.Info{Interval: time.Second})
	for n := 0; n < 9100 && err == nil; n++ {
		f := triage.Frame{Sample: triage.Sample{At: at(n), Span: time.Second}, Verdict: triage.Verdict{State: triage.Healthy}}
		if began := n / 50 * 50; n-began < 10 && (began == 100 || began == 1200 || began == 9050) {
			f.Verdict = triage.Verdict{State: triage.Incident, Findings: []triage.Finding{{ID: fmt.Sprint(began), Kind: triage.Breakdown, HasImpact: true}}}
		}
		if n < 1500 || n >= 9000 {
			err = h.Write(f)
		}
	}
	if err != nil || h.Close() != nil {
		t.Fatal(err)
	}
	archive, err := record.OpenHistory(dir)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestThePlayer(t *testing.T) {
	start := time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC)
	at := func(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }
	archive := watched(t, at)
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		p := NewPlayer(archive, at(0), at(9099), at(0))
		go func() { _ = p.Run(ctx) }()
		var shown triage.Snapshot
		expect := func(what string, after time.Duration, want int) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			select {
			case shown = <-p.Snapshots:
			default:
			}
			if got := shown.Frame.Sample.At; !got.Equal(at(want)) {
				t.Fatalf("%s: it shows second %v, want %d", what, got.Sub(start).Seconds(), want)
			}
		}
		expect("at first", 0, 0)
		expect("playing", 3*time.Second, 3)
		p.SetSpeed(10)
		expect("faster", 2*time.Second, 23)
		p.Pause(true)
		expect("paused", time.Minute, 23)

		p.SeekIncident(true)
		expect("the first incident", 0, 95)
		p.SeekIncident(true)
		p.SeekIncident(true)
		expect("two more", 0, 9045)
		p.SeekIncident(true)
		expect("no more", 0, 9045)
		p.SeekIncident(false)
		expect("back", 0, 1195)
		expect("at rest", time.Second, 1195)
		if from, _ := shown.History.Span(); !from.Equal(start) || len(shown.Past) != 1 {
			t.Errorf("the charts begin at %v, with %d past incidents", from, len(shown.Past))
		}

		p.Seek(at(5000))
		expect("into the hole", time.Second, 1499)
		p.SetSpeed(1)
		p.Pause(false)
		expect("across the hole", playerTick, 9000)
		expect("to the end", 5*time.Minute, 9099)
		if b := p.Playback(); !b.Paused || !b.At.Equal(b.To) {
			t.Errorf("at the end: %+v", b)
		}
		p.Pause(false)
		expect("again", 2*time.Second, 2)
		p.Seek(at(-100))
		expect("before the start", 0, 0)
	})
}
