package e2e

import (
	"cmp"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/demotest"
)

// lightRate is enough requests a second for a verdict, and leaves the cores to other tests.
const lightRate = 300

// site is the sample shop on servers that nothing else uses.
type site struct {
	*demo.Shop
	t       *testing.T
	cache   *testbed.Redis // nil if the options named the shop's Redis
	db      *bedtest.Database
	account testbed.User // has only PROCESS and SELECT
}

// newSite opens the shop on a MariaDB, which starts fastest, and on a new Redis
// unless opts names one. A Rate of 0 means lightRate; for no visitors, call SetRate.
func newSite(t *testing.T, opts demo.Options) *site {
	t.Helper()
	return newSiteOn(t, bedtest.MariaDB(t), opts)
}

func newSiteOn(t *testing.T, server *testbed.MySQL, opts demo.Options) *site {
	t.Helper()
	s := &site{t: t, db: bedtest.NewDatabase(t, server)}
	if opts.Redis == nil {
		s.cache = bedtest.Redis(t)
	}
	opts.Rate, opts.Products = cmp.Or(opts.Rate, lightRate), cmp.Or(opts.Products, 5000)
	// Keys refilled together must not raise a wave within the hour that is looked ahead.
	opts.TTL = cmp.Or(opts.TTL, demo.StageTTL)
	// A shop that is starved of CPU must not give up on Redis, which would be a fault of its own.
	opts.RedisTimeout = time.Minute
	s.account = s.db.Watcher(t)
	s.Shop = demotest.Open(t, s.cache, s.db, opts)
	return s
}

// flags name the site's servers, with the account that may only watch, and then give more.
func (s *site) flags(more ...string) []string {
	return append([]string{"--redis", s.cache.URL(), "--mysql", s.db.URLAs(s.account)}, more...)
}

// rootFlags is flags with every privilege.
func (s *site) rootFlags(more ...string) []string {
	return append([]string{"--redis", s.cache.URL(), "--mysql", s.db.URL()}, more...)
}

func (s *site) begin(fault demo.Scenario) {
	s.t.Helper()
	demotest.Start(s.t, s.Shop, fault)
}

func (s *site) end(fault demo.Scenario) {
	s.t.Helper()
	demotest.Stop(s.t, s.Shop, fault)
}

// awaitOldPile waits until a breakdown's stuck reads are old enough to be killed.
func (s *site) awaitOldPile() {
	s.t.Helper()
	bedtest.Eventually(s.t, "the pile to be two seconds old", func() bool {
		var old int
		must(s.t, s.db.DB.QueryRow("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep' AND TIME >= 2").Scan(&old))
		return old >= 40
	})
}

// sharedDB returns a fresh database on the server that tests share, whose counters they all move.
func sharedDB(t *testing.T) *bedtest.Database {
	t.Helper()
	return bedtest.SharedMariaDB(t)
}
