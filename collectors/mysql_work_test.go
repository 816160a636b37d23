package collectors

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// blocked runs the statements behind a lock on products, until the test ends.
func blocked(t *testing.T, db *bedtest.Database) (send func(n int, statement func(i int) string)) {
	ctx := context.WithoutCancel(t.Context())
	locker := must(db.DB.Conn(ctx))
	must(locker.ExecContext(ctx, "LOCK TABLES products WRITE"))
	var senders sync.WaitGroup
	t.Cleanup(func() {
		must(locker.ExecContext(ctx, "UNLOCK TABLES"))
		locker.Close()
		senders.Wait()
	})
	return func(n int, statement func(i int) string) {
		for i := range n {
			senders.Go(func() { _, _ = db.DB.Exec(statement(i)) })
		}
	}
}

func testEveryPile(t *testing.T, db *bedtest.Database, url string) {
	const otherRead = "SELECT name FROM products WHERE id > ?"
	r := watch(t, url)
	untilTimed := func(t *testing.T, running int) *triage.Processes {
		r.t = t
		return r.until("every statement, timed", func(s triage.Sample) bool {
			p := s.Detail.Processes
			if p == nil || len(p.Shapes) == 0 || p.Shapes[0].Began.IsZero() {
				return false
			}
			sum := p.Unread
			for _, shape := range p.Shapes {
				sum += shape.Locked
			}
			return sum == running
		}).Detail.Processes
	}
	t.Run("more than are listed", func(t *testing.T) {
		send := blocked(t, db)
		send(3*(triage.MaxPiles+1), func(i int) string { return strings.Replace(productQuery, "?", fmt.Sprint(i/3), 1) })
		send(4, func(i int) string { return strings.Replace(otherRead, "?", fmt.Sprint(i), 1) })
		p := untilTimed(t, 103)
		if len(p.Running) != triage.MaxPiles || len(p.Further) != 1 || p.Further[0].Count != 3 || p.Further[0].Began.IsZero() {
			t.Errorf("%d piles, and further %+v", len(p.Running), p.Further)
		}
		if len(p.Shapes) != 2 || p.Shapes[1].Shape != otherRead || p.Shapes[1].Count != 4 || p.Shapes[1].Began.IsZero() {
			t.Errorf("%+v", p.Shapes)
		}
	})
	t.Run("behind long statements", func(t *testing.T) {
		send := blocked(t, db)
		send(70, func(i int) string {
			return fmt.Sprintf("UPDATE products SET name = '%d%s' WHERE id = 0", i, strings.Repeat("x", 32<<10))
		})
		untilTimed(t, 70)
		send(5, func(int) string { return strings.Replace(productQuery, "?", "1", 1) })
		p := untilTimed(t, 75)
		if !slices.ContainsFunc(slices.Concat(p.Running, p.Further), func(p triage.Pile) bool { return p.Shape == productQuery && p.Count == 5 }) {
			t.Errorf("the reads are hidden; %d are unread", p.Unread)
		}
	})
}

func testSenders(t *testing.T, db *bedtest.Database, url string) {
	const job, page = "SELECT SLEEP(?) AS job", "SELECT SLEEP(?) AS page"
	ctx := context.WithoutCancel(t.Context())
	for _, shape := range []string{job, page, page, page, page} {
		c := must(db.DB.Conn(ctx))
		t.Cleanup(func() { c.Close() })
		hammer(t, func() { _, _ = c.ExecContext(ctx, strings.Replace(shape, "?", "0.05", 1)) })
	}
	r := watch(t, url)
	r.want.Executions = true
	seen := r.until("one connection for the job, and four for the page", func(s triage.Sample) bool {
		shapes := shapesOf(s.Detail.Activity)
		return shapes["job"].Senders() == triage.Of(1) && shapes["page"].Senders() == triage.Of(4)
	}).Detail.Activity
	if hosts := shapesOf(seen)["page"].Hosts; len(hosts) != 1 || hosts[0].Count != 4 || hosts[0].Name == "" {
		t.Errorf("%+v", hosts)
	}
}

// shapesOf goes by each shape's last word.
func shapesOf(a *triage.Activity) map[string]triage.ShapeActivity {
	shapes := map[string]triage.ShapeActivity{}
	if a != nil {
		for _, s := range a.Shapes {
			shapes[s.Shape[strings.LastIndexByte(s.Shape, ' ')+1:]] = s
		}
	}
	return shapes
}

func testEstimatedTime(t *testing.T, db *bedtest.Database, url string) {
	blocked(t, db)(4, func(i int) string { return strings.Replace(productQuery, "?", fmt.Sprint(i), 1) })
	watch(t, url).until("four seconds a second", func(s triage.Sample) bool {
		spent := s.DatabaseTime(s.Detail, 1)
		return spent != nil && spent.Estimated && spent.Rest == 0 && len(spent.Lines) == 1 &&
			spent.Lines[0].Shape == productQuery && near(spent.Lines[0].Time, 4, 0.01) && !spent.Lines[0].Calls.OK
	})
}

// More shapes than are listed, and a prepared statement that is closed at once, which few servers name.
func testTimeAddsUp(t *testing.T, db *bedtest.Database, url string) {
	const shapes, each = triage.MaxStatements + 12, 5 * time.Millisecond
	var took time.Duration
	send := func() {
		began := time.Now()
		for i := range shapes {
			db.Exec(t, fmt.Sprintf("SELECT SLEEP(%v) AS s%d", each.Seconds(), i))
		}
		once := must(db.DB.Prepare("SELECT SLEEP(?) AS once"))
		must(once.Exec(shapes * each.Seconds()))
		once.Close()
		took = time.Since(began)
	}
	// They are sent again if the poll that counted them came late.
	watch(t, url).until("every call, and all of the time", func(s triage.Sample) bool {
		st := s.Detail.Statements
		if st == nil {
			return false
		}
		spent := s.DatabaseTime(s.Detail, triage.MaxStatements)
		calls, seconds := st.Rest.Calls, spent.Rest
		for _, line := range spent.Lines {
			calls += line.Calls.V
			seconds += line.Time
		}
		calls, seconds = calls*st.Span.Seconds(), seconds*st.Span.Seconds()
		if near(calls, shapes+1, 1e-6) && spent.Rest > 0 && seconds > 0.99*2*shapes*each.Seconds() && seconds < 1.01*took.Seconds() {
			return true
		}
		send()
		return false
	})
}

func TestAReplicaThatIsNotWatchedIsAGap(t *testing.T) {
	t.Parallel()
	primary := bedtest.NewDatabase(t, bedtest.MariaDB(t, "--log-bin=binlog", "--server-id=1"))
	replica := bedtest.NewDatabase(t, bedtest.MariaDB(t, "--server-id=2"))
	host, port, err := net.SplitHostPort(primary.Server.Addr)
	if err != nil {
		t.Fatal(err)
	}
	replica.Exec(t, fmt.Sprintf("CHANGE MASTER TO MASTER_HOST='%s', MASTER_PORT=%s, MASTER_USER='%s', MASTER_PASSWORD='%s'",
		host, port, primary.Server.Root.Name, primary.Server.Root.Password), "START SLAVE IO_THREAD")
	url := primary.URLAs(primary.Watcher(t))
	alone := watch(t, url)
	gap, words := alone.untilGap(triage.EvidenceMySQL, "gap.binlog-readers")
	contains(t, words, "may be a replica", host, "add --mysql")
	if !gap.Partial {
		t.Error("the primary's own counters are said to be lost")
	}
	hasGap := func(s triage.Sample) bool {
		return slices.ContainsFunc(s.Missing, func(g triage.Gap) bool { return g.Why.ID == "gap.binlog-readers" })
	}
	both := watch(t, url, replica.URL()).until("the reader", func(s triage.Sample) bool { return len(s.Nodes[0].BinlogReaders) == 1 })
	if hasGap(both) {
		t.Errorf("a watched replica is a gap: %s", describe(both))
	}
}
