package detect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// load is one second of a modelled application, in requests. It plays the faults that
// would take hours on real servers. Calm days come from package calm, and the recordings cover the rest.
type load struct {
	hits, refills float64
	absent        float64 // misses that find no row
	unheeded      float64 // hits on null markers, which read MySQL all the same
	blacklist     float64 // misses that never reach MySQL
	batch         float64 // reads outside the cache, a tenth of them empty
	expired       float64 // beyond the usual turnover
	evicted       float64
	redis         triage.Status
	bypassing     float64 // reads made because Redis is gone
}

var usualLoad = load{hits: 1900, refills: 100, absent: 3, batch: 300}

func (l load) times(n float64) load {
	l.hits, l.refills, l.absent = l.hits*n, l.refills*n, l.absent*n
	return l
}

type model struct {
	t        *testing.T
	d        *Detector
	random   *rand.Rand
	at       time.Time
	interval time.Duration
	last     triage.Frame
}

func newModel(t *testing.T) *model {
	return &model{t: t, d: New(triage.Thresholds{}), random: rand.New(rand.NewPCG(1, 2)), at: time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC), interval: time.Second}
}

func (m *model) draw(rate float64) float64 {
	s := m.interval.Seconds()
	return max(0, math.Round(rate*s+m.random.NormFloat64()*math.Sqrt(rate*s))) / s
}

func (m *model) sample(l load) triage.Sample {
	m.at = m.at.Add(m.interval)
	refills, absent, batch, batchEmpty := m.draw(l.refills), m.draw(l.absent), m.draw(0.9*l.batch), m.draw(0.1*l.batch)
	redis := triage.Node{Source: triage.Redis, Addr: "cache1:6379", Status: l.redis}
	if l.redis == "" {
		redis.Status = triage.Up
		for metric, v := range map[triage.Metric]float64{
			triage.Hits: m.draw(l.hits) + l.unheeded, triage.Misses: refills + absent + m.draw(l.blacklist), triage.Fills: refills, triage.Born: refills,
			triage.Expired: max(0, refills-l.evicted) + l.expired, triage.Evicted: l.evicted, triage.Keys: 30000, triage.Deletes: 0, triage.Flushes: 0,
		} {
			redis.Metrics[metric] = triage.Of(v)
		}
	}
	mysql := triage.Node{Source: triage.MySQL, Addr: "db1:3306", Status: triage.Up}
	mysql.Metrics[triage.DBReads] = triage.Of(refills + absent + batch + batchEmpty + l.unheeded + m.draw(l.bypassing))
	mysql.Metrics[triage.DBEmpty] = triage.Of(absent + batchEmpty + l.unheeded)
	mysql.Metrics[triage.Running] = triage.Of(1)
	return triage.Sample{At: m.at, Span: m.interval, Nodes: []triage.Node{redis, mysql}}
}

func (m *model) step(s triage.Sample) triage.Verdict {
	m.last = triage.Frame{Sample: s, Verdict: m.d.Step(s)}
	return m.last.Verdict
}

// play runs for d, giving shape how far through it is, from 0 to 1.
func (m *model) play(d time.Duration, shape func(part float64) load) []triage.Verdict {
	var verdicts []triage.Verdict
	for elapsed := m.interval; elapsed <= d; elapsed += m.interval {
		verdicts = append(verdicts, m.step(m.sample(shape(float64(elapsed)/float64(d)))))
	}
	return verdicts
}

func (m *model) hold(d time.Duration, l load) []triage.Verdict {
	return m.play(d, func(float64) load { return l })
}

func (m *model) quiet(verdicts []triage.Verdict) {
	m.t.Helper()
	if i := slices.IndexFunc(verdicts, func(v triage.Verdict) bool { return len(v.Findings) > 0 }); i >= 0 {
		m.t.Fatalf("false alarm in poll %d: %+v", i, verdicts[i].Findings[0].Summary)
	}
}

// onlyLoad allows for the reads of a batch job, and for nothing else.
func (m *model) onlyLoad(verdicts []triage.Verdict) {
	m.t.Helper()
	for i, v := range verdicts {
		if slices.ContainsFunc(v.Findings, func(f triage.Finding) bool { return f.Kind != triage.Load }) {
			m.t.Fatalf("false alarm in poll %d: %+v", i, v.Findings[0].Summary)
		}
	}
}

// only returns the one finding of the latest verdict, which must be of this kind.
func (m *model) only(kind triage.Kind) triage.Finding {
	m.t.Helper()
	if f := m.last.Verdict.Findings; len(f) != 1 || f[0].Kind != kind {
		m.t.Fatalf("want one %s, got %+v", kind, f)
	}
	return m.last.Verdict.Findings[0]
}

func (m *model) state(want triage.State) {
	m.t.Helper()
	if v := m.last.Verdict; v.State != want {
		m.t.Fatalf("state %s (%v), want %s", v.State, v.Why, want)
	}
}

func attack(rate float64) load {
	l := usualLoad
	l.absent += rate
	return l
}
