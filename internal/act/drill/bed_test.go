package drill

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/demotest"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

// bed is the sample shop with a monitor on it. Drills read global counters, so two must not share an SQL server at once.
type bed struct {
	*demo.Shop
	t     *testing.T
	redis *testbed.Redis // nil if the options named the shop's Redis
	cache redis.UniversalClient
	db    *bedtest.Database
	cfg   *config.Config

	redisURL, mysqlURL string
	// edit, if set, changes each frame before the drill sees it.
	edit atomic.Pointer[func(*triage.Frame)]
}

func newBed(t *testing.T, server *testbed.MySQL, opts demo.Options) *bed {
	t.Helper()
	b := &bed{t: t, db: bedtest.NewDatabase(t, server)}
	b.cfg = &config.Config{Caches: []config.Cache{{Key: demo.KeyPattern, Query: demo.Query, IDs: demo.IDsQuery}}}
	if opts.Redis == nil {
		b.redis = bedtest.Redis(t)
		b.cache, b.redisURL = bedtest.Client(t, b.redis), b.redis.URL()
	} else {
		b.cache = redis.NewUniversalClient(opts.Redis)
		t.Cleanup(func() { _ = b.cache.Close() })
	}
	opts.Products = 400
	b.Shop, b.mysqlURL = demotest.Open(t, b.redis, b.db, opts), b.db.URLAs(b.db.Watcher(t))
	return b
}

// quick is a small drill, whose guards leave room for a loaded machine.
func (b *bed) quick(kind triage.Kind) Options {
	o := Options{
		Kind: kind, URL: b.ProductURL("{id}"), Concurrency: 25,
		Step: 100 * time.Millisecond, Calm: 500 * time.Millisecond, MaxP99: 30 * time.Second,
	}
	if kind == triage.Breakdown {
		o.Key = demo.HotKey
	} else {
		o.Count = 200
	}
	return o
}

func (b *bed) env() Env {
	b.t.Helper()
	cache, err := conn.ParseRedis(b.redisURL)
	must(b.t, err)
	db, err := conn.ParseMySQL(b.mysqlURL)
	must(b.t, err)
	targets := config.Targets{Redis: []*conn.Redis{cache}, MySQL: []*conn.MySQL{db}}
	m := monitor.New(monitor.Options{Interval: 500 * time.Millisecond, Redis: targets.Redis, MySQL: targets.MySQL})
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(ctx) })
	b.t.Cleanup(func() {
		stop()
		bedtest.Await(b.t, "the monitor to end", running.Wait)
		targets.Close()
	})
	return Env{Config: b.cfg, Targets: targets, Latest: func() triage.Frame {
		f := m.Snapshot().Frame
		if edit := b.edit.Load(); edit != nil {
			(*edit)(&f)
		}
		return f
	}}
}

func (b *bed) prepare(o Options) *Drill {
	b.t.Helper()
	d, err := Prepare(b.t.Context(), b.env(), o)
	must(b.t, err)
	b.t.Cleanup(d.Close)
	return d
}

func (b *bed) run(o Options) Result {
	b.t.Helper()
	return b.runWith(b.t.Context(), o, nil)
}

func (b *bed) runWith(ctx context.Context, o Options, afterStep func(Step)) Result {
	b.t.Helper()
	result, err := b.prepare(o).Run(ctx, afterStep)
	must(b.t, err)
	return result
}

// front serves the shop's pages through a handler of the test's, which calls shop to pass a request on.
func (b *bed) front(handle func(w http.ResponseWriter, r *http.Request, shop func())) string {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(w, r, func() {
			response, err := client.Get(b.URL + r.URL.Path)
			if err != nil {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			defer response.Body.Close()
			w.WriteHeader(response.StatusCode)
		})
	}))
	b.t.Cleanup(func() { server.Close(); client.CloseIdleConnections() })
	return server.URL + "/product/{id}"
}

func say(messages ...triage.Msg) string {
	var all []string
	for _, m := range messages {
		all = append(all, text.Printer{}.Msg(m))
	}
	return strings.Join(all, " ")
}

// want checks the verdict, and that each text is somewhere in what the result says.
func want(t *testing.T, r Result, verdict Verdict, texts ...string) {
	t.Helper()
	said := say(append(r.Notes, r.Summary, r.Stopped, r.Fix)...)
	if r.Verdict != verdict {
		t.Errorf("%s, want %s: %s\n%+v", r.Verdict, verdict, said, r.Steps)
	}
	for _, text := range texts {
		if !strings.Contains(said, text) {
			t.Errorf("the result lacks %q: %s", text, said)
		}
	}
}

func words(err error) string {
	if refusal, ok := errors.AsType[triage.Refusal](err); ok {
		return say(refusal.Why)
	}
	if err == nil {
		return "no error"
	}
	return err.Error()
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if !strings.Contains(words(err), text) {
		t.Errorf("got %q, want an error with %q", words(err), text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(words(err))
	}
}
