package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// drillSite has no visitors, so that a short drill has no other traffic to see through.
func drillSite(t *testing.T, opts demo.Options) *site {
	t.Helper()
	opts.Products, opts.Rate, opts.Rebuild = 400, 1, 50*time.Millisecond
	s := newSite(t, opts)
	s.SetRate(0)
	must(t, s.Restock(t.Context()))
	return s
}

// drill is a small drill, whose guards leave room for a loaded machine.
func (s *site) drill(kind string, more ...string) []string {
	return append(s.flags("drill", kind, "--url", s.ProductURL("{id}"), "--concurrency", "25", "--step", "100ms", "--calm", "500ms", "--max-p99", "30s"), more...)
}

type drillDocument struct {
	Schema        int
	Kind, Verdict string
	Reads         *struct{ Value float64 } `json:"db_reads_per_unit"`
	Steps         []struct{ Concurrency, Requests int }
	Plan          struct{ Keys []string }
}

func drillDocumentOf(r result) (doc drillDocument) {
	r.t.Helper()
	must(r.t, json.Unmarshal([]byte(r.stdout), &doc))
	return doc
}

func TestDrillsOnAnUnprotectedShop(t *testing.T) {
	t.Parallel()
	s, u := drillSite(t, demo.Options{Pool: 10}), newUser(t)

	u.run(s.drill("breakdown", "--key", demo.HotKey, "--yes")...).refused("may hold data that MySQL lacks")
	u.run(s.drill("breakdown", "--key", demo.HotKey, "--allow", "unverified")...).refused("add --yes").expect(2, "no value is checked")
	u.configure(s.ConfigTOML())
	u.run(s.drill("breakdown", "--key", demo.HotKey)...).refused("add --yes").expect(2, "delete product:10086", "real incident")
	u.run(s.drill("breakdown", "--key", demo.HotKey, "--yes", "--read-only")...).refused("--read-only")
	plan := drillDocumentOf(u.run(s.drill("avalanche", "--key", "product:*", "--count", "50", "--json")...).refused("add --yes"))
	if plan.Verdict != "not-run" || len(plan.Plan.Keys) != 50 {
		t.Errorf("the plan: %+v", plan)
	}
	u.run(s.drill("breakdown", "--key", demo.HotKey, "--redact", "--lang", "zh")...).expect(2, "演练").hides(demo.HotID)
	private := strings.Replace(s.ProductURL(demo.HotID), "//", "//me:hunter2@", 1) + "?xavier=hunter2"
	u.run(s.drill("breakdown", "--key", demo.HotKey, "--redact", "--json", "--url", private)...).expect(2, "/product/*").hides("hunter2").hides("xavier").hides(demo.HotID)

	u.run(s.drill("breakdown", "--key", demo.HotKey, "--yes")...).
		expect(1, "NOT PROTECTED", "Threads_connected", "Rebuilds per deletion", "P99", "█", "fix code lock")
	doc := drillDocumentOf(u.run(s.drill("penetration", "--count", "50", "--yes", "--json")...).expect(1))
	if doc.Schema != 1 || doc.Kind != "penetration" || doc.Verdict != "not-protected" || doc.Reads.Value < 0.5 || len(doc.Steps) != 2 || doc.Steps[1].Requests == 0 {
		t.Errorf("the result: %+v", doc)
	}
}

func TestDrillsOnAProtectedShop(t *testing.T) {
	t.Parallel()
	s, u := drillSite(t, demo.Options{Protect: demo.Protections{Validate: true, Filter: true, Lock: true, Jitter: true}}), newUser(t)
	u.configure(s.ConfigTOML())

	u.run(s.drill("penetration", "--count", "50", "--yes", "--read-only", "--theme", "ascii")...).expect(0, "\nPROTECTED", "is 10086").hides("█")
	u.run(s.drill("penetration", "--count", "50", "--yes", "--first-id", "5000000")...).refused("never reached the cache")

	asked := u.terminal(100, 60, s.drill("avalanche", "--count", "100")...)
	asked.waitText("Type avalanche to start")
	asked.press("y", "\r")
	asked.waitText("cancelled")
	asked.wait().expect(2)

	asked = u.terminal(100, 60, s.drill("avalanche", "--count", "100")...)
	asked.waitText("Type avalanche to start")
	asked.press("avalanche\r")
	asked.waitText("PROTECTED", "jittered")
	asked.wait().expect(0)

	long := u.start(s.drill("breakdown", "--key", demo.HotKey, "--yes", "--concurrency", "100", "--step", "1s")...)
	long.waitOutput("Counted by\n")
	long.signal(syscall.SIGINT)
	long.wait().refused("Interrupted")
}

func TestAKilledDrillLeavesNothingToPutBack(t *testing.T) {
	t.Parallel()
	s, u := drillSite(t, demo.Options{}), newUser(t)
	u.configure(s.ConfigTOML())
	cache, ctx := bedtest.Client(t, s.cache), t.Context()
	must(t, cache.Persist(ctx, demo.HotKey).Err())
	value, keys := cache.Get(ctx, demo.HotKey).Val(), cache.DBSize(ctx).Val()
	// This page never answers once the key is gone, so the drill is killed at its worst moment.
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if cache.Exists(ctx, demo.HotKey).Val() == 0 {
			<-r.Context().Done()
		}
	}))
	defer stuck.Close()
	args := s.drill("breakdown", "--key", demo.HotKey, "--yes", "--url", stuck.URL)

	u.run(args...).refused("--allow no-ttl")
	drill := u.start(append(args, "--allow", "no-ttl")...)
	bedtest.Eventually(t, "the key's removal", func() bool { return cache.Exists(ctx, demo.HotKey).Val() == 0 })
	drill.signal(syscall.SIGKILL)
	bedtest.Eventually(t, "the drill's end", drill.exited)

	page, err := http.Get(s.ProductURL(demo.HotID))
	must(t, err)
	must(t, page.Body.Close())
	if cache.Get(ctx, demo.HotKey).Val() != value || cache.DBSize(ctx).Val() != keys {
		t.Error("the next visit did not leave the cache as it was")
	}
}

func TestDrillUsage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	servers := []string{"drill", "--redis", "unix://" + u.path("no-redis"), "--mysql", "u@unix(" + u.path("no-mysql") + ")/shop"}
	for text, line := range map[string]string{
		"name one drill":        "http://me:secret@127.0.0.1:1/",
		"name the page":         "penetration",
		"name the one hot key":  "breakdown --url http://me:secret@127.0.0.1:1/{id}",
		"--max-running must be": "penetration --max-running 0",
		"no-redis":              "penetration --url http://me:secret@127.0.0.1:1/{id} --yes",
	} {
		u.run(append(servers, strings.Fields(line)...)...).refused(text).hides("secret")
	}
}
