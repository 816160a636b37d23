package demo

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// The hot product's page is costly to rebuild. Real work would heat the laptop that the demo runs on, so
// MySQL sleeps instead, and this file decides for how long, as contention would.
//
// The SLEEP is a column and not a condition: on MySQL a killed `WHERE … AND SLEEP(2) = 0` returns no rows
// and no error, which the shop would take for an absent product.
const hotQuery = "SELECT id, name, price, SLEEP(@cost) FROM products WHERE id = ?"

const (
	rebuildTime = 400 * time.Millisecond
	// shortTTL is the hot key's life in the recurring breakdown.
	shortTTL = 4 * time.Second
	// stampede is how many rebuilds at once begin to starve one another.
	stampede = 3
	// maxPileUp rebuilds get stuck, or fewer if the pool is small.
	maxPileUp = 40
	// stuckTime only has to outlast the scenario.
	stuckTime = time.Hour
	// drainAfter is how long the stuck rebuilds need to finish once no new ones arrive.
	drainAfter = 1500 * time.Millisecond
)

var errStarved = errors.New("the rebuild timed out")

// hotProduct is the state of the hot product's rebuilds.
type hotProduct struct {
	shortLived atomic.Bool
	pile       atomic.Pointer[pileUp] // nil unless rebuilds starve
}

func (h *hotProduct) costly() bool { return h.shortLived.Load() || h.pile.Load() != nil }

// pileUp starves a stampede: its first rebuilds get stuck, and while half of those remain, later ones time out.
// So it ends when the key is filled from outside or the stuck reads are killed, and a lone rebuild never starts it.
type pileUp struct {
	size int
	// over ends the stuck rebuilds.
	over context.Context // They outlive their requests, as a statement outlives its client.

	mu                       sync.Mutex
	running, stuck, admitted int
	lastArrival              time.Time
}

// enter reports whether a new rebuild gets stuck.
func (p *pileUp) enter() (stuck bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running++
	p.lastArrival = time.Now()
	stuck = p.running >= stampede && p.admitted < p.size
	if stuck {
		p.admitted++
		p.stuck++
	}
	return stuck
}

// leave reports whether the rebuild that ends was starved.
func (p *pileUp) leave(stuck bool) (starved bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	if stuck {
		p.stuck--
	}
	return stuck || 2*p.stuck > p.admitted
}

// drained reports whether there was a stampede and it has stopped.
func (p *pileUp) drained() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.admitted > 0 && time.Since(p.lastArrival) > drainAfter
}

func (s *Shop) rebuildHot(ctx context.Context) ([]byte, error) {
	cost := s.opts.Rebuild
	if s.hot.costly() {
		cost = max(cost, rebuildTime)
	}
	pile := s.hot.pile.Load()
	if pile == nil {
		return s.readSlowly(ctx, cost)
	}
	stuck := pile.enter()
	if stuck {
		ctx, cost = pile.over, stuckTime
	}
	value, err := s.readSlowly(ctx, cost)
	if pile.leave(stuck) {
		return nil, errStarved
	}
	return value, err
}

func (s *Shop) readSlowly(ctx context.Context, cost time.Duration) ([]byte, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	// A variable keeps the statement's text the same whatever it costs.
	if _, err := conn.ExecContext(ctx, "SET @cost = ?", cost.Seconds()); err != nil {
		return nil, err
	}
	var p product
	var interrupted bool
	if err := conn.QueryRowContext(ctx, hotQuery, hotID).Scan(&p.ID, &p.Name, &p.Price, &interrupted); err != nil {
		return nil, err
	}
	if interrupted {
		return nil, errStarved
	}
	return json.Marshal(p)
}

// wake ends the shop's sleeping statements on a table, or on all if it is "". Closing their connections would not.
func (s *Shop) wake(ctx context.Context, table string) {
	rows, err := s.adminDB.QueryContext(ctx,
		"SELECT ID FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND ID <> CONNECTION_ID() AND INFO LIKE ?",
		"%SLEEP(@cost) FROM "+table+"%")
	if err != nil {
		return // MySQL is gone, and they with it.
	}
	defer rows.Close()
	for rows.Next() {
		var id int64
		if rows.Scan(&id) == nil {
			_, _ = s.adminDB.ExecContext(ctx, "KILL QUERY ?", id) // It may have ended since.
		}
	}
	_ = rows.Err()
}
