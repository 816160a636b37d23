//go:build fixes

package fixes

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/tools/lab"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

// ttl is what the applications ask for.
const ttl = 30 * time.Minute

// database holds the lab's catalogue, and logs each statement so that they can be counted.
type database struct {
	*testbed.MySQL
	settings lab.Settings
}

func startDatabase(t *testing.T) database {
	db, tables := bedtest.MariaDB(t, "--max-connections=400"), lab.Django.Database
	must(t, db.CreateDatabase(t.Context(), tables.Name))
	user, err := db.CreateUser(t.Context(), "app", "ALL ON "+tables.Name+".*")
	must(t, err)
	settings := lab.Settings{DBPort: db.Port, User: user.Name, Password: user.Password, Prefix: "acme", TTL: ttl}
	must(t, tables.Install(t.Context(), db.Admin, settings))
	_, err = db.Admin.ExecContext(t.Context(), "SET GLOBAL log_output = 'TABLE', general_log = ON")
	must(t, err)
	return database{db, settings}
}

// rig is a running application, with a Redis of its own.
type rig struct {
	t       *testing.T
	site    *lab.Site
	service *lab.Service
	db      database
	redis   *testbed.Redis
	cache   *redis.Client
}

// startRig runs the sources in a folder, or the installed ones if it is empty.
func startRig(t *testing.T, db database, site *lab.Site, folder string) rig {
	r := rig{t: t, site: site, db: db, redis: bedtest.Redis(t)}
	r.cache = bedtest.Client(t, r.redis)
	settings := db.settings
	settings.RedisPort, settings.Folder = r.redis.Port, folder
	var err error
	r.service, err = site.Start(t.Context(), settings)
	must(t, err)
	t.Cleanup(r.service.Stop)
	// An application that can do without Redis may answer before it has connected.
	bedtest.Eventually(t, "the first cached page", func() bool {
		return r.visit(1, 1, sameRow(site.Database.Rows), time.Minute) == 1 && len(r.mainKeys()) > 0
	})
	// No flush: Laravel's first requests would race to give the tag an id, and those that lose cache their page in vain.
	must(t, r.cache.Del(t.Context(), r.mainKeys()...).Err())
	return r
}

// tryCalls asks for the page that calls the fix in each way that the framework allows.
func (r rig) tryCalls() {
	if found, err := r.service.Get(r.t.Context(), "/calls"); !found {
		r.t.Errorf("/calls: %v", err)
	}
	if keys := r.mainKeys(); len(keys) > 0 {
		must(r.t, r.cache.Del(r.t.Context(), keys...).Err())
	}
}

// visit makes n requests, so many at a time, and returns how many were answered rightly within the patience.
func (r rig) visit(n, atOnce int, row func(i int) int, patience time.Duration) int {
	var next, answered atomic.Int64
	var visitors sync.WaitGroup
	for range atOnce {
		visitors.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				ctx, cancel := context.WithTimeout(r.t.Context(), patience)
				if found, err := r.service.Get(ctx, r.site.Path(row(i))); err == nil && found == (row(i) < lab.FirstAbsent) {
					answered.Add(1)
				}
				cancel()
			}
		})
	}
	visitors.Wait()
	return int(answered.Load())
}

// visitAll is visit, where every request must be answered.
func (r rig) visitAll(n, atOnce int, row func(i int) int) {
	r.t.Helper()
	if answered := r.visit(n, atOnce, row, 15*time.Second); answered != n {
		r.t.Errorf("%d of %d requests were answered", answered, n)
	}
}

func eachRow(i int) int { return i }

func sameRow(row int) func(int) int { return func(int) int { return row } }

// reads counts the reads of the site's table that MySQL gets during the traffic.
func (r rig) reads(traffic func()) (n int) {
	_, err := r.db.Admin.ExecContext(r.t.Context(), "TRUNCATE mysql.general_log")
	must(r.t, err)
	traffic()
	const count = `SELECT COUNT(*) FROM mysql.general_log WHERE command_type IN ('Query', 'Execute') AND user_host LIKE '%[app]%' AND argument LIKE ?`
	must(r.t, r.db.Admin.QueryRowContext(r.t.Context(), count, "%from `"+r.site.Table+"`%").Scan(&n))
	return n
}

// mainKeys lists each cached page's main key.
func (r rig) mainKeys() []string {
	keys, err := r.cache.Keys(r.t.Context(), "*"+r.site.Marker+"*").Result()
	must(r.t, err)
	return keys
}

// ttls lists the time that each of those has left.
func (r rig) ttls() (left []time.Duration) {
	for _, key := range r.mainKeys() {
		left = append(left, r.cache.PTTL(r.t.Context(), key).Val())
	}
	return left
}
