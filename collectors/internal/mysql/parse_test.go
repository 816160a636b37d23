package mysql

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func cells(values ...string) []sql.RawBytes {
	row := make([]sql.RawBytes, len(session{}.cells))
	for i, v := range values[:min(len(values), len(row))] {
		row[i] = sql.RawBytes(v)
	}
	return row
}

func TestOddStatusValues(t *testing.T) {
	var before, after reading
	for name, values := range map[string][2]string{
		"COM_SELECT": {"18446744073709551000", "18446744073709551600"}, "Com_insert": {"1", "3"}, "com_update": {"1", "5"},
		"Slow_queries": {"18446744073709551615", "2"}, "Empty_queries": {"ON", ""}, "Handler_read_key": {"0.000000", "-1"},
		"Threads_running": {"1", "4"}, "Innodb_row_lock_current_waits": {"0", "18446744073709551613"},
		"Innodb_buffer_pool_dump_status": {"Dumping of buffer pool not started", "x"},
	} {
		before.numbers.Add(cells(name, values[0]))
		after.numbers.Add(cells(name, values[1]))
	}
	after.at = before.at.Add(2 * time.Second)
	m := after.gauges(stats.Counter{}, 1)
	after.rates(&before, false, &m)
	for metric, want := range map[triage.Metric]triage.Value{
		triage.DBReads: triage.Of(300), triage.DBWrites: triage.Of(3), triage.Running: triage.Of(2),
		triage.DBSlow: {}, triage.DBEmpty: {}, triage.DBKeyLookups: {}, triage.DBLockWaits: {}, triage.Connected: {}, triage.DBRowsSent: {},
	} {
		if m[metric] != want {
			t.Errorf("%s = %v, want %v", metric.Name(), m[metric], want)
		}
	}
}

func TestProductNames(t *testing.T) {
	for version, want := range map[string]string{
		"5.5.5-10.11.6-MariaDB-log": "MariaDB 10.11.6", "11.8.6-MariaDB-5ubuntu0.1 from Ubuntu-log": "MariaDB 11.8.6",
		"8.0.34-26": "MySQL 8.0.34", "9.2.0": "MySQL 9.2.0", "": "MySQL",
	} {
		s := session{Pinned: &conn.Pinned{Version: version, MariaDB: strings.Contains(version, "MariaDB")}}
		if got := s.product(); got != want {
			t.Errorf("%q is %q, want %q", version, got, want)
		}
	}
}

func newTestCounting() *digestRead {
	return &digestRead{statementCounts: &statementCounts{digests: map[uint64]totals{}}, ran: map[string]*ranShape{}, open: map[uint64]totals{}, began: time.Now()}
}

func TestDigestRows(t *testing.T) {
	c := newTestCounting()
	c.prepared.totals = map[uint64]totals{}
	const text = "SELECT `id` , NAME FROM `products` WHERE `id` = ?"
	c.baseline = true
	c.parseDigest(cells("100", "100", "41000000000000000000", "shop", "d1"))
	c.parseDigest(cells("100", "100", "5", "shop", "truncated"))
	c.baseline = false
	c.parseDigest(cells("110", "105", "41000002000000000000", "shop", "d1", text))
	c.parseDigest(cells("3", "3", "1", "shop", "truncated", "SELECT ?"))
	c.parseDigest(cells("999", "999", "1", "", "", ""))
	// MySQL 9 lists a prepared statement three times over, and again among the open ones.
	c.parseDigest(cells("10", "0", "0", "shop", "d2", "PREPARE "+text))
	c.parseDigest(cells("10", "5", "0", "shop", "d3", "EXECUTE "+text, productQuery))
	c.parseDigest(cells("10", "0", "0", "shop", "d4", "DEALLOCATE "+text))
	c.parseInstance(cells("10", "5", "0", "7", "1", productQuery))
	if r := c.ran[productQuery]; len(c.ran) != 1 || r == nil || r.Calls != 20 || r.Rows != 10 || r.seconds != 2 || !r.Prepared || c.fullAt.IsZero() {
		t.Errorf("counted %v: %+v", c.ran, r)
	}
}

func TestMillionsOfStatementsStayBounded(t *testing.T) {
	c := newTestCounting()
	for i := range 2 * maxCounted {
		c.parseDigest(cells("1", "1", "1", "shop", fmt.Sprint(i), fmt.Sprintf("SELECT `c%d` FROM `t`", i)))
	}
	if len(c.statementCounts.digests) > maxCounted || len(c.ran) > maxShapes || c.shapeBytes > maxShapeBytes+sqltext.MaxText {
		t.Errorf("%d digests, %d shapes, %d bytes", len(c.statementCounts.digests), len(c.ran), c.shapeBytes)
	}
}

func FuzzSQLRows(f *testing.F) {
	f.Add("7|app|[::1]:4000|shop|Query|3|Waiting for table metadata lock|SELECT * FROM t WHERE id = '\x1b[2J商品'")
	f.Add("5|4|41000000000000000000|shop|d|EXECUTE SELECT `a` FROM `t|SELECT a")
	f.Fuzz(func(t *testing.T, line string) {
		row := cells(strings.Split(line, "|")...)
		new(reading).numbers.Add(row)
		c := newTestCounting()
		c.parseDigest(row)
		c.parseInstance(row)
		l := (newSession(t.Context(), &conn.Pinned{ID: 1})).newLook()
		l.parse(row)
		l.parse(row)
		seen, _ := l.processes()
		for _, p := range seen.Running {
			if p.Count != 2 || p.Oldest < 0 || len(p.Example) > sqltext.MaxText {
				t.Errorf("%+v", p)
			}
		}
	})
}

// Percona Server adds three columns. The order is changed too, so that only the names can tell them apart.
func TestProcessListIsReadByColumnName(t *testing.T) {
	t.Parallel()
	db := bedtest.SharedMariaDB(t)
	s := newSession(t.Context(), must(must(conn.ParseMySQL(db.URL())).Batching().Connect(t.Context(), time.Minute)))
	defer s.close()
	l, after := s.newLook(), s.limitQuery()
	l.text = `SELECT 4000 AS Time_ms, 999999 AS Id, 'app' AS User, 'web1:40112' AS Host, 'shop' AS db, 'Query' AS Command, 4 AS Time,
		'executing' AS State, 0 AS Rows_sent, 0 AS Rows_examined, 'SELECT * FROM products WHERE id = 7' AS Info`
	if err := s.run(&l.query, after); err != nil || !after.ran {
		t.Fatalf("%v; the next result was read: %t", err, after.ran)
	}
	seen, _ := l.processes()
	if p := seen.Running[0]; p.Shape != "SELECT * FROM products WHERE id = ?" || p.Oldest != 4*time.Second || p.Hosts[0].Name != "web1" || p.User != "app" {
		t.Errorf("%+v", p)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// NAME is a keyword, which a digest spells in capitals.
const productQuery = "SELECT id, name FROM products WHERE id = ?"

func TestMain(m *testing.M) { bedtest.Main(m) }
