package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
)

const (
	database    = "shop"
	watcherName = "watcher"
)

// load is what the shop does to the servers.
type load struct {
	flavor    testbed.Flavor // unless the user's choice holds
	ttl       time.Duration
	editShare float64
	noise     bool
	noShop    bool // nor MySQL: the part makes its own load
}

var (
	// usualLoad seldom loses a key. Most of its writes are of tokens and counters, which MySQL does not fill.
	usualLoad = load{noise: true}
	// churnLoad writes nothing but the cache. At the default rate, 130 keys expire each second and are filled again.
	churnLoad = load{flavor: testbed.FlavorMariaDB, ttl: 140 * time.Second, editShare: 1e-9}
	bareLoad  = load{noShop: true}
)

// site is the servers and the load that are watched.
type site struct {
	options
	load    load
	cache   *testbed.Redis
	client  *redis.Client
	db      *testbed.MySQL
	shop    *demo.Shop
	watcher testbed.User
	scraper testbed.User   // the MySQL exporter's
	frames  []triage.Frame // what a watcher recorded of it

	// writes counts what this program has written to Redis beside the shop.
	writes   atomic.Int64
	loads    sync.WaitGroup
	cleanups []func()
	servers  int // how many of the cleanups are the servers'; the rest are the load's
}

func openSite(ctx context.Context, o options, l load) (*site, error) {
	s := &site{options: o, load: l}
	if err := s.open(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *site) open(ctx context.Context) (err error) {
	s.cache, err = testbed.StartRedis(ctx, testbed.RedisOptions{})
	if err != nil {
		return err
	}
	s.client = s.cache.NewClient()
	s.onClose(s.cache.Stop, func() { _ = s.client.Close() })
	if s.load.noShop {
		return nil
	}

	args := []string{"--performance-schema=ON"}
	if s.tenfold {
		args = append(args, tenfoldSettings()...)
	}
	s.db, err = testbed.StartMySQL(ctx, testbed.MySQLOptions{Flavor: cmp.Or(s.load.flavor, s.flavor), Args: args, CacheDataDir: true})
	if err != nil {
		return err
	}
	s.onClose(s.db.Stop)
	s.servers = len(s.cleanups)
	if err := s.db.CreateDatabase(ctx, database); err != nil {
		return err
	}
	s.watcher, err = s.db.CreateUser(ctx, watcherName, testbed.WatchGrant)
	if err != nil {
		return err
	}
	s.scraper, err = s.db.CreateUser(ctx, "exporter", "PROCESS, REPLICATION CLIENT, SELECT ON *.*")
	if err != nil {
		return err
	}
	if s.tenfold {
		if err := s.enlarge(ctx); err != nil {
			return err
		}
	}
	s.shop, err = demo.Open(ctx, demo.Options{
		Redis: &redis.UniversalOptions{Addrs: []string{s.cache.Addr}}, MySQL: s.db.Config(s.db.Root, database),
		Rate: s.rate, Noise: s.load.noise, TTL: s.load.ttl, EditShare: s.load.editShare,
	})
	if err != nil {
		return err
	}
	s.onClose(s.shop.Close)
	return nil
}

func (s *site) onClose(cleanups ...func()) { s.cleanups = append(s.cleanups, cleanups...) }

func (s *site) close()    { s.unwindTo(0) }
func (s *site) stopLoad() { s.unwindTo(s.servers) }

func (s *site) unwindTo(kept int) {
	for _, cleanup := range slices.Backward(s.cleanups[kept:]) {
		cleanup()
	}
	s.cleanups = s.cleanups[:kept]
}

// scratch returns a new folder, which goes with the servers.
func (s *site) scratch() (string, error) { return os.MkdirTemp(s.cache.Dir(), "bench-") }

func (s *site) describe(ctx context.Context) string {
	load, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(load), " ")
	servers := fmt.Sprintf("Redis %s with %d keys", s.client.InfoMap(ctx, "server").Item("Server", "redis_version"), s.client.DBSize(ctx).Val())
	if !s.load.noShop {
		servers += fmt.Sprintf(", %s %s, %d requests/s", s.db.Flavor, s.db.Version, s.rate)
	}
	return fmt.Sprintf("%s; %s, %d cores, load average %s\n", servers, runtime.Version(), runtime.NumCPU(), lastMinute)
}
