package collectors

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestProbe(t *testing.T) {
	t.Parallel()
	var code, waiting atomic.Int32
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "t" || r.URL.Path != "/product/1" {
			t.Errorf("asked for %s with %v", r.URL, r.Header)
		}
		if code.Load() == 0 {
			waiting.Add(1)
			defer waiting.Add(-1)
			select {
			case <-release:
			case <-r.Context().Done():
			}
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(code.Load()))
	}))
	defer server.Close()
	code.Store(http.StatusFound)
	r := watch(t, strings.Replace(server.URL, "//", "//user:hunter2@", 1)+"/product/1?key=hunter2")
	if n := waiting.Load(); n > 3 {
		t.Errorf("%d requests in flight", n)
	}
	close(release)
	server.Close()
	r.until("a refusal", func(s triage.Sample) bool { return strings.Contains(describe(s), "refused") })
	if strings.Contains(describe(r.last), "hunter2") {
		t.Error(describe(r.last))
	}
}

type panicsOnce struct{ done bool }

func (p *panicsOnce) RoundTrip(*http.Request) (*http.Response, error) {
	if !p.done {
		p.done = true
		panic("once")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestAPanicIsNoErrorOfTheApplications(t *testing.T) {
	p := newProbe(&source.Env{Ctx: t.Context()}, "http://127.0.0.1/", nil)
	p.client.Transport = &panicsOnce{}
	poll := func() triage.Node {
		p.Ask(t.Context(), nil)
		bedtest.Await(t, "the request to end", p.Running.Wait)
		return p.node(time.Now().Add(time.Hour))
	}
	if node := poll(); node.Status != triage.NoStats || node.Problem.Empty() {
		t.Errorf("%+v", node)
	}
	if node := poll(); node.Status != triage.Up || node.Metrics[triage.ProbeErrors] != triage.Of(0) || node.Metrics[triage.ProbeRequests] != triage.Of(1) {
		t.Errorf("afterwards: %+v", node)
	}
}
