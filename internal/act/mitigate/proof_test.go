package mitigate

import (
	"strconv"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// load is one second's measurements.
type load struct{ reads, misses, running, notFound float64 }

var (
	calm     = load{reads: 380, misses: 380, running: 2}
	attacked = load{reads: 2900, misses: 2900, running: 2}
	shielded = load{reads: 380, misses: 2900, running: 2}
)

func (l load) metrics() (m triage.Metrics) {
	m[triage.DBReads], m[triage.Misses] = triage.Of(l.reads), triage.Of(l.misses)
	m[triage.Running], m[triage.ProbeNotFound] = triage.Of(l.running), triage.Of(l.notFound)
	return m
}

// see gives the curer a frame with this load.
func (l *lab) see(now load, findings ...triage.Finding) {
	l.Observe(triage.Frame{
		Sample: triage.Sample{At: time.Now(), Span: 100 * time.Millisecond, Nodes: []triage.Node{
			{Source: triage.Redis, Status: triage.Up, Metrics: now.metrics()}, {Source: triage.MySQL, Status: triage.Up, Metrics: now.metrics()},
		}},
		Verdict: triage.Verdict{Usual: calm.metrics(), Findings: findings},
	})
}

// seeing goes on giving frames, and does the application's reads.
func (l *lab) seeing(now load, reads ...string) {
	l.meanwhile(func() {
		for _, k := range reads {
			l.value(k)
		}
		l.see(now)
		time.Sleep(100 * time.Millisecond)
	})
}

func TestOnlyACureThatIsReadGetsTheCredit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		policy, read string
		after        load
		want         triage.Outcome
	}{
		{"noeviction", flagKey, shielded, triage.Worked},
		{"noeviction", "counter", shielded, triage.EndedByItself}, // It holds the same small number, which Redis would share.
		{"allkeys-lfu", flagKey, shielded, triage.Worked},
		{"allkeys-lfu", "counter", calm, triage.EndedByItself}, // Its counter is too coarse to tell, so the misses decide.
	} {
		t.Run(c.policy+" "+c.read, func(t *testing.T) {
			l := newLab(t, "--maxmemory-policy", c.policy)
			l.do("SET counter 1")
			f := triage.Finding{ID: "f", Kind: triage.Penetration}
			l.see(attacked, f)
			plan := l.planFor(&f, triage.Shed)
			l.start(plan)
			l.says(plan, "measuring")
			l.seeing(c.after, c.read)
			l.ends(plan, c.want, "DB reads 2,900 → 380/s")
		})
	}
}

func TestWarmingAnotherKeyGetsNoCredit(t *testing.T) {
	l := newLab(t)
	l.cache(1, 3, time.Hour)
	f := triage.Finding{ID: "f", Kind: triage.Breakdown, Keys: []string{key(50)}}
	l.see(attacked, f)
	plan := l.planFor(&f, triage.Warm, "keys", key(60))
	l.start(plan)
	l.says(plan, "measuring")
	l.seeing(calm, key(60))
	l.ends(plan, triage.EndedByItself, "not what this fault lacked")
}

func TestAPlanThatHasAgedWritesNothing(t *testing.T) {
	l := newLab(t)
	f := triage.Finding{ID: "f", Kind: triage.Penetration}
	l.see(attacked, f)
	plan, old := l.planFor(&f, triage.Shed), l.plan(triage.Shed)
	l.see(calm)
	l.apply(plan, triage.EndedByItself, "nothing was written")
	l.plans[0].Made = time.Now().Add(-planLife - time.Second)
	same(t, "an old plan is refused", l.Apply(old.ID) != nil, true)
	l.absent(flagKey)
}

func TestHoldIsJudgedAtTheOldDeadline(t *testing.T) {
	t.Parallel()
	for want, command := range map[triage.Outcome]string{triage.Worked: "PING", triage.NoEffect: "SET product:1 refilled EX 60"} {
		t.Run(string(want), func(t *testing.T) {
			l := newLab(t)
			l.see(calm)
			l.cache(1, 1, 5*time.Minute)
			plan := l.plan(triage.Hold, "keys", key(1))
			l.start(plan)
			l.says(plan, "to be judged at")
			l.do(command)
			l.value(key(1))
			l.Observe(triage.Frame{Sample: triage.Sample{At: time.Now().Add(6 * time.Minute)}})
			l.ends(plan, want, "Extended 1 key")
		})
	}
}

func TestTheCuresOwnLoadIsDiscounted(t *testing.T) {
	l := newLab(t)
	l.cache(1, 3, time.Hour)
	plan := l.plan(triage.Warm, "all", "product:*", "busy", "1000")
	l.Curer.Footprint().Without(func() triage.Sample { return triage.Sample{} })
	l.do("CONFIG RESETSTAT")
	l.apply(plan, applied, "Filled 97 keys")

	var counted triage.Metrics
	stats := bedtest.Client(t, l.server).InfoMap(l.ctx, "stats")
	for m, name := range map[triage.Metric]string{triage.Hits: "keyspace_hits", triage.Misses: "keyspace_misses"} {
		counted[m] = triage.Of(1000 + get(strconv.ParseFloat(stats.Item("Stats", name), 64))(t))
	}
	counted[triage.DBReads] = triage.Of(1000 + 2*97)
	counted[triage.Hits].V -= 2
	s := triage.Sample{Span: time.Second, Nodes: []triage.Node{
		{Addr: l.Targets.Redis[0].Addr(), Metrics: counted, Surveyed: 2}, {Addr: l.Targets.MySQL[0].Addr(), Metrics: counted},
	}, Detail: &triage.Detail{Writes: &triage.Writes{
		Families: []triage.FamilyWrites{{Family: "product:*", Events: 2*97 + 9, Distinct: 98}},
		Top:      []triage.KeyWrites{{Key: key(1), Events: 9}, {Key: key(50), Events: 2}},
	}}}
	s = l.Curer.Footprint().Without(func() triage.Sample { return s })
	same(t, "hits", s.Nodes[0].Metrics[triage.Hits].V, 1000)
	same(t, "misses", s.Nodes[0].Metrics[triage.Misses].V, 1000)
	if reads := s.Nodes[1].Metrics[triage.DBReads].V; reads > 1000 || reads < 950 {
		t.Errorf("%v DB reads are left of 1,000", reads)
	}
	same(t, "rebuilt keys", len(s.Detail.Writes.Top), 1)
	same(t, "the family's writes", s.Detail.Writes.Families[0], triage.FamilyWrites{Family: "product:*", Events: 9, Distinct: 1})
}
