package monitor

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func watching(address string) *Monitor {
	return New(Options{Interval: 100 * time.Millisecond, Redis: []*conn.Redis{must(conn.ParseRedis(address))}})
}

// run returns a function that ends the loop and gives its error.
func run(t *testing.T, m *Monitor) func() error {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- m.Run(ctx) }()
	stop := sync.OnceValue(func() error {
		cancel()
		return bedtest.Receive(t, "the loop to end", ended)
	})
	t.Cleanup(func() { _ = stop() })
	return stop
}

func TestLoopWaitsForNoConsumer(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	m := watching(server.URL())
	m.Preload(with(frameAt(0, 0), triage.Marked, "yesterday"))
	stuck, reader := m.Subscribe(2), m.Subscribe(4096)
	stop := run(t, m)
	bedtest.Receive(t, "the first contact", m.Contacted())

	operator(t, m).Mark("run 1")
	if laps := m.Snapshot().Laps; len(laps) != 2 || laps[1].Label != "run 1" {
		t.Errorf("a mark is not on show at once: %+v", laps)
	}
	marked := func(e triage.Event) bool { return e.Kind == triage.Marked }
	for f := range bedtest.Range(t, "the mark", reader.Frames()) {
		if i := slices.IndexFunc(f.Events, marked); i >= 0 {
			if f.Events[i].Label != "run 1" {
				t.Errorf("the history was delivered: %+v", f.Events)
			}
			break
		}
	}
	bedtest.Eventually(t, "frames to be dropped", func() bool { return stuck.Dropped() > 2 })
	if err := stop(); err != nil {
		t.Fatal(err)
	}

	last := m.Snapshot()
	if newest := bedtest.Receive(t, "the last snapshot", m.Snapshots()); newest.Frame.Sample.At != last.Frame.Sample.At || len(last.Laps) != 2 {
		t.Errorf("the screen would get %v, not %v, with %d laps", newest.Frame.Sample.At, last.Frame.Sample.At, len(last.Laps))
	}
	bedtest.Receive(t, "a queued frame", stuck.Frames())
	if f := bedtest.Receive(t, "a queued frame", stuck.Frames()); f.Sample.At != last.Frame.Sample.At || reader.Dropped() != 0 {
		t.Errorf("the queue ends at %v, not %v", f.Sample.At, last.Frame.Sample.At)
	}
	for f := range bedtest.Range(t, "the queue to close", stuck.Frames()) {
		t.Errorf("the queue holds a third frame, of %v", f.Sample.At)
	}
	operator(t, m).Relearn() // harmless after the end
	c := bedtest.Client(t, server)
	bedtest.Eventually(t, "every connection to close", func() bool { return strings.Contains(c.Info(t.Context()).Val(), "connected_clients:1\r") })
}

func TestACommandThatHoldsAnIdleRedisUpIsAnEvent(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	m := watching(server.URL())
	run(t, m)
	bedtest.Receive(t, "the first contact", m.Contacted())
	const spin = `local function now() local t = redis.call('TIME') return t[1] + t[2] / 1e6 end local stop = now() + 0.6 while now() < stop do end return 1`
	must(bedtest.Client(t, server).Eval(t.Context(), spin, nil).Result())
	bedtest.Eventually(t, "an event that names the command", func() bool {
		return slices.ContainsFunc(m.Snapshot().Events, func(e triage.Event) bool {
			return strings.Contains(text.Printer{}.Msg(e.Text), "while it ran EVAL for 127.0.0.1")
		})
	})
}

func TestRefusedPasswordEndsTheRun(t *testing.T) {
	t.Parallel()
	server := bedtest.RedisWith(t, testbed.RedisOptions{Password: "right"})
	m := watching("redis://:wrong@" + server.Addr)
	if err := m.Run(t.Context()); conn.Classify(err) != conn.Denied {
		t.Errorf("ended with %v", err)
	}
}

func TestServerThatIsDownAtStartIsPickedUp(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	server.Kill()
	m := watching(server.URL())
	run(t, m)
	bedtest.Receive(t, "the first contact", m.Contacted())
	bedtest.Eventually(t, "blindness", func() bool { return m.Snapshot().Frame.Verdict.State == triage.Blind })
	if err := server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	bedtest.Eventually(t, "an event that it is back", func() bool {
		return slices.ContainsFunc(m.Snapshot().Events, func(e triage.Event) bool { return e.Text.ID == "timeline.node-back" })
	})
}

// operator gives a monitor the orders that a dashboard does.
func operator(t *testing.T, m *Monitor) triage.Orders {
	return func(o triage.Order) {
		if err := m.Obey(o); err != nil {
			t.Error(err)
		}
	}
}
