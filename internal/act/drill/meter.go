package drill

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// reading is the servers' counters at one instant. The monitor's rates cannot stand in for it:
// its polls do not fall on the edges of a step.
type reading struct {
	at           time.Time
	reads, calls float64 // SELECTs, and the application's Redis commands
	dbWrites     float64 // statements that change rows
	own          float64 // the monitor's part of reads
	connected    float64
}

// window is what happened between two readings.
type window struct {
	seconds, reads, calls, dbWrites float64
}

func (w window) plus(v window) window {
	return window{w.seconds + v.seconds, w.reads + v.reads, w.calls + v.calls, w.dbWrites + v.dbWrites}
}

func between(from, to reading) (window, error) {
	w := window{to.at.Sub(from.at).Seconds(), to.reads - from.reads, to.calls - from.calls, to.dbWrites - from.dbWrites}
	if w.reads < 0 || w.calls < 0 {
		return window{}, triage.Refuse("drill.stop.reset")
	}
	w.reads -= to.own - from.own
	return w, nil
}

type database struct {
	target *conn.MySQL
	*conn.Pinned
}

// redisNode is a primary or a replica.
type redisNode struct {
	*redis.Client
	target *conn.Redis
	addr   string
}

// meter takes readings, on connections opened before the load could fill the server.
type meter struct {
	databases []database
	nodes     []redisNode
}

func openMeter(ctx context.Context, targets config.Targets) (*meter, error) {
	m := &meter{}
	for _, target := range targets.Redis {
		layout, err := target.Discover(ctx)
		if err != nil {
			m.close()
			return nil, err
		}
		for _, n := range layout.Nodes {
			if !n.Failed {
				m.nodes = append(m.nodes, redisNode{target.Client(n.Addr), target, n.Addr})
			}
		}
	}
	databases, err := connectAll(ctx, targets.MySQL)
	if err != nil {
		m.close()
		return nil, err
	}
	m.databases = databases
	return m, nil
}

func connectAll(ctx context.Context, targets []*conn.MySQL) (databases []database, err error) {
	for _, target := range targets {
		pinned, err := target.Connect(ctx, callTimeout/2)
		if err != nil {
			closeAll(databases)
			return nil, err
		}
		databases = append(databases, database{target, pinned})
	}
	return databases, nil
}

func closeAll(databases []database) {
	for _, db := range databases {
		_ = db.Close()
	}
}

func (m *meter) close() {
	closeAll(m.databases)
	for _, n := range m.nodes {
		_ = n.Close()
	}
}

// read outlives ctx, so that a step that is cut short can still be counted.
func (m *meter) read(ctx context.Context) (reading, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	parts := make([]reading, len(m.databases)+len(m.nodes))
	var all errgroup.Group
	for i, db := range m.databases {
		all.Go(func() error { return db.target.Explain(db.readBetweenPolls(ctx, &parts[i])) })
	}
	for i, n := range m.nodes {
		all.Go(func() error {
			info, err := n.Info(ctx, "commandstats").Bytes()
			parts[len(m.databases)+i].calls = applicationCalls(info)
			return n.target.Explain(n.addr, err)
		})
	}
	if err := all.Wait(); err != nil {
		return reading{}, err
	}
	total := reading{at: parts[0].at}
	for _, p := range parts {
		total.reads += p.reads
		total.calls += p.calls
		total.dbWrites += p.dbWrites
		total.own += p.own
		total.connected += p.connected
	}
	return total, nil
}

// readBetweenPolls reads again if the monitor's SELECTs were under way, since some of them could not be subtracted.
func (db database) readBetweenPolls(ctx context.Context, into *reading) error {
	const tries, gap = 6, 10 * time.Millisecond
	for try := 1; ; try++ {
		before, _ := db.target.OwnSelects()
		status, err := stats.ReadStatus(ctx, db, stats.Selects, stats.Writes, stats.Connected)
		if err != nil {
			return err
		}
		if !status[stats.Selects].OK {
			return errors.New("the server does not count its SELECTs; if it is a proxy, connect to the server behind it")
		}
		after, exact := db.target.OwnSelects()
		if exact && after == before || try == tries {
			*into = reading{
				at:        time.Now(),
				reads:     float64(status[stats.Selects].N),
				dbWrites:  float64(status[stats.Writes].N),
				own:       float64(after),
				connected: float64(status[stats.Connected].N),
			}
			return nil
		}
		if err := pause(ctx, gap); err != nil {
			return err
		}
	}
}

// notLookups are the commands that this tool, replication and housekeeping send. Hits and misses
// would not do as the measure: the survey's PTTL counts as one, and a filter's check may not.
var notLookups = map[string]bool{
	"info": true, "ping": true, "hello": true, "auth": true, "select": true, "client": true, "config": true,
	"cluster": true, "readonly": true, "replconf": true, "publish": true, "subscribe": true, "slowlog": true,
	"scan": true, "randomkey": true, "dbsize": true, "pttl": true, "type": true, "object": true, "memory": true,
	"hotkeys": true, "time": true, "eval": true, "pexpireat": true, "del": true, "unlink": true,
	"wait": true, "unsubscribe": true,
}

// applicationCalls sums INFO commandstats. What a script runs is counted under its own name.
func applicationCalls(info stats.Info) (total float64) {
	for name, calls := range info.Calls() {
		if command, _, _ := strings.Cut(name, "|"); !notLookups[command] {
			total += float64(calls)
		}
	}
	return total
}

// largestID runs the user's query of every id on the primary. It returns "" for an empty table.
func (m *meter) largestID(ctx context.Context, query string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	db := m.databases[0]
	if _, err := db.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
		return "", db.target.Explain(err)
	}
	var id sql.NullString
	err := db.QueryRowContext(ctx, "SELECT * FROM (\n"+query+"\n) AS ids ORDER BY 1 DESC LIMIT 1").Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return id.String, db.target.Explain(err)
}
