package collectors

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

// rig polls as fast as a test needs, with the deadlines of a patient interval.
type rig struct {
	*Poller
	t    testing.TB
	want triage.Wanted
	last triage.Sample
}

func watch(t testing.TB, addresses ...string) *rig { return watchEvery(t, 2*time.Second, addresses...) }

func watchEvery(t testing.TB, interval time.Duration, addresses ...string) *rig {
	return watchWith(t, Options{Interval: interval}, addresses...)
}

func watchWith(t testing.TB, o Options, addresses ...string) *rig {
	t.Helper()
	for _, address := range addresses {
		switch {
		case strings.HasPrefix(address, "http"):
			o.Probe = address
		case strings.HasPrefix(address, "mysql"):
			o.MySQL = append(o.MySQL, must(conn.ParseMySQL(address)))
		default:
			o.Redis = append(o.Redis, must(conn.ParseRedis(address)))
		}
	}
	r := &rig{Poller: NewPoller(o), t: t}
	t.Cleanup(r.Close)
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// poll never returns a nil Detail.
func (r *rig) poll() triage.Sample {
	r.last = r.Poll(r.t.Context(), r.want)
	if r.last.Detail == nil {
		r.last.Detail = &triage.Detail{}
	}
	return r.last
}

func (r *rig) until(what string, holds func(triage.Sample) bool) triage.Sample {
	r.t.Helper()
	for deadline := time.Now().Add(bedtest.Patience); !holds(r.poll()); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("never saw %s; last:\n%s", what, describe(r.last))
		}
	}
	return r.last
}

func (r *rig) untilStatus(status triage.Status) triage.Node {
	r.t.Helper()
	return r.until(string(status), func(s triage.Sample) bool { return s.Nodes[0].Status == status }).Nodes[0]
}

func (r *rig) untilMeasured(m triage.Metric) triage.Sample {
	r.t.Helper()
	return r.until(m.Name(), func(s triage.Sample) bool { return s.Totals()[m].OK })
}

// across returns the totals of an interval that holds all of act, which it repeats if a poll was missed.
func (r *rig) across(m triage.Metric, act func()) triage.Metrics {
	r.t.Helper()
	for {
		r.untilMeasured(m)
		act()
		if totals := r.poll().Totals(); totals[m].OK {
			return totals
		}
	}
}

// untilGap returns the gap's reason and remedy in English.
func (r *rig) untilGap(evidence triage.Evidence, id string) (triage.Gap, string) {
	r.t.Helper()
	var at int
	s := r.until("the gap "+id, func(s triage.Sample) bool {
		at = slices.IndexFunc(s.Missing, func(g triage.Gap) bool { return g.Evidence == evidence && cites(g.Why, id) })
		return at >= 0
	})
	return s.Missing[at], english(s.Missing[at].Why) + "; " + english(s.Missing[at].Remedy)
}

// cites reports whether the message is that one, or holds it.
func cites(m triage.Msg, id string) bool {
	return m.ID == id || slices.ContainsFunc(m.Args, func(a triage.Arg) bool { return a.Kind == triage.ArgMsg && a.S == id })
}

func (r *rig) untilListening() {
	r.t.Helper()
	r.until("a stream of writes", func(s triage.Sample) bool { return s.Detail.Writes != nil })
}

func english(m triage.Msg) string { return text.Printer{}.Msg(m) }

func describe(s triage.Sample) string {
	var b strings.Builder
	for _, n := range s.Nodes {
		fmt.Fprintf(&b, "%s %s shard=%q replica=%t %s\n", n.Addr, n.Status, n.Shard, n.Replica, english(n.Problem))
	}
	for _, g := range s.Missing {
		fmt.Fprintf(&b, "gap in %s: %s\n", g.Evidence, english(g.Why))
	}
	if d := s.Detail; d != nil {
		fmt.Fprintf(&b, "%+v\n%+v\n%+v\n%+v", *d, d.Writes, d.Statements, d.Processes)
	}
	return b.String()
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

// fill sets the keys prefix0 and up.
func fill(t testing.TB, c redis.Cmdable, prefix string, n int, ttl func(i int) time.Duration) {
	t.Helper()
	pipe := c.Pipeline()
	for i := range n {
		pipe.Set(t.Context(), fmt.Sprint(prefix, i), "v", ttl(i))
	}
	must(pipe.Exec(t.Context()))
}

func lasts(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }

func near(got, want, tolerance float64) bool {
	return got >= want*(1-tolerance) && got <= want*(1+tolerance)
}
