package advice

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	productShape = "SELECT * FROM products WHERE id = ?"
	products     = "product:*"
)

// site makes up the frames of a well-run site, a second apart. Each habit changes every frame.
type site struct {
	*testing.T
	advisor *Advisor
	random  *rand.Rand
	now     time.Time
	habits  []func(*triage.Frame)
	frame   triage.Frame // the latest
}

func newSite(t *testing.T, habits ...func(*site, *triage.Frame)) *site {
	s := &site{T: t, advisor: New(), random: rand.New(rand.NewPCG(1, 2)), now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	for _, habit := range habits {
		s.habits = append(s.habits, func(f *triage.Frame) { habit(s, f) })
	}
	return s
}

// arrivals is how many come in a second at that rate.
func (s *site) arrivals(rate float64) (n float64) {
	for at := s.random.ExpFloat64(); at < rate; at += s.random.ExpFloat64() {
		n++
	}
	return n
}

func add(f *triage.Frame, m triage.Metric, n float64) {
	i := slices.IndexFunc(f.Sample.Nodes, func(node triage.Node) bool { return node.Source == m.Source() })
	f.Sample.Nodes[i].Metrics[m] = triage.Of(f.Sample.Nodes[i].Metrics[m].V + n)
}

func query(f *triage.Frame, shape string, calls, rows float64, latency time.Duration) {
	add(f, triage.DBReads, calls)
	if list := &f.Sample.Detail.Statements.List; calls > 0 {
		*list = append(*list, triage.Statement{Shape: shape, Calls: calls, Rows: rows, Latency: latency})
	}
}

// fill has so many keys of a family be missed, read from the database and stored.
func fill(f *triage.Frame, family, example, shape string, n float64) {
	add(f, triage.Misses, n)
	query(f, shape, n, n, 20*time.Millisecond)
	if list := &f.Sample.Detail.Writes.Families; n > 0 {
		*list = append(*list, triage.FamilyWrites{Family: family, Events: int(n), Example: example})
	}
}

func (s *site) poll(events ...triage.Event) {
	s.now = s.now.Add(time.Second)
	f := triage.Frame{Verdict: triage.Verdict{State: triage.Healthy}, Events: events}
	f.Sample = triage.Sample{
		At: s.now, Span: time.Second,
		Nodes: []triage.Node{{Source: triage.Redis, Status: triage.Up, Policy: "allkeys-lru"}, {Source: triage.MySQL, Status: triage.Up}},
		Detail: &triage.Detail{
			Statements: &triage.Statements{Span: time.Second}, Writes: &triage.Writes{Span: time.Second},
			Survey: &triage.Survey{At: s.now, Keys: 2000, Sampled: 2000},
		},
	}
	add(&f, triage.Hits, s.arrivals(100))
	add(&f, triage.Evicted, 0)
	add(&f, triage.Memory, 20<<20)
	add(&f, triage.MaxMemory, 100<<20)
	fill(&f, products, "product:7", productShape, s.arrivals(3))
	for _, habit := range s.habits {
		habit(&f)
	}
	f.Advice = s.advisor.Step(f)
	s.frame = f
}

// run returns the topics that were listed at any time.
func (s *site) run(span time.Duration) (ever []triage.Topic) {
	for range span / time.Second {
		s.poll()
		for _, item := range s.frame.Advice.Items {
			if !slices.Contains(ever, item.Topic) {
				ever = append(ever, item.Topic)
			}
		}
	}
	return ever
}

func (s *site) only() triage.Item {
	s.Helper()
	if items := s.frame.Advice.Items; len(items) != 1 {
		s.Fatalf("want one item, and have %+v", items)
	}
	return s.frame.Advice.Items[0]
}

func survey(f *triage.Frame, family triage.Family) {
	f.Sample.Detail.Survey.Families = append(f.Sample.Detail.Survey.Families, family)
}

func hear(f *triage.Frame, families ...triage.FamilyCommands) *triage.Commands {
	f.Sample.Detail.Commands = &triage.Commands{Span: time.Second, Heard: time.Second, Window: time.Minute, Families: families}
	return f.Sample.Detail.Commands
}
