package play

import (
	"context"
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// smallestPile is the fewest waiting statements that count as a pile-up.
const smallestPile = 8

// pileUp lets the threads that meet a condition pile up for the length of the disturbance, and then releases them.
// If statements arrive so slowly that the pile takes a while to build, that time is added to the time allowed.
func (s *stage) pileUp(f score.Fault, waiters string, release func()) {
	waiting := func() int {
		ids, err := s.sql.threads(s.ctx, waiters)
		s.check(err)
		return len(ids)
	}
	// Each look is a read that the tool sees, so there are few.
	f.Onset = time.Now()
	s.await(s.profile.length, func() bool { s.sleep(200 * time.Millisecond); return waiting() >= smallestPile })
	if building := time.Since(f.Onset); building > 600*time.Millisecond {
		f.Allowed = score.Sudden + score.Seconds(building.Seconds())
	}
	s.sleep(s.profile.length)
	pile := waiting()
	if pile < smallestPile {
		s.void("only %d statements piled up", pile)
	}
	f.Kind, f.Remedy, f.Measured = triage.Database, time.Now(), fmt.Sprintf("%d statements waiting", pile)
	release()
	if !s.await(10*time.Second, func() bool { s.sleep(200 * time.Millisecond); return waiting() < smallestPile/2 }) {
		s.void("the pile-up did not end")
	}
	f.Recovery = time.Now()
	s.due(f)
}

// crowd sends the statement from so many of the back office's connections, each again as soon as it is done.
func (s *stage) crowd(size int, statement string) (stop func()) {
	db := s.officePool(size)
	going, stop := context.WithCancel(s.ctx)
	for range size {
		delay := seconds(between(s.random, 0, 0.4))
		s.running.Go(func() {
			for s.sleep(delay); going.Err() == nil; s.sleep(tick) {
				_, _ = db.ExecContext(s.ctx, statement, 1)
			}
		})
	}
	return stop
}

// lock runs statements that take a lock, which lasts until release runs its own.
func (s *stage) lock(statements, release string) func() {
	c, err := s.sql.Admin.Conn(s.ctx)
	if s.check(err); err != nil {
		return func() {}
	}
	_, err = c.ExecContext(s.ctx, statements)
	s.check(err)
	return func() {
		_, err := c.ExecContext(s.ctx, release)
		s.check(err)
		_ = c.Close()
	}
}

func slowReports(s *stage) {
	const reports = "USER = 'office' AND INFO LIKE '%sales_report%'"
	stop := s.crowd(20+s.random.IntN(31), "SELECT sold, trend FROM sales_report WHERE item = ?")
	s.pileUp(score.Fault{Table: "sales_report", Guilty: score.Guilty{Tables: []string{"stock"}}}, reports, func() {
		stop()
		s.check(s.sql.kill(s.ctx, "QUERY", reports))
	})
}

func rowLock(s *stage) {
	unlock := s.lock("BEGIN; UPDATE office.stock SET sold = 0 WHERE item = 1", "COMMIT")
	stop := s.crowd(20+s.random.IntN(31), "UPDATE stock SET sold = sold + 1 WHERE item = ?")
	s.pileUp(score.Fault{Table: "stock", Variant: triage.Locked}, "USER = 'office' AND INFO LIKE 'UPDATE stock%'", func() {
		stop()
		unlock()
	})
}

func tableLock(s *stage) {
	unlock := s.lock("LOCK TABLES "+s.app.storage()+" WRITE", "UNLOCK TABLES")
	f := score.Fault{Table: s.app.table(), Variant: triage.Locked, Guilty: score.Guilty{Tables: []string{s.storage()}}}
	s.pileUp(f, "USER = 'app' AND STATE LIKE 'Waiting for table%'", unlock)
}

// strain takes the reads up tenfold, with 13 running at a time, and holds them there. Either of two kinds describes that.
func strain(s *stage) {
	const running = 13
	usual := usualLevel(s.meter.levels(), s.onset)
	rate := min(max(10*(usual.reads+usual.otherReads), 100), 300)
	s.exec(fmt.Sprintf("CREATE OR REPLACE ALGORITHM = MERGE VIEW office.shipments AS SELECT id, SLEEP(%f) AS status FROM office.orders", running/rate))
	db := s.textPool(3 * running)
	f := score.Fault{Kind: triage.Database, OrKind: triage.Load, Table: "shipments", Unlinked: true, Onset: time.Now()}
	f.Guilty.Tables = []string{"orders"}
	s.during(rate, func(r *source) request {
		id := 1 + r.IntN(orders)
		return func(ctx context.Context) { _, _ = db.ExecContext(ctx, "SELECT status FROM shipments WHERE id = ?", id) }
	})
	f.Remedy = time.Now()
	f.Recovery = f.Remedy
	held := usualLevel(s.meter.levels(), f.Remedy) // Most of the run is the strain.
	f.Measured = fmt.Sprintf("reads %.0f to %.0f/s, %.0f running", usual.reads+usual.otherReads, held.reads+held.otherReads, held.running)
	if held.running < smallestPile {
		s.void("too mild: %s", f.Measured)
	}
	s.due(f)
}

// lightLoad keeps a long run cheap.
func lightLoad(p *profile, _ *source) { p.rate, p.background.outside = 100, 0 }
