package play

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/tools/accuracy/forum"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// stage is one run in progress, and what a case acts through. The first error ends its context,
// so that a case reads as a plain list of steps: those after a failure fall through at once.
type stage struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	running sync.WaitGroup

	profile profile
	random  *rand.Rand // for the case's own goroutine
	// The disturbance is due to last from onset to until.
	onset, until time.Time
	truth        score.Truth

	redis *testbed.Redis
	sql   *sqlServer
	app   application
	depot *Depot
	keys  *keyLog
	link  link
	// tap is on the application's connections to MySQL, and officeTap on those of everything else.
	tap, officeTap tap
	meter          meter

	// cache is the player's own patient client; others and backOffice carry the background.
	cache, others *redis.Client
	backOffice    *sql.DB
	// officeDone counts the statements that backOffice has run.
	officeDone atomic.Int64

	neighbours []*neighbour
	// star is the neighbour that the case is about, if any.
	star *neighbour
}

func (s *stage) check(err error) {
	if err != nil {
		s.fail(err)
	}
}

// void notes that the case did not play as it is described.
func (s *stage) void(format string, args ...any) {
	if s.truth.Void == "" {
		s.truth.Void = fmt.Sprintf(format, args...)
	}
}

func (s *stage) sleepUntil(t time.Time) {
	select {
	case <-time.After(time.Until(t)):
	case <-s.ctx.Done():
	}
}

func (s *stage) sleep(d time.Duration) { s.sleepUntil(time.Now().Add(d)) }

// hold waits for the end of the disturbance.
func (s *stage) hold() { s.sleepUntil(s.until) }

// going reports whether the disturbance has at least so long to go.
func (s *stage) going(d time.Duration) bool { return s.ctx.Err() == nil && time.Until(s.until) > d }

// await polls for a limited time, and reports whether the condition came true.
func (s *stage) await(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); s.sleep(meterPeriod) {
		if s.ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (s *stage) pipeline(n int, queue func(pipe redis.Pipeliner, n int)) {
	const batch = 2000
	pipe := s.cache.Pipeline()
	for i := range n {
		if queue(pipe, i); pipe.Len() >= batch || i == n-1 {
			_, err := pipe.Exec(s.ctx)
			s.check(err)
		}
	}
}

func (s *stage) config(name, value string) { s.check(s.cache.ConfigSet(s.ctx, name, value).Err()) }

// stat reads a number from a section of INFO.
func (s *stage) stat(section, name string) int {
	info, err := s.cache.Info(s.ctx, section).Result()
	s.check(err)
	match := regexp.MustCompile(`(?m)^` + name + `:(\d+)`).FindStringSubmatch(info)
	if match == nil {
		s.fail(fmt.Errorf("INFO %s has no %s", section, name))
		return 0
	}
	n, _ := strconv.Atoi(match[1])
	return n
}

// capMemory limits Redis to what it uses now and so many bytes more.
func (s *stage) capMemory(spare int) {
	s.config("maxmemory", strconv.Itoa(s.stat("memory", "used_memory")+spare))
}

func (s *stage) exec(statements string) {
	_, err := s.sql.Admin.ExecContext(s.ctx, statements)
	s.check(err)
}

// tapped returns the application's settings for MySQL.
func (s *stage) tapped(database string) *mysql.Config {
	cfg := s.sql.Config(s.sql.app, database)
	cfg.DialFunc = s.tap.dial
	return cfg
}

// officePool opens a pool of the back office, which lasts as long as the run.
func (s *stage) officePool(size int) *sql.DB { return s.pool(size, s.profile.protocol == forum.Text) }

// textPool is one that prepares no statement, so that the tap can tell its reads from its writes.
func (s *stage) textPool(size int) *sql.DB { return s.pool(size, true) }

func (s *stage) pool(size int, interpolate bool) *sql.DB {
	cfg := s.sql.Config(s.sql.office, "office")
	cfg.InterpolateParams, cfg.DialFunc = interpolate, s.officeTap.dial
	connector, err := mysql.NewConnector(cfg)
	s.check(err)
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	s.running.Go(func() {
		<-s.ctx.Done()
		_ = db.Close()
	})
	return db
}

func (s *stage) otherOptions(connections int) *redis.Options {
	return &redis.Options{
		Addr: s.redis.Addr, Protocol: 2, DisableIdentity: true, PoolSize: connections, MaxRetries: -1, DialerRetries: 1,
		ReadTimeout: time.Second, PoolTimeout: time.Second, Dialer: s.keys.dial,
	}
}

// otherClient opens an impatient client of Redis that is not the application's, and lasts as long as the run.
func (s *stage) otherClient(connections int) *redis.Client {
	c := redis.NewClient(s.otherOptions(connections))
	s.running.Go(func() {
		<-s.ctx.Done()
		_ = c.Close()
	})
	return c
}

// setRebuild sets the cost of the forum's hot post.
func (s *stage) setRebuild(cost time.Duration) error {
	return forum.SetRebuild(s.ctx, s.sql.forum, cost)
}

func (s *stage) hotKey() string { return s.app.key(s.profile.hot) }

func (s *stage) expireHotKey(at time.Time) { s.check(s.cache.PExpireAt(s.ctx, s.hotKey(), at).Err()) }

// restock is the operator's pre-warming, which ends an avalanche that would take minutes to heal.
func (s *stage) restock() {
	// After a restart, the first try may meet a dead connection.
	var err error
	s.await(5*time.Second, func() bool { err = s.app.restock(s.ctx); return err == nil })
	s.check(err)
	s.expireHotKey(time.Now().Add(time.Hour))
}
