package collectors

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// The window holds the last probeWindow requests, one from each poll.
	probeWindow  = 60
	probeTimeout = 5 * time.Second
	// maxProbes in flight keep a slow application from being piled upon.
	maxProbes    = 3
	maxProbeBody = 1 << 20
	// probeFailures in a row make the probe down.
	probeFailures = 2
)

// probe times a URL. No sample waits for it: a request counts once it ends, or once it is overdue.
type probe struct {
	*source.Env
	url, label string
	headers    http.Header
	client     *http.Client

	mu       sync.Mutex
	window   lists.Queue[probeResult]
	inFlight []time.Time
	failures int
	problem  triage.Msg
	crashed  error // that no sample has told of yet
}

type probeResult struct {
	took time.Duration
	code int // 0 without an answer
}

// newProbe makes no request until it is asked.
func newProbe(s *source.Env, address string, headers http.Header) *probe {
	p := &probe{Env: s, url: address, headers: headers, label: "probe"}
	// The login and the query may be secrets.
	if u, err := url.Parse(address); err == nil {
		p.label = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	}
	p.window.SetLimit(probeWindow)
	p.client = &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 1, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10},
		// The headers may hold a token, which must not follow to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	context.AfterFunc(s.Ctx, p.client.CloseIdleConnections)
	return p
}

// Ask starts a request, unless too many are in flight.
func (p *probe) Ask(context.Context, *source.Round) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.inFlight) >= maxProbes {
		return
	}
	began := time.Now()
	p.inFlight = append(p.inFlight, began)
	p.Running.Go(func() {
		crashed := crash.Catch(func() {
			code, err := p.fetch()
			p.finish(began, code, err)
		})
		if crashed != nil {
			p.abandon(began, crashed)
		}
	})
}

// abandon forgets a request, which says nothing of the application.
func (p *probe) abandon(began time.Time, crashed error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight = slices.DeleteFunc(p.inFlight, began.Equal)
	p.crashed = crashed
}

func (p *probe) fetch() (code int, err error) {
	ctx, cancel := context.WithTimeout(p.Ctx, probeTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, nil)
	if err != nil {
		return 0, errors.New("the URL is not valid")
	}
	req.Header.Set("User-Agent", "cachetriage")
	for name, values := range p.headers {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	resp, err := p.client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return 0, e.Err // the rest quotes the URL
	} else if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, io.LimitReader(resp.Body, maxProbeBody)); err != nil {
		return 0, err
	}
	return resp.StatusCode, nil
}

func (p *probe) finish(began time.Time, code int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.Index(p.inFlight, began)
	p.inFlight = slices.Delete(p.inFlight, at, at+1)
	*p.window.Push() = probeResult{took: time.Since(began), code: code}
	p.failures++
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		p.problem = triage.M("node.late", triage.Duration(probeTimeout))
	case err != nil:
		p.problem = triage.M("node.down", triage.ErrorText(err))
	case code >= http.StatusInternalServerError:
		p.problem = triage.M("node.http", triage.Count(code))
	default:
		p.failures = 0
	}
}

// Refusal is nil, since no answer of the application's is a reason to stop.
func (p *probe) Refusal() error { return nil }

// Collect adds the probe as a node.
func (p *probe) Collect(_ *source.Round, into *source.Result) {
	into.Reports = append(into.Reports, source.Report{Node: p.node(time.Now())})
}

// node sums up the window.
func (p *probe) node(now time.Time) triage.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	node := triage.Node{Source: triage.Probe, Addr: p.label, Status: triage.Up}
	if p.crashed != nil {
		node = source.Crashed(node, p.crashed)
		p.crashed = nil
		return node
	}
	if p.failures >= min(probeFailures, p.window.Len()) {
		node.Status, node.Problem = triage.Down, p.problem
	}
	var times []time.Duration
	var failed, notFound float64
	for i := range p.window.Len() {
		r := p.window.At(i)
		// A refusal is quick, and says nothing of how long an answer takes.
		if r.code != 0 || r.took >= probeTimeout {
			times = append(times, r.took)
		}
		if r.code == 0 || r.code >= http.StatusInternalServerError {
			failed++
		} else if r.code == http.StatusNotFound {
			notFound++
		}
	}
	requests := float64(p.window.Len())
	for _, began := range p.inFlight {
		if waited := now.Sub(began); waited >= p.Period() {
			times, requests = append(times, waited), requests+1
		}
	}
	if p.window.Len() == 0 {
		node.Status = triage.Connecting
	}
	slices.Sort(times)
	node.Metrics[triage.ProbeP50], node.Metrics[triage.ProbeP99] = percentile(times, 0.5), percentile(times, 0.99)
	node.Metrics[triage.ProbeErrors], node.Metrics[triage.ProbeNotFound] = triage.Of(failed/requests), triage.Of(notFound/requests)
	node.Metrics[triage.ProbeRequests] = triage.Of(requests)
	return node
}

func percentile(sorted []time.Duration, p float64) triage.Value {
	if len(sorted) == 0 {
		return triage.Value{}
	}
	return triage.Of(sorted[int(math.Ceil(p*float64(len(sorted))))-1].Seconds())
}
