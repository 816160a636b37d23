package collectors

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cachetriage/cachetriage/internal/triage"
)

func TestProbe(t *testing.T) {
	t.Parallel()
	var code atomic.Int32
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "t" || r.URL.Path != "/product/1" {
			t.Errorf("asked for %s with %v", r.URL, r.Header)
		}
		if code.Load() == 0 {
			<-release
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(code.Load()))
	}))
	defer server.Close()
	code.Store(http.StatusFound)
	r := watch(t, strings.Replace(server.URL, "//", "//user:hunter2@", 1)+"/product/1?key=hunter2")
	r.probe.headers = http.Header{"x-token": {"t"}}
	m := r.untilStatus(triage.Up).Metrics
	if m[triage.ProbeP50].V <= 0 || m[triage.ProbeP99].V < m[triage.ProbeP50].V || m[triage.ProbeErrors] != triage.Of(0) || m[triage.ProbeRequests].V < 1 {
		t.Errorf("%v", m)
	}
	code.Store(http.StatusNotFound)
	r.until("404s", func(s triage.Sample) bool { return s.Totals()[triage.ProbeNotFound].V > 0 })
	code.Store(http.StatusBadGateway)
	contains(t, english(r.untilStatus(triage.Down).Problem), "502")
	if r.last.Totals()[triage.ProbeErrors].V == 0 {
		t.Error("a failing probe has no error rate")
	}

	code.Store(0)
	r.until("overdue requests to count", func(s triage.Sample) bool { return s.Totals()[triage.ProbeP99].V >= 2 })
	r.probe.mu.Lock()
	if len(r.probe.inFlight) > maxProbes {
		t.Errorf("%d requests in flight", len(r.probe.inFlight))
	}
	r.probe.mu.Unlock()
	close(release)
	server.Close()
	r.until("a refusal", func(s triage.Sample) bool { return strings.Contains(describe(s), "refused") })
	if strings.Contains(describe(r.last), "hunter2") {
		t.Error(describe(r.last))
	}
}
