package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Scenario names a fault, as `cachetriage demo` takes it.
type Scenario string

// The scenarios. Each lasts until it is stopped or cured, and the breakdowns need visitors.
const (
	Penetration        Scenario = "penetration"         // random absent ids
	PenetrationFew     Scenario = "penetration-few"     // the ids of AbsentIDs, over and over
	Breakdown          Scenario = "breakdown"           // the hot key expires and its rebuilds starve one another
	BreakdownRecurring Scenario = "breakdown-recurring" // the hot key expires every few seconds
	MassExpiry         Scenario = "mass-expiry"         // four keys in five expire together, after Options.Notice
	Flush              Scenario = "flush"
	RedisDown          Scenario = "redis-down"   // needs Options.RedisProcess
	Textbook           Scenario = "textbook"     // Breakdown and PenetrationFew at once
	SlowQuery          Scenario = "slow-query"   // reports pile up in MySQL, and the cache is fine
	OrdinaryDay        Scenario = "ordinary-day" // no fault, but flaws that are worth fixing
)

// step is a part of a scenario. What goes on after it returns belongs to the workers.
type step func(*Shop, context.Context, *workers) error

type script struct {
	name       Scenario
	title      triage.Msg
	start, end []step
	// length is how long the player lets it run: time for a newcomer to read the screen and try a cure. The tour leaves out one with none.
	length time.Duration
}

// scripts are in the order that the player takes them.
var scripts = []script{
	{
		name: Penetration, title: triage.M("demo.penetration"), length: 45 * time.Second,
		start: []step{(*Shop).attackRandomIDs},
	},
	{
		name: Breakdown, title: triage.M("demo.breakdown"), length: 45 * time.Second,
		start: []step{(*Shop).starveHotKey}, end: []step{(*Shop).restoreHotKey},
	},
	{
		name: MassExpiry, title: triage.M("demo.mass-expiry"), length: 55 * time.Second,
		start: []step{(*Shop).alignExpiry}, end: []step{(*Shop).refill},
	},
	{
		name: RedisDown, title: triage.M("demo.redis-down"), length: 20 * time.Second,
		start: []step{(*Shop).killRedis}, end: []step{(*Shop).restartRedis, (*Shop).refill},
	},
	{
		name: PenetrationFew, title: triage.M("demo.penetration-few"), length: 45 * time.Second,
		start: []step{(*Shop).attackFewIDs},
	},
	{
		name: BreakdownRecurring, title: triage.M("demo.breakdown-recurring"), length: 45 * time.Second,
		start: []step{(*Shop).shortenHotKey}, end: []step{(*Shop).restoreHotKey},
	},
	{
		name: Flush, title: triage.M("demo.flush"), length: 45 * time.Second,
		start: []step{(*Shop).flush}, end: []step{(*Shop).refill},
	},
	{
		name: Textbook, title: triage.M("demo.textbook"), length: 70 * time.Second,
		start: []step{(*Shop).starveHotKey, (*Shop).attackFewIDs}, end: []step{(*Shop).restoreHotKey},
	},
	{
		name: SlowQuery, title: triage.M("demo.slow-query"), length: 25 * time.Second,
		start: []step{(*Shop).runReports}, end: []step{(*Shop).endReports},
	},
	{
		name: OrdinaryDay, title: triage.M("demo.ordinary-day"),
		start: []step{(*Shop).leaveOldMenus, (*Shop).showTrending, (*Shop).countSales}, end: []step{(*Shop).removeFlaws},
	},
}

// Title describes the scenario in a few words.
func (name Scenario) Title() triage.Msg {
	sc, _ := scriptOf(name)
	return sc.title
}

// Scenarios lists them all.
func Scenarios() []Scenario {
	names := make([]Scenario, len(scripts))
	for i, sc := range scripts {
		names[i] = sc.name
	}
	return names
}

// toured lists the faults that the tour plays.
func toured() (names []Scenario) {
	for _, sc := range scripts {
		if sc.length > 0 {
			names = append(names, sc.name)
		}
	}
	return names
}

func scriptOf(name Scenario) (script, error) {
	i := slices.IndexFunc(scripts, func(sc script) bool { return sc.name == name })
	if i < 0 {
		return script{}, fmt.Errorf("no scenario is called %q: choose from %v", name, Scenarios())
	}
	return scripts[i], nil
}

// Start begins a scenario, unless it is playing. Several may play at once. The context bounds only the start.
func (s *Shop) Start(ctx context.Context, name Scenario) error {
	sc, err := scriptOf(name)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.playing[name] != nil {
		return nil
	}
	s.playing[name] = newWorkers()
	return s.perform(ctx, name, sc.start)
}

// Stop ends a scenario, if it is playing, and repairs what it broke.
func (s *Shop) Stop(ctx context.Context, name Scenario) error {
	sc, err := scriptOf(name)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.playing[name] == nil {
		return nil
	}
	defer delete(s.playing, name)
	s.playing[name].stop()
	return s.perform(ctx, name, sc.end)
}

func (s *Shop) perform(ctx context.Context, name Scenario, steps []step) error {
	for _, do := range steps {
		if err := do(s, ctx, s.playing[name]); err != nil {
			return fmt.Errorf("scenario %s: %w", name, err)
		}
	}
	return nil
}

// AbsentIDs returns the ids that PenetrationFew asks for: 99999 and its neighbours, unless those exist.
func (s *Shop) AbsentIDs() []string {
	var ids []string
	for i := range fewIDs {
		ids = append(ids, strconv.Itoa(s.absentID(i)))
	}
	return ids
}

const fewIDs = 3

func (s *Shop) absentID(i int) int { return max(99_999, 4*s.opts.largestID()) - i }

func (s *Shop) attackRandomIDs(_ context.Context, c *workers) error {
	random := s.random(seqAttack)
	c.do(func(ctx context.Context) {
		s.attack(ctx, 0.6, func() int { return 100*s.opts.largestID() + random.IntN(900_000_000) })
	})
	return nil
}

func (s *Shop) attackFewIDs(_ context.Context, c *workers) error {
	random := s.random(seqAttack)
	c.do(func(ctx context.Context) {
		s.attack(ctx, 0.4, func() int { return s.absentID(random.IntN(fewIDs)) })
	})
	return nil
}

func (s *Shop) starveHotKey(ctx context.Context, c *workers) error {
	over, end := context.WithCancel(c.ctx)
	pile := &pileUp{size: min(maxPileUp, s.opts.Pool*4/5), over: over}
	s.hot.pile.Store(pile)
	c.do(func(ctx context.Context) {
		defer end()
		every(over, drainAfter/6, func() {
			// A pause of the whole machine stops arrivals too, so ask whether the key is really back.
			if pile.drained() && s.adminRedis.Exists(ctx, HotKey).Val() == 1 {
				end()
				s.wake(ctx, "products")
			}
		})
	})
	return s.setHotTTL(ctx, time.Millisecond)
}

func (s *Shop) shortenHotKey(ctx context.Context, _ *workers) error {
	s.hot.shortLived.Store(true)
	return s.setHotTTL(ctx, time.Millisecond)
}

func (s *Shop) setHotTTL(ctx context.Context, in time.Duration) error {
	if s.opts.Protect.Logical {
		return nil // It is refreshed before its TTL runs out.
	}
	return s.adminRedis.PExpire(ctx, HotKey, in).Err()
}

func (s *Shop) restoreHotKey(ctx context.Context, _ *workers) error {
	s.hot.shortLived.Store(false)
	s.hot.pile.Store(nil)
	s.wake(ctx, "products")
	return s.setHotTTL(ctx, s.opts.TTL)
}

// alignExpiry gives keys one deadline, as a batch job that loaded them with one TTL would have.
func (s *Shop) alignExpiry(ctx context.Context, _ *workers) error {
	deadline, random := time.Now().Add(s.opts.Notice), s.random(seqStock)
	_, err := s.adminRedis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for id := 1; id <= s.opts.Products; id++ {
			if id%5 == 0 || id == hotID {
				continue
			}
			at := deadline
			if s.opts.Protect.Jitter {
				at = at.Add(time.Duration(random.Int64N(int64(s.opts.TTL / 10))))
			}
			pipe.PExpireAt(ctx, key(id), at)
		}
		return nil
	})
	return err
}

func (s *Shop) flush(ctx context.Context, _ *workers) error {
	if cluster, ok := s.adminRedis.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error { return node.FlushDB(ctx).Err() })
	}
	return s.adminRedis.FlushDB(ctx).Err()
}

func (s *Shop) refill(ctx context.Context, _ *workers) error { return s.Restock(ctx) }

var errNoProcess = errors.New("the shop was given no Redis process to kill")

func (s *Shop) killRedis(context.Context, *workers) error {
	if s.opts.RedisProcess == nil {
		return errNoProcess
	}
	s.opts.RedisProcess.Kill()
	return nil
}

func (s *Shop) restartRedis(ctx context.Context, _ *workers) error {
	if s.opts.RedisProcess == nil {
		return errNoProcess
	}
	return s.opts.RedisProcess.Restart(ctx)
}

const (
	reports     = 30
	reportTime  = 8 * time.Second
	reportQuery = "SELECT COUNT(*), SUM(total), SLEEP(@cost) FROM orders"
)

// runReports uses connections outside the pool, so that the shop's pages do not suffer.
func (s *Shop) runReports(_ context.Context, c *workers) error {
	for i := range reports {
		// Unequal lengths keep them from ending together.
		cost := reportTime + time.Duration(i)*reportTime/reports
		c.do(func(ctx context.Context) {
			every(ctx, paceTick, func() { _ = slowly(ctx, s.adminDB, reportQuery, cost) })
		})
	}
	return nil
}

// slowly runs a statement that sleeps for @cost.
func slowly(ctx context.Context, db *sql.DB, statement string, cost time.Duration) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "SET @cost = ?", cost.Seconds()); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, statement)
	return err
}

func (s *Shop) endReports(ctx context.Context, _ *workers) error {
	s.wake(ctx, "orders")
	return nil
}
