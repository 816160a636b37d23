package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/lab"
)

const (
	watched = 130 * time.Second
	pages   = 250
)

var sites = map[string]*lab.Site{"django": lab.DjangoRows, "laravel": lab.LaravelTagged, "typeorm": lab.TypeORMRows, "gozero": lab.GoZeroRows}

// truth is what the visitors and MySQL counted. Rates are a second.
type truth struct {
	App, Case string
	// Reads and Misses are of the products' keys, while they were watched.
	Reads, Misses float64
	// Doubled is the misses after the TTL was doubled.
	Doubled   float64
	Stampedes []stampede
}

// stampede is one expiry of the hot key.
type stampede struct {
	At       time.Time
	Rebuilds float64
}

// day is one run, on servers of its own.
type day struct {
	truth
	ctx      context.Context
	fail     context.CancelCauseFunc
	running  sync.WaitGroup
	random   *rand.Rand
	site     *lab.Site
	settings lab.Settings
	service  atomic.Pointer[lab.Service]
	redis    *testbed.Redis
	mysql    *testbed.MySQL
	cache    *redis.Client
	db       *sql.DB
	visits   atomic.Int64
}

var errOver = errors.New("the run is over")

func play(ctx context.Context, app, kind string, seed uint64, stem string) (err error) {
	c, known := cases[kind]
	if !known || sites[app] == nil {
		return errors.New("there is no such application or case")
	}
	d := &day{truth: truth{App: app, Case: kind}, site: sites[app], random: rand.New(rand.NewPCG(seed, xxhash.Sum64String(app+kind)))}
	d.redis, err = testbed.StartRedis(ctx, testbed.RedisOptions{})
	if err != nil {
		return err
	}
	defer d.redis.Stop()
	d.cache = d.redis.NewClient()
	defer d.cache.Close()
	server := testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, CacheDataDir: true, Args: []string{"--performance-schema=ON"}}
	d.mysql, err = testbed.StartMySQL(ctx, server)
	if err != nil {
		return err
	}
	defer d.mysql.Stop()
	d.db = d.mysql.Admin
	if err := d.install(ctx); err != nil {
		return err
	}

	d.ctx, d.fail = context.WithCancelCause(ctx)
	d.perform(c, stem+".rec")
	d.fail(errOver)
	d.running.Wait()
	if service := d.service.Load(); service != nil {
		service.Stop()
	}
	if err := context.Cause(d.ctx); !errors.Is(err, errOver) {
		return err
	}
	counted, err := json.Marshal(d.truth)
	return errors.Join(err, os.WriteFile(stem+".json", counted, 0o600))
}

func (d *day) install(ctx context.Context) error {
	name := d.site.Database.Name
	if err := d.mysql.CreateDatabase(ctx, name); err != nil {
		return err
	}
	app, err := d.mysql.CreateUser(ctx, "app", "ALL ON "+name+".*")
	if err != nil {
		return err
	}
	d.settings = lab.Settings{RedisPort: d.redis.Port, DBPort: d.mysql.Port, User: app.Name, Password: app.Password, Prefix: "acme", Workers: 24}
	return d.site.Database.Install(ctx, d.db, d.settings)
}

func (d *day) perform(c labCase, recording string) {
	d.deploy(time.Duration(float64(c.ttl) * d.between(0.8, 1.3)).Round(time.Second))
	if d.ctx.Err() != nil {
		return
	}
	d.warm()
	popularity := forum.NewPopularity(pages, d.between(0.5, 1), 10)
	d.stream(c.rate*d.between(0.9, 1.2), func(r *rand.Rand) {
		d.visits.Add(1)
		d.get(d.site.Path(popularity.Draw(r)))
	})
	c.furnish(d)
	d.sleep(10 * time.Second)
	d.Reads, d.Misses = d.count(func() { d.check(d.watch(recording)) })
	if d.site.Framework == lab.Django { // get_or_set reads again what it has stored
		d.Reads += d.Misses
	}
	if c.doubles {
		d.deploy(2 * d.settings.TTL)
		d.sleep(d.settings.TTL + 5*time.Second)
		_, d.Doubled = d.count(func() { d.sleep(2 * d.settings.TTL) })
	}
}

// deploy moves the visitors to a new release with this TTL.
func (d *day) deploy(ttl time.Duration) {
	d.settings.TTL = ttl
	service, err := d.site.Start(d.ctx, d.settings)
	if d.check(err); err != nil {
		return
	}
	_, _ = service.Get(d.ctx, d.site.Path(1)) // it loads its code
	if old := d.service.Swap(service); old != nil {
		d.sleep(time.Second)
		old.Stop()
	}
}

// warm fills the cache, and spreads the TTLs as hours of traffic would.
func (d *day) warm() {
	for row := 1; row <= pages; row++ {
		d.get(d.site.Path(row))
	}
	for _, key := range d.cache.Keys(d.ctx, "*"+d.site.Marker+"*").Val() {
		d.cache.PExpire(d.ctx, key, time.Duration(d.between(0.01, 1)*float64(d.settings.TTL)))
	}
}

// count returns the visits to products, and MySQL's reads of them, while work runs.
func (d *day) count(work func()) (visits, reads float64) {
	began, visited, read := time.Now(), d.visits.Load(), d.selects("product_rows")
	work()
	span := time.Since(began).Seconds()
	return float64(d.visits.Load()-visited) / span, (d.selects("product_rows") - read) / span
}

// selects is how many rows of the table MySQL has fetched. A page that misses fetches one.
func (d *day) selects(table string) (n float64) {
	const query = "SELECT COUNT_FETCH FROM performance_schema.table_io_waits_summary_by_table WHERE OBJECT_NAME = '%s'"
	d.check(d.db.QueryRowContext(d.ctx, fmt.Sprintf(query, table)).Scan(&n))
	return n
}

func (d *day) watch(recording string) error {
	cache, err := conn.ParseRedis(d.redis.URL())
	if err != nil {
		return err
	}
	defer cache.Close()
	watcher, err := d.mysql.CreateUser(d.ctx, "watcher", testbed.WatchGrant)
	if err != nil {
		return err
	}
	db, err := conn.ParseMySQL(d.mysql.URL(watcher, d.site.Database.Name))
	if err != nil {
		return err
	}
	file, err := record.CreateWhole(recording, record.Info{Name: d.Case, Interval: time.Second})
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(d.ctx, watched)
	defer stop()
	m := monitor.New(monitor.Options{SampleCommands: true, NoCharts: true, Redis: []*conn.Redis{cache}, MySQL: []*conn.MySQL{db}})
	queue, ended := m.Subscribe(600), make(chan error, 1)
	go func() { ended <- m.Run(ctx) }()
	for frame := range queue.Frames() {
		d.check(file.Write(*frame))
	}
	return errors.Join(<-ended, file.Close())
}

// stream starts work at random moments, and does not wait for it, as visitors do not.
func (d *day) stream(rate float64, work func(*rand.Rand)) {
	r := rand.New(rand.NewPCG(d.random.Uint64(), 0))
	d.running.Go(func() {
		for due := time.Now(); d.ctx.Err() == nil; d.sleep(time.Until(due)) {
			due = due.Add(time.Duration(r.ExpFloat64() / rate * float64(time.Second)))
			own := rand.New(rand.NewPCG(r.Uint64(), 0))
			d.running.Go(func() { work(own) })
		}
	})
}

// get lets a page fail, as one may while a release is replaced.
func (d *day) get(path string) { _, _ = d.service.Load().Get(d.ctx, path) }

func (d *day) between(low, high float64) float64 { return low + (high-low)*d.random.Float64() }

func (d *day) sleep(span time.Duration) {
	select {
	case <-d.ctx.Done():
	case <-time.After(span):
	}
}

func (d *day) check(err error) {
	if err != nil {
		d.fail(err)
	}
}
