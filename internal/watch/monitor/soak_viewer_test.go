//go:build soak

package monitor_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

func init() { monitor.SoakViewer = attachViewer }

// attachViewer attaches again each time that it is dropped. viewed is the time of its latest frame.
func attachViewer(t *testing.T, m *monitor.Monitor) (viewed func() time.Time, drop func()) {
	hub := share.NewHub(share.Hello{Interval: time.Second}, nil)
	if err := hub.Listen(t.TempDir(), ""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	hub.Serve(m, &footprint.Ledger{})
	var link atomic.Pointer[share.Link]
	var latest atomic.Int64
	go func() {
		for t.Context().Err() == nil {
			if l, err := share.Dial(hub.Path()); err == nil {
				link.Store(l)
				l.Watch(t.Context(), monitor.NewTimeline("", time.Second), func(v share.View) { latest.Store(v.Timeline.Snapshot().Frame.Sample.At.UnixNano()) })
				l.Close()
			}
		}
	}()
	return func() time.Time { return time.Unix(0, latest.Load()) }, func() { link.Load().Close() }
}
