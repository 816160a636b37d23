package play

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/tools/lab"
)

// jobLength is how long most jobs take, whatever their size.
const jobLength = 4 * time.Second

type cachedRow struct{ key, value string }

// cron reads cached rows and writes their keys, one after another. It keeps their TTLs, so that it makes no wave and heals no fault.
func cron(n *neighbour) job {
	s := n.stage
	rows, table := s.plainRows(), s.database()+"."+s.app.table()
	if len(rows) > 0 {
		n.truth.Tables = []string{s.app.table(), s.storage()}
	} else {
		rows, table = n.ownRows(), n.table
	}
	return func(size int) {
		n.pace(size, jobLength, func(ctx context.Context, i int) {
			n.query(ctx, "SELECT * FROM "+table+" WHERE id = ?", 1+i%len(rows))
			row := rows[i%len(rows)]
			n.cache.SetXX(ctx, row.key, row.value, redis.KeepTTL)
		})
	}
}

// plainRows returns the application's cached rows, if another program could write them.
func (s *stage) plainRows() (rows []cachedRow) {
	if site := s.profile.site; site != nil && (site.DatesValues || site == lab.Wiki) {
		return nil
	}
	var keys []string
	for id := 1; id <= min(s.profile.ids, 1200); id++ {
		keys = append(keys, s.app.key(id))
	}
	for i, value := range s.cache.MGet(s.ctx, keys...).Val() {
		if text, ok := value.(string); ok {
			rows = append(rows, cachedRow{keys[i], text})
		}
	}
	return rows
}

func (n *neighbour) ownRows() []cachedRow {
	n.createView("id, total")
	n.key("1")
	s, rows := n.stage, make([]cachedRow, 400)
	s.pipeline(len(rows), func(pipe redis.Pipeliner, i int) {
		rows[i] = cachedRow{n.prefix + strconv.Itoa(i+1), "{}"}
		pipe.Set(s.ctx, rows[i].key, rows[i].value, seconds(between(n.random, 2, 24)*3600))
	})
	return rows
}

// importer looks for each row, finds none, and creates it.
func importer(n *neighbour) job {
	n.createTable()
	id := 0
	return func(size int) {
		n.pace(size/2, jobLength, func(ctx context.Context, _ int) {
			id++
			n.query(ctx, "SELECT id, owner FROM "+n.table+" WHERE id = ?", id)
			n.query(ctx, "INSERT INTO "+n.table+" VALUES (?, 1)", id)
		})
	}
}

// backup reads whole tables, each for about a second, as mysqldump does.
func backup(n *neighbour) job {
	n.createView("id, customer, total, IF(id % 1000 = 0, SLEEP(0.1), 0) AS note")
	return func(size int) {
		n.pace(size, 0, func(ctx context.Context, _ int) {
			n.query(ctx, "SHOW CREATE TABLE orders")
			n.query(ctx, "SELECT /*!40001 SQL_NO_CACHE */ * FROM "+n.table)
		})
	}
}

// report runs statements of 3 s, one at a time.
func report(n *neighbour) job {
	n.createView("id, total, SLEEP(3) AS trend")
	return func(size int) {
		n.pace(size, 0, func(ctx context.Context, i int) {
			n.query(ctx, "SELECT total, trend FROM "+n.table+" WHERE id = ?", 1+i)
		})
	}
}

// otherMonitor asks both servers how they are. Its job is a round of checks, each of which finds no row when all is well.
func otherMonitor(n *neighbour) job {
	n.createTable()
	s := n.stage
	s.running.Go(func() {
		every(s.ctx, 5*time.Second, func() {
			n.cache.Info(s.ctx)
			n.query(s.ctx, "SHOW GLOBAL STATUS")
			n.query(s.ctx, "SELECT ID FROM information_schema.PROCESSLIST WHERE TIME > 600")
		})
	})
	return func(size int) {
		n.pace(size, jobLength, func(ctx context.Context, i int) { n.query(ctx, "SELECT id FROM "+n.table+" WHERE owner = ?", i) })
	}
}

// rollingDeploy replaces the instances of a service in turn. Each connects anew, and loads its settings under the new release's name.
func rollingDeploy(n *neighbour) job {
	const connections, settings = 5, 20
	n.createView("id, total")
	s, release := n.stage, 1+n.random.IntN(90)
	n.key(fmt.Sprintf("r%d:1", release+1))
	return func(instances int) {
		release++
		n.pace(instances, jobLength, func(ctx context.Context, _ int) {
			cache := redis.NewClient(s.otherOptions(1))
			defer cache.Close()
			for range connections {
				n.db.SetMaxIdleConns(0)
				n.query(ctx, "SELECT @@version, @@sql_mode")
			}
			n.db.SetMaxIdleConns(1)
			for id := 1; id <= settings; id++ {
				key := fmt.Sprintf("%sr%d:%d", n.prefix, release, id)
				if cache.Get(ctx, key).Err() != nil {
					n.query(ctx, "SELECT total FROM "+n.table+" WHERE id = ?", id)
					cache.Set(ctx, key, "{}", 24*time.Hour)
				}
			}
		})
	}
}
