package drill

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestRefusals(t *testing.T) {
	t.Parallel()
	b := newBed(t, bedtest.MariaDB(t), demo.Options{})
	env, before := b.env(), b.Stats().Requests
	refused := func(o Options, text string) {
		t.Helper()
		d, err := Prepare(t.Context(), env, o)
		if err == nil {
			d.Close()
		}
		wantError(t, err, text)
	}
	o := b.quick(triage.Avalanche)
	o.Key = "order:*"
	refused(o, "found 0 keys of order:{id}")
	o = b.quick(triage.Penetration)
	o.FirstID = 10087
	refused(o, "above the table's largest id, 10086")

	o = b.quick(triage.Breakdown)
	o.Key = "userSession:7"
	refused(o, "named like a lock, a login")
	o = b.quick(triage.Avalanche)
	o.Key, o.Allow = "userSession:*", []string{AllowUnverified}
	refused(o, "named like a lock, a login")

	b.edit.Store(new(func(frame *triage.Frame) {
		frame.Verdict.NotCaches = []triage.FamilyRole{{Family: "views:*", Role: triage.RoleCounter}}
	}))
	for kind, key := range map[triage.Kind]string{triage.Breakdown: "views:7", triage.Avalanche: "views:*"} {
		o = b.quick(kind)
		o.Key, o.Allow = key, []string{AllowUnverified}
		refused(o, "is used as a counter")
	}

	found := func(f triage.Finding) {
		b.edit.Store(new(func(frame *triage.Frame) { frame.Verdict.Findings = []triage.Finding{f} }))
	}
	wave := func(in time.Duration) triage.Finding {
		return triage.Finding{Kind: triage.ExpiryWave, Wave: &triage.Cohort{From: time.Now().Add(in)}}
	}
	found(wave(time.Minute))
	refused(b.quick(triage.Penetration), "during a finding")
	found(wave(50 * time.Minute))
	d, err := Prepare(t.Context(), env, b.quick(triage.Penetration))
	must(t, err)
	defer d.Close()

	// Plans age.
	found(triage.Finding{Kind: triage.Breakdown})
	_, err = d.Run(t.Context(), nil)
	wantError(t, err, "during a finding, and there is one now: breakdown")
	if sent := b.Stats().Requests - before; sent != 0 {
		t.Errorf("%d requests were sent", sent)
	}
}

func TestTheHotKeyIsSparedUnlessThePageRefillsAColdOne(t *testing.T) {
	t.Parallel()
	b := newBed(t, bedtest.MariaDB(t), demo.Options{})
	var elsewhere atomic.Int64
	trap := b.front(func(http.ResponseWriter, *http.Request, func()) { elsewhere.Add(1) })
	for name, c := range map[string]struct {
		status int
		text   string
	}{
		"a CDN":        {http.StatusOK, "did not refill"},
		"a wrong path": {http.StatusNotFound, "had status 404"},
		"a redirect":   {http.StatusFound, "none is followed"},
		"a login":      {http.StatusUnauthorized, "--header"},
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			o := b.quick(triage.Breakdown)
			o.MaxP99 = 2 * time.Second
			o.URL = b.front(func(w http.ResponseWriter, r *http.Request, _ func()) {
				if r.Method != http.MethodGet {
					t.Errorf("it sent %s", r.Method)
				}
				w.Header().Set("Location", trap)
				w.WriteHeader(c.status)
			})
			want(t, b.run(o), CannotTell, c.text)
			if b.cache.Exists(t.Context(), demo.HotKey).Val() != 1 || elsewhere.Load() > 0 {
				t.Error("the hot key is gone, or a redirect was followed")
			}
		})
	}
	t.Run("another MySQL", func(t *testing.T) {
		b.t, b.mysqlURL, b.cfg.Caches = t, bedtest.NewDatabase(t, bedtest.MariaDB(t)).URL(), nil
		o := b.quick(triage.Breakdown)
		o.Allow = []string{AllowUnverified}
		want(t, b.run(o), CannotTell, "no read of this MySQL")
	})
}

func TestStops(t *testing.T) {
	t.Parallel()
	server := bedtest.MariaDB(t)
	protected := demo.Options{Protect: demo.Protections{Filter: true}}
	long := func(b *bed, kind triage.Kind) Options {
		o := b.quick(kind)
		o.Concurrency, o.Step = 100, time.Second
		return o
	}
	// turning serves the shop's pages until the load has begun, and then calls after.
	turning := func(b *bed, after func(w http.ResponseWriter, shop func())) string {
		var served atomic.Int64
		return b.front(func(w http.ResponseWriter, _ *http.Request, shop func()) {
			if served.Add(1) > 210 {
				after(w, shop)
			} else {
				shop()
			}
		})
	}
	t.Run("rate limit", func(t *testing.T) {
		b := newBed(t, server, protected)
		o := long(b, triage.Penetration)
		o.URL = turning(b, func(w http.ResponseWriter, _ func()) { w.WriteHeader(http.StatusTooManyRequests) })
		want(t, b.run(o), CannotTell, "rate-limited (429)")
	})
	t.Run("latency", func(t *testing.T) {
		b := newBed(t, server, protected)
		o := long(b, triage.Penetration)
		o.MaxP99, o.Count = 2*time.Second, minCount
		o.URL = turning(b, func(_ http.ResponseWriter, shop func()) { time.Sleep(o.MaxP99); shop() })
		want(t, b.run(o), CannotTell, "P99 passed")
	})
	t.Run("Threads_running", func(t *testing.T) {
		b := newBed(t, server, demo.Options{Rebuild: 3 * time.Second})
		must(t, b.cache.Expire(t.Context(), demo.HotKey, time.Hour).Err())
		o := long(b, triage.Breakdown)
		o.MaxRunning = 5
		r := b.run(o)
		if want(t, r, NotProtected, "over --max-running 5"); len(r.Steps) != 1 || !r.Steps[0].Cut {
			t.Errorf("steps: %+v", r.Steps)
		}
	})
	t.Run("MySQL goes out of sight", func(t *testing.T) {
		b := newBed(t, server, protected)
		link := bedtest.Proxy(t, server.Addr)
		b.mysqlURL = "mysql://" + server.Root.Name + ":" + server.Root.Password + "@" + link.Addr + "/" + b.db.Name
		o := long(b, triage.Penetration)
		o.Step = 10 * time.Second
		o.URL = turning(b, func(_ http.ResponseWriter, shop func()) { link.Silence(); time.Sleep(20 * time.Millisecond); shop() })
		want(t, b.run(o), CannotTell, "out of sight")
		link.Stop()
	})
	t.Run("interrupt", func(t *testing.T) {
		b := newBed(t, server, demo.Options{Rebuild: rebuild})
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		r := b.runWith(ctx, long(b, triage.Breakdown), func(Step) { interrupt() })
		if want(t, r, CannotTell, "Interrupted"); len(r.Steps) != 1 || b.cache.Exists(t.Context(), demo.HotKey).Val() != 1 {
			t.Errorf("the hot key is gone, or it went on: %+v", r.Steps)
		}
	})
}

func TestGuardReadsFrames(t *testing.T) {
	t.Parallel()
	start := time.Now()
	calm := triage.Frame{Sample: triage.Sample{At: start, Nodes: []triage.Node{
		{Source: triage.Redis, Addr: "cache", Status: triage.Up, Identity: "a"},
		{Source: triage.MySQL, Addr: "db", Status: triage.Up},
		{Source: triage.Redis, Addr: "long-dead", Status: triage.Down},
	}}}
	calm.Sample.Nodes[1].Metrics[triage.MaxConnected] = triage.Of(100)
	set := func(m triage.Metric, v float64) func([]triage.Node) {
		return func(n []triage.Node) { n[1].Metrics[m] = triage.Of(v) }
	}
	for _, c := range []struct {
		change func([]triage.Node)
		want   string
	}{
		{set(triage.Running, 64), ""},
		{set(triage.Running, 65), "drill.stop.running"},
		{set(triage.Connected, 89), ""},
		{set(triage.Connected, 90), "drill.stop.connections"},
		{set(triage.DBRefused, 1), "drill.stop.refused"},
		{func(n []triage.Node) { n[0].Identity = "b" }, "drill.stop.failover"},
		{func(n []triage.Node) { n[0].Replica = true }, "drill.stop.failover"},
		{func(n []triage.Node) { n[0].Status = triage.Down }, "drill.stop.blind"},
		{func(n []triage.Node) { n[1].Status = triage.Silent }, "drill.stop.blind"},
	} {
		later := calm
		later.Sample.At, later.Sample.Nodes = start.Add(2*maxBlind), slices.Clone(calm.Sample.Nodes)
		c.change(later.Sample.Nodes)
		if got := newGuard(calm, 64, start).check(later, later.Sample.At); got.ID != c.want {
			t.Errorf("got %q, want %q", say(got), c.want)
		}
	}
	if got := newGuard(calm, 64, start).check(calm, start.Add(2*maxBlind)); got.ID != "drill.stop.blind" {
		t.Errorf("a monitor that has stalled gave %q", say(got))
	}
}
