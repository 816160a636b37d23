package compare

import (
	"iter"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

const (
	idle       = 8 // seconds at each end of a model's run
	rowQuery   = "SELECT name FROM products WHERE id = ?"
	extraQuery = "SELECT total FROM orders WHERE id = ?"
)

// model is a cache-aside site under random requests. Its cache begins cold, so its TTLs make waves.
type model struct {
	seconds, keys int
	rate, ttl     float64
	warm          bool
	unlocked      bool    // everyone who misses the hot key rebuilds it
	queryShare    float64 // of requests that send extraQuery
	lookups       float64 // that always hit, besides each request's own
	failShare     float64
	slowness      float64 // multiplies the time of every statement
	bare          bool    // without an access log and digests
}

var site = model{seconds: 60, keys: 200, rate: 200, ttl: 10, slowness: 1}

func (m model) with(change func(*model)) model {
	change(&m)
	return m
}

// second is what a model did in one.
type second struct{ requests, misses, reads, extra, rebuilds, keys float64 }

const hotShare, rebuildSeconds = 0.4, 0.4

func (m model) play(seed uint64) []second {
	random := rand.New(rand.NewPCG(seed, 26))
	seconds, filled := make([]second, m.seconds+2*idle), make([]float64, m.keys)
	for key := range filled {
		filled[key] = math.Inf(-1)
		if m.warm {
			filled[key] = -random.Float64() * m.ttl / 2
		}
	}
	now := idle + random.Float64()
	for i := range seconds {
		s := &seconds[i]
		for ; now < float64(min(i+1, idle+m.seconds)); now += random.ExpFloat64() / m.rate {
			m.request(s, filled, now, random)
		}
		for _, at := range filled {
			if at+m.ttl > float64(i+1) {
				s.keys++
			}
		}
	}
	return seconds
}

func (m model) request(s *second, filled []float64, now float64, random *rand.Rand) {
	s.requests++
	if random.Float64() < m.queryShare {
		s.extra++
	}
	key := 0
	if random.Float64() > hotShare {
		key = 1 + int(float64(m.keys-1)*math.Pow(random.Float64(), 2))
	}
	rebuilding, expired := now < filled[key], now > filled[key]+m.ttl
	if rebuilding || expired {
		s.misses++
	}
	if expired || rebuilding && m.unlocked {
		s.reads++
		if key == 0 {
			s.rebuilds++
		}
	}
	if expired {
		filled[key] = now
		if key == 0 {
			filled[key] += rebuildSeconds
		}
	}
}

func (m model) frames(seed uint64) (frames []triage.Frame) {
	seconds := m.play(seed)
	for i, s := range seconds {
		f := exporttest.Frame(i + 1)
		redis, mysql := &f.Sample.Nodes[0].Metrics, &f.Sample.Nodes[1].Metrics
		redis[triage.Hits], redis[triage.Misses] = triage.Of(s.requests*(1+m.lookups)-s.misses), triage.Of(s.misses)
		redis[triage.Keys], redis[triage.Fills] = triage.Of(s.keys), triage.Of(s.reads)
		mysql[triage.DBReads], mysql[triage.Running] = triage.Of(s.reads+s.extra), triage.Of(math.Round(s.rebuilds*rebuildSeconds))
		f.Sample.Detail = &triage.Detail{Writes: &triage.Writes{Span: time.Second, Families: []triage.FamilyWrites{{Family: "product:*", Events: int(s.reads)}}}}
		if !m.bare {
			f.Sample.Pages, f.Sample.Detail.Statements = m.pages(seconds[max(0, i-4):i+1]), m.statements(s)
		}
		frames = append(frames, f)
	}
	return frames
}

func (m model) pages(recent []second) *triage.Pages {
	p := &triage.Pages{Span: time.Duration(len(recent)) * time.Second}
	for _, s := range recent {
		p.Requests += int(s.requests)
	}
	if p.Requests == 0 {
		return nil
	}
	p.Classes[serverError] = int(m.failShare * float64(p.Requests))
	p.Classes[2] = p.Requests - p.Classes[serverError]
	return p
}

func (m model) statements(s second) *triage.Statements {
	quick := 200e3 * m.slowness
	all := &triage.Statements{Span: time.Second}
	if s.reads > 0 {
		all.List = append(all.List, triage.Statement{Shape: rowQuery, Calls: s.reads, Latency: time.Duration(quick + s.rebuilds*rebuildSeconds*1e9/s.reads)})
	}
	if s.extra > 0 {
		all.List = append(all.List, triage.Statement{Shape: extraQuery, Calls: s.extra, Latency: time.Duration(quick)})
	}
	return all
}

func source(frames []triage.Frame) Source {
	return Source{
		Name: "run.ctr", Interval: time.Second, From: frames[0].Sample.At, To: frames[len(frames)-1].Sample.At,
		Frames: func(from, to time.Time) iter.Seq2[triage.Frame, error] {
			return func(yield func(triage.Frame, error) bool) {
				for _, f := range frames {
					if !f.Sample.At.Before(from) && !f.Sample.At.After(to) && !yield(f, nil) {
						return
					}
				}
			}
		},
	}
}

func compared(t *testing.T, before, after []triage.Frame) *Comparison {
	t.Helper()
	c, err := New(t.Context(), source(before), source(after))
	if err != nil {
		t.Fatal(err)
	}
	return c
}
