package collectors

import (
	"net/http"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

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
		p.Begin()
		p.Running.Wait()
		return p.Collect(time.Now().Add(time.Hour)).Node
	}
	if node := poll(); node.Status != triage.NoStats || node.Problem.Empty() {
		t.Errorf("%+v", node)
	}
	if node := poll(); node.Status != triage.Up || node.Metrics[triage.ProbeErrors] != triage.Of(0) || node.Metrics[triage.ProbeRequests] != triage.Of(1) {
		t.Errorf("afterwards: %+v", node)
	}
}
