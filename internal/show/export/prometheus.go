package export

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// Prometheus serves the latest frame of each stack at /metrics.
type Prometheus struct {
	server   *http.Server
	registry *prometheus.Registry
	stacks   map[string]*collector // by the stack's name
}

// Stack says how the metrics of one set of servers are served.
type Stack struct {
	Name     string // the user's for these servers
	Labelled bool   // it shares the port, so every series has the name as its stack label
	Redact   bool
}

// Listen starts to serve.
func Listen(addr string) (*Prometheus, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, fmt.Errorf("--listen %s: %w; give a free address of this machine, such as 127.0.0.1:9815", addr, err)
	}
	p := &Prometheus{registry: prometheus.NewRegistry(), stacks: map[string]*collector{}}
	mux := http.NewServeMux()
	// A page of a few kilobytes is not worth the megabyte that each compressor holds.
	mux.Handle("GET /metrics", promhttp.HandlerFor(p.registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 8}))
	mux.Handle("GET /{$}", http.RedirectHandler("metrics", http.StatusFound))
	p.server = &http.Server{
		Addr:           listener.Addr().String(),
		Handler:        mux,
		ReadTimeout:    5 * time.Second,
		WriteTimeout:   10 * time.Second,
		IdleTimeout:    90 * time.Second,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       log.New(io.Discard, "", 0), // it would write over the dashboard
	}
	go func() { _ = p.server.Serve(listener) }() // it ends only with Close
	return p, nil
}

// Close stops serving.
func (p *Prometheus) Close() error { return p.server.Close() }

// Add serves one more stack, whose frames go to write. That never waits for a scrape, and never fails.
// Add and Remove are for one goroutine at a time.
func (p *Prometheus) Add(s Stack) (write func(triage.Frame) error) {
	if c := p.stacks[s.Name]; c != nil {
		c.removed.Store(false)
		return c.write
	}
	c := &collector{printer: text.Printer{Redact: s.Redact}, name: text.Printer{}.Words(s.Name), counters: newCounters()}
	var labels prometheus.Labels
	if s.Labelled {
		labels = prometheus.Labels{"stack": c.name}
	}
	prometheus.WrapRegistererWith(labels, p.registry).MustRegister(c)
	p.stacks[s.Name] = c
	return c.write
}

// Remove stops serving a stack, until it is added again.
func (p *Prometheus) Remove(name string) { p.stacks[name].removed.Store(true) }

type findingClass struct {
	kind     triage.Kind
	severity triage.State
}

func classOf(f triage.Finding) findingClass { return findingClass{f.Kind, f.Severity()} }

func (c findingClass) labels() []string {
	return []string{"kind", string(c.kind), "severity", string(c.severity)}
}

// findingClasses are always served, so that a rule sees a counter's first step.
var findingClasses = func() (all []findingClass) {
	for _, kind := range []triage.Kind{triage.Penetration, triage.Breakdown, triage.Avalanche, triage.Database, triage.Load} {
		all = append(all, findingClass{kind, triage.Incident}, findingClass{kind, triage.Warning})
	}
	return append(all, findingClass{triage.ExpiryWave, triage.Warning})
}()

var causes = []triage.Cause{
	triage.MassExpiry, triage.Flush, triage.Eviction, triage.Restart, triage.RedisDown, triage.Failover,
	triage.KeyChange, triage.Invalidation, triage.RedisRefusing,
}

type collector struct {
	name    string
	printer text.Printer
	removed atomic.Bool // a registry cannot let go of a collector that describes nothing

	mu       sync.Mutex
	frame    triage.Frame
	counters counters
}

func (c *collector) write(f triage.Frame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.frame = f
	c.counters.add(&f)
	return nil
}

// Describe is empty, which the registry takes to mean that the set of metrics varies.
func (*collector) Describe(chan<- *prometheus.Desc) {}

// exposition writes cachetriage_ metrics. Labels come in pairs of name and value, and are never keys or SQL.
type exposition chan<- prometheus.Metric

func (e exposition) put(kind prometheus.ValueType, name, help string, v float64, labels ...string) {
	pairs := prometheus.Labels{}
	for pair := range slices.Chunk(labels, 2) {
		pairs[pair[0]] = text.Printer{}.Words(pair[1])
	}
	e <- prometheus.MustNewConstMetric(prometheus.NewDesc("cachetriage_"+name, help, nil, pairs), kind, v)
}

func (e exposition) gauge(name, help string, v float64, labels ...string) {
	e.put(prometheus.GaugeValue, name, help, v, labels...)
}

func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	if c.removed.Load() {
		return
	}
	c.mu.Lock()
	f, counted := c.frame, c.counters.clone()
	c.mu.Unlock()

	e := exposition(metrics)
	e.gauge("info", "Always 1, with the name given by --name.", 1, "name", c.name)
	for _, class := range findingClasses {
		open := 0.0
		for _, found := range f.Verdict.Findings {
			open += one(classOf(found) == class)
		}
		e.gauge("findings", "Findings that are open now.", open, class.labels()...)
	}
	e.counters(&counted)
	if !f.Sample.At.IsZero() {
		e.gauge("last_poll_timestamp_seconds", "When the latest poll was made.", float64(f.Sample.At.UnixMilli())/1000)
		e.verdict(f.Verdict)
		e.sample(c.printer, f.Sample)
	}
}

func (e exposition) verdict(v triage.Verdict) {
	for _, s := range States {
		e.gauge("state", "1 for the present state, 0 for the others.", one(s == v.State), "state", string(s))
	}
	for _, cause := range causes {
		holds := slices.ContainsFunc(v.Findings, func(f triage.Finding) bool { return f.Cause == cause })
		e.gauge("avalanche_cause", "1 while an avalanche with this cause is open.", one(holds), "cause", string(cause))
	}
	var next *triage.Cohort
	for _, f := range v.Findings {
		if f.Kind == triage.ExpiryWave && f.Wave != nil && (next == nil || f.Wave.From.Before(next.From)) {
			next = f.Wave
		}
	}
	if next != nil {
		e.gauge("next_wave_timestamp_seconds", "When the next expiry wave begins.", float64(next.From.Unix()))
		e.gauge("next_wave_keys", "About how many keys expire in the next expiry wave.", next.Keys)
	}
	for _, metric := range lists.Distinct(v.Alerts, func(a triage.Alert) string { return a.Metric.Name() }) {
		e.gauge("threshold_crossed", "1 while a threshold on this metric is crossed.", 1, "metric", metric)
	}
	for _, m := range usualMetrics {
		if usual := v.Usual[m]; usual.OK {
			e.gauge("usual_"+seriesName(m), "The learned level of "+m.Name()+".", usual.V)
		}
	}
}

func (e exposition) sample(p text.Printer, s triage.Sample) {
	for m, v := range s.Totals() {
		if m := triage.Metric(m); v.OK {
			e.gauge(seriesName(m), "The "+m.Name()+" of the latest poll, over all nodes; absent if not measured.", v.V)
		}
	}
	seen := map[[2]string]bool{} // one repeated series would fail the whole scrape
	for _, n := range s.Nodes {
		if id := [2]string{string(n.Source), p.Words(n.Addr)}; !seen[id] {
			seen[id] = true
			e.gauge("node_up", "1 if the node answered the latest poll and serves.", one(n.Status == triage.Up), "source", id[0], "addr", id[1])
		}
	}
	for _, evidence := range triage.UsualEvidence() {
		e.gauge("evidence_missing", "1 while this kind of evidence cannot be read.", one(s.Lacks(evidence)), "evidence", string(evidence))
	}
}

func seriesName(m triage.Metric) string {
	if m.Unit() == triage.PerSecond {
		return m.Name() + "_per_second"
	}
	return m.Name()
}

func one(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
