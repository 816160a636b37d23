package drill

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// unsaved is a row as the application has changed it in Redis, before it writes it to MySQL.
const unsaved = `{"id":7,"name":"only in Redis","price":1}`

func (b *bed) contents() map[string]string {
	all := map[string]string{}
	keys := b.cache.Keys(b.t.Context(), "*").Val()
	for i, value := range b.cache.MGet(b.t.Context(), keys...).Val() {
		all[keys[i]] = fmt.Sprint(value)
	}
	return all
}

func (b *bed) wantValue(key, value string) {
	b.t.Helper()
	if got := b.cache.Get(b.t.Context(), key).Val(); got != value {
		b.t.Errorf("%s holds %q, want %q", key, got, value)
	}
}

func (b *bed) wantRefusal(o Options, text string) {
	b.t.Helper()
	d, err := Prepare(b.t.Context(), b.env(), o)
	if err == nil {
		d.Close()
	}
	wantError(b.t, err, text)
}

func TestOnlyCopiesAreRemoved(t *testing.T) {
	t.Parallel()
	server := bedtest.MariaDB(t)
	open := func(t *testing.T, kind triage.Kind) (*bed, Options) {
		b := newBed(t, server, demo.Options{Protect: demo.Protections{Lock: true}, Rebuild: rebuild})
		o := b.quick(kind)
		o.Concurrency = 10
		return b, o
	}
	t.Run("a key that MySQL is behind", func(t *testing.T) {
		b, o := open(t, triage.Breakdown)
		d := b.prepare(o)
		must(t, b.cache.Set(t.Context(), demo.HotKey, unsaved, time.Hour).Err())
		r, err := d.Run(t.Context(), nil)
		must(t, err)
		want(t, r, CannotTell, "differs from the row")
		b.wantRefusal(o, "differs from the row")
		b.cfg.Caches = nil
		b.wantRefusal(o, "may hold data that MySQL lacks")
		b.wantValue(demo.HotKey, unsaved)
	})
	t.Run("a key that is written during the drill", func(t *testing.T) {
		b, o := open(t, triage.Breakdown)
		o.Concurrency = 25
		r := b.runWith(t.Context(), o, func(Step) { b.cache.Set(t.Context(), demo.HotKey, unsaved, redis.KeepTTL) })
		want(t, r, CannotTell, "has changed since")
		b.wantValue(demo.HotKey, unsaved)
	})
	t.Run("keys of a cohort that are written before and during the drill", func(t *testing.T) {
		b, o := open(t, triage.Avalanche)
		o.Concurrency, o.Count = 25, 400
		must(t, b.cache.Set(t.Context(), "product:7", unsaved, time.Hour).Err())
		must(t, b.cache.Expire(t.Context(), "product:8", 10*time.Minute).Err())
		must(t, b.cache.Expire(t.Context(), "product:9", 10*time.Minute).Err())
		r := b.runWith(t.Context(), o, func(s Step) {
			// A drill that was killed now would leave no wave.
			if left := b.cache.TTL(t.Context(), "product:9").Val(); left > 11*time.Minute {
				t.Errorf("product:9 has %v left after a step", left)
			}
			if s.Concurrency == 10 {
				b.cache.Set(t.Context(), "product:8", unsaved, time.Hour)
			}
		})
		want(t, r, NotProtected)
		b.wantValue("product:7", unsaved)
		b.wantValue("product:8", unsaved)
		if left := b.cache.TTL(t.Context(), "product:8").Val(); left < 30*time.Minute {
			t.Errorf("the new value was left %v", left)
		}
	})
	t.Run("with no query an avalanche leaves the cached keys alone", func(t *testing.T) {
		b, o := open(t, triage.Avalanche)
		b.cfg.Caches, o.Key = nil, demo.KeyPattern
		must(t, b.cache.Del(t.Context(), demo.HotKey).Err())
		b.wantRefusal(o, "may hold data that MySQL lacks")
		for id := 1; id < 300; id += 2 {
			must(t, b.cache.Del(t.Context(), fmt.Sprint("product:", id)).Err())
			must(t, b.cache.Set(t.Context(), fmt.Sprint("product:", id+1), unsaved, 24*time.Hour+time.Duration(id)*time.Minute).Err())
		}
		before := b.contents()
		if want(t, b.run(o), NotProtected); !maps.Equal(before, b.contents()) {
			t.Error("the cache is not as it was")
		}
	})
	t.Run("a key that the drill sees filled", func(t *testing.T) {
		b, o := open(t, triage.Breakdown)
		b.cfg.Caches = nil
		must(t, b.cache.Del(t.Context(), demo.HotKey).Err())
		want(t, b.run(o), Protected)
	})
	t.Run("a page that counts its visits", func(t *testing.T) {
		b, o := open(t, triage.Breakdown)
		var visits atomic.Int64
		o.Key, o.URL = "views:7", b.front(func(_ http.ResponseWriter, r *http.Request, _ func()) {
			_, _ = b.db.DB.Exec("SELECT 1 FROM products WHERE id = 7")
			visits.Add(1)
			b.cache.Incr(r.Context(), "views:7")
		})
		want(t, b.run(o), CannotTell, "has changed since")
		b.wantValue("views:7", strconv.FormatInt(visits.Load(), 10))
	})
	t.Run("a value with a timestamp", func(t *testing.T) {
		b, o := open(t, triage.Breakdown)
		o.Key, o.URL = "page:7", b.front(func(_ http.ResponseWriter, r *http.Request, _ func()) {
			if key := "page:" + path.Base(r.URL.Path); b.cache.Exists(r.Context(), key).Val() == 0 {
				_, _ = b.db.DB.Exec("SELECT SLEEP(0.2) FROM products WHERE id = 7")
				b.cache.Set(t.Context(), key, time.Now().UnixNano(), time.Hour)
			}
		})
		want(t, b.run(o), CannotTell, "came back with another value")
		o.Allow = []string{AllowUnverified}
		want(t, b.run(o), NotProtected)
	})
	t.Run("a key with no TTL", func(t *testing.T) {
		b, o := open(t, triage.Breakdown)
		must(t, b.cache.Persist(t.Context(), demo.HotKey).Err())
		b.wantRefusal(o, "--allow no-ttl")
		o.Allow = []string{AllowUnverified}
		b.wantRefusal(o, "--allow no-ttl")
		o.Allow = []string{AllowNoTTL}
		want(t, b.run(o), Protected)
	})
}

func TestIDsBelow(t *testing.T) {
	if got := idsBelow([]int64{3, 6, 100, -4}, 7); !slices.Equal(got, []int64{2, 5, 99, 1, 4, 98, 97}) {
		t.Errorf("got %v", got)
	}
}

func TestSideEffectsAndBlindSpots(t *testing.T) {
	t.Parallel()
	server := bedtest.MariaDB(t, "--log-bin=binlog", "--server-id=7")
	b := newBed(t, server, demo.Options{})
	o := b.quick(triage.Penetration)
	o.Concurrency = 10

	t.Run("a page that writes", func(t *testing.T) {
		b.t = t
		var requests atomic.Int64
		o := b.quick(triage.Avalanche)
		o.Concurrency, o.Count, o.URL = 10, minCount, b.front(func(_ http.ResponseWriter, _ *http.Request, shop func()) {
			requests.Add(1)
			_, _ = b.db.DB.Exec("UPDATE products SET price = 0 WHERE id < 0")
			shop()
		})
		if want(t, b.run(o), CannotTell, "--allow writes"); requests.Load() > trialRequests {
			t.Errorf("it was asked for %d times", requests.Load())
		}
		o.Allow = []string{AllowWrites}
		want(t, b.run(o), NotProtected)
	})
	t.Run("absent ids that have rows", func(t *testing.T) {
		b.t = t
		o := o
		b.cfg.Caches, o.FirstID = nil, 1
		want(t, b.run(o), CannotTell, "may have a row")
	})
	t.Run("no room for markers", func(t *testing.T) {
		b.t = t
		b.edit.Store(new(func(f *triage.Frame) {
			f.Sample.Nodes = slices.Clone(f.Sample.Nodes)
			for i := range f.Sample.Nodes {
				f.Sample.Nodes[i].Metrics[triage.MaxMemory] = f.Sample.Nodes[i].Metrics[triage.Memory]
			}
		}))
		defer b.edit.Store(nil)
		b.wantRefusal(o, "has no room for the 200 keys")
	})
	t.Run("a replica that is not named", func(t *testing.T) {
		b.t = t
		replica := bedtest.NewDatabase(t, bedtest.MariaDB(t, "--server-id=8"))
		host, port, err := net.SplitHostPort(server.Addr)
		must(t, err)
		replica.Exec(t, fmt.Sprintf("CHANGE MASTER TO MASTER_HOST='%s', MASTER_PORT=%s, MASTER_USER='%s', MASTER_PASSWORD='%s'",
			host, port, server.Root.Name, server.Root.Password), "START SLAVE IO_THREAD")
		o := o
		o.Allow = []string{AllowUnnamedReplicas}
		d := b.prepare(o)
		bedtest.Eventually(t, "the replica's connection", func() bool {
			sample := d.env.Latest().Sample
			return sample.BinlogReaders().Count == 1
		})
		o.Allow = nil
		b.wantRefusal(o, "1 client reads MySQL's binary log, as replicas do, and --mysql names 0")
	})
}
