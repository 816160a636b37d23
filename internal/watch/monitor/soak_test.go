//go:build soak

package monitor

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

var (
	polls        = flag.Int("polls", 100_000, "how many polls the soak makes")
	failureEvery = flag.Int("failure-every", 1000, "how many polls pass between failures")
)

const (
	// The rings hold a day, and each poll stands for three seconds, so they are full after 28,800.
	pollSpan  = 3 * time.Second
	ringsFull = 30_000
)

// SoakViewer keeps a viewer attached. The external test package sets it, since share imports this one.
var SoakViewer func(*testing.T, *Monitor) (viewed func() time.Time, drop func())

// usage is what must not grow.
type usage struct {
	heap                             uint64
	goroutines, files, redis, server int
}

// TestSoak polls without a pause, on a clock of its own, while the servers fail in every way in turn.
// Its viewer is in this process, so what grows on either side of the socket shows.
func TestSoak(t *testing.T) {
	cache := bedtest.Redis(t, "--lua-time-limit", "10", "--maxmemory", "16mb", "--maxmemory-policy", "allkeys-lfu")
	db := bedtest.NewDatabase(t, bedtest.MariaDB(t, "--performance-schema=ON", "--performance-schema-digests-size=200"))
	db.DB.SetMaxOpenConns(1)
	user := db.Watcher(t)
	toRedis, toSQL := bedtest.Proxy(t, cache.Addr), bedtest.Proxy(t, db.Server.Addr)
	api := httptest.NewServer(http.NotFoundHandler())
	defer api.Close()
	client, scripts := bedtest.Client(t, cache), bedtest.Client(t, cache)
	m := New(Options{
		Redis: []*conn.Redis{must(conn.ParseRedis(toRedis.Addr))},
		MySQL: []*conn.MySQL{must(conn.ParseMySQL(strings.Replace(db.URLAs(user), db.Server.Addr, toSQL.Addr, 1)))},
		Probe: api.URL,
	})
	m.Subscribe(64) // and never read
	defer m.end()
	viewed, dropViewer := SoakViewer(t, m)

	ctx, done, clock := t.Context(), 0, time.Now()
	poll := func() triage.Sample {
		want := m.want()
		if done%20 == 0 {
			want = triage.Wanted{Keys: []string{"product:1"}, VanishedAt: time.Now(), HotKeys: true, Executions: done%200 == 0, Survey: true}
		}
		s := m.poller.Poll(ctx, want)
		done, clock = done+1, clock.Add(pollSpan)
		s.At, s.Span = clock, pollSpan
		m.publish(s)
		return s
	}
	settle := func() {
		bedtest.Eventually(t, "every source to be back", func() bool {
			s := poll()
			return s.Totals()[triage.Hits].OK && s.Totals()[triage.DBReads].OK && s.Detail != nil && s.Detail.Writes != nil
		})
	}
	restart := func(server interface{ Restart(context.Context) error }) func() {
		return func() {
			if err := server.Restart(ctx); err != nil {
				t.Fatal(err)
			}
		}
	}
	nothing := func() {}
	failures := []struct{ begin, end func() }{
		{cache.Kill, restart(cache)},
		{cache.Freeze, cache.Thaw},
		{toRedis.Cut, nothing},
		{toRedis.Refuse, toRedis.Restore},
		{toRedis.Silence, toRedis.Restore},
		{func() { client.FlushAll(ctx) }, func() { client.ConfigResetStat(ctx) }},
		{func() { go scripts.Eval(ctx, "while true do end", nil) }, func() {
			bedtest.Eventually(t, "the script to end", func() bool { return client.ScriptKill(ctx).Err() == nil })
		}},
		{db.Server.Kill, restart(db.Server)},
		{db.Server.Freeze, db.Server.Thaw},
		{toSQL.Cut, api.CloseClientConnections},
		{toSQL.Silence, toSQL.Restore},
		{m.Suspend, m.Resume},
		{func() { _ = m.Obey(triage.Order{Kind: triage.Marked, Label: "lap"}) }, func() { _ = m.Obey(triage.Order{Kind: triage.Relearned}) }},
		{dropViewer, nothing},
	}
	measure := func() (u usage) {
		scripts.Ping(ctx) // or its connection would count only if no restart has come since the last script
		// What is in flight only adds, so take the least of a few looks.
		for look := range 10 {
			bedtest.Eventually(t, "the viewer to keep up", func() bool {
				latest := clock
				settle()
				return !viewed().Before(latest)
			})
			time.Sleep(100 * time.Millisecond)
			runtime.GC()
			var mem runtime.MemStats
			runtime.ReadMemStats(&mem)
			now := usage{heap: mem.HeapAlloc, goroutines: runtime.NumGoroutine()}
			now.redis = strings.Count(client.ClientList(ctx).Val(), "\n")
			if err := db.DB.QueryRow("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = ?", user.Name).Scan(&now.server); err != nil {
				t.Fatal(err)
			}
			now.files = len(must(os.ReadDir("/dev/fd"))) // last, since the two questions may have opened a connection
			if look == 0 {
				u = now
			}
			u = usage{min(u.heap, now.heap), min(u.goroutines, now.goroutines), min(u.files, now.files), min(u.redis, now.redis), min(u.server, now.server)}
		}
		t.Logf("after %d polls: heap %.1f MB, %d goroutines, %d open files, %d connections to Redis, %d of ours to MariaDB",
			done, float64(u.heap)/1e6, u.goroutines, u.files, u.redis, u.server)
		return u
	}

	random := rand.New(rand.NewPCG(1, 2))
	traffic := func() {
		pipe := client.Pipeline()
		for range 100 { // ever new keys, families and statements
			pipe.Set(ctx, fmt.Sprintf("%c%c:%d", 'a'+random.IntN(26), 'a'+random.IntN(26), random.Uint32()), "v", time.Hour)
			pipe.Exists(ctx, "product:1")
		}
		must(pipe.Exec(ctx))
		_, _ = db.DB.Exec(fmt.Sprintf("SELECT 1 AS c%d", random.Uint32())) // the first after a restart fails
	}
	var full *usage
	for round := 0; done < *polls; round++ {
		for i := range *failureEvery {
			if poll(); i%10 == 0 {
				traffic()
			}
		}
		failure := failures[round%len(failures)]
		failure.begin()
		for range 3 {
			poll()
		}
		failure.end()
		settle()
		if full == nil && done >= min(ringsFull, *polls/2) {
			full = new(measure())
		}
	}
	end := measure()
	// The memory of keys is emptied by halves, which moves the heap by up to 2 MB.
	if end.heap > full.heap+2<<20 || end.goroutines > full.goroutines || end.files > full.files || end.redis > full.redis || end.server != 1 {
		t.Errorf("grew from %+v to %+v", *full, end)
	}
}
