package collectors

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// NAME is a keyword, which a digest spells in capitals.
const productQuery = "SELECT id, name FROM products WHERE id = ?"

func stock(t *testing.T, server *testbed.MySQL) *bedtest.Database {
	db := bedtest.NewDatabase(t, server)
	db.Exec(t, "CREATE TABLE products (id INT PRIMARY KEY, name TEXT)", "INSERT INTO products VALUES (1, 'a'), (2, 'b')")
	return db
}

func readProduct(db *bedtest.Database, id int) {
	var name string
	_ = db.DB.QueryRow(strings.Replace(productQuery, "?", fmt.Sprint(id), 1)).Scan(&id, &name) // some are absent
}

func statementOf(s triage.Sample, shape string) (triage.Statement, bool) {
	if s.Detail.Statements != nil {
		for _, st := range s.Detail.Statements.List {
			if st.Shape == shape {
				return st, true
			}
		}
	}
	return triage.Statement{}, false
}

// The counters are the whole server's, so each server is this test's alone and its cases run in turn.
func TestSQLServers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *testbed.MySQL{
		"MySQL":   func(t *testing.T) *testbed.MySQL { return bedtest.MySQL(t) },
		"MariaDB": func(t *testing.T) *testbed.MySQL { return bedtest.MariaDB(t) },
		"MariaDB with digests": func(t *testing.T) *testbed.MySQL {
			return bedtest.MariaDB(t, "--performance-schema=ON", "--performance-schema-consumer-events-statements-current=ON", "--performance-schema-digests-size=200")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := stock(t, start(t))
			url := db.URLAs(db.Watcher(t))
			run := func(name string, test func(*testing.T, *bedtest.Database, string)) {
				t.Run(name, func(t *testing.T) { test(t, db, url) })
			}
			run("our own statements do not show", testIdleSQL)
			run("a pile-up", testPileUp)
			run("piles behind the limits", testEveryPile)
			run("who sends a statement", testSenders)
			run("single statements", testExecutions)
			run("without grants", testWithoutGrants)
			switch name {
			case "MariaDB":
				run("without performance_schema", testWithoutSchema)
				run("time without digests", testEstimatedTime)
				run("a silent connection", testSilentSQL)
				run("through a slow tunnel", testTunnel)
				run("full", testFull)
				run("frozen, killed and restarted", testRestart)
			case "MySQL":
				run("a process list that cuts statements", testCutProcesses)
				run("time that adds up", testTimeAddsUp)
				run("digests", testDigests)
				run("a long statement", testLongStatement)
				run("full", testFull)
			default:
				run("time that adds up", testTimeAddsUp)
				run("digests", testDigests)
				run("a long statement", testLongStatement)
				run("a full digest table", testDigestOverflow)
			}
		})
	}
}

func testIdleSQL(t *testing.T, db *bedtest.Database, url string) {
	r := watch(t, url)
	r.want.Executions = true
	measured := 0
	r.until("a dozen idle intervals", func(s triage.Sample) bool {
		totals := s.Totals()
		for _, m := range []triage.Metric{triage.DBReads, triage.DBWrites, triage.DBEmpty, triage.DBRowsSent, triage.DBKeyLookups, triage.DBRowsRead, triage.Running} {
			// MySQL looks a table up in its dictionary when it is first used.
			if totals[m].V != 0 && (m != triage.DBKeyLookups || measured > 1) {
				t.Errorf("%s = %v on an idle server", m.Name(), totals[m].V)
			}
		}
		if d := s.Detail; d.Statements != nil && len(d.Statements.List) > 0 || d.Processes != nil && len(d.Processes.Running) > 0 || len(d.Executions) > 0 {
			t.Errorf("an idle server shows %s", describe(s))
		}
		if totals[triage.DBReads].OK {
			measured++
		}
		return measured == 12
	})
	totals := r.across(triage.DBReads, func() {
		for id := range 8 {
			readProduct(db, id)
		}
	})
	reads, empty := totals[triage.DBReads].V, totals[triage.DBEmpty]
	if !empty.OK {
		empty = triage.Of(reads - totals[triage.DBRowsSent].V)
	}
	if reads == 0 || !near(empty.V/reads, 0.75, 1e-9) || totals[triage.MaxConnected].V != 151 {
		t.Errorf("%v of %v reads empty, at most %v connections", empty, reads, totals[triage.MaxConnected])
	}
	contains(t, r.last.Nodes[0].Product, string(db.Server.Flavor)+" "+db.Server.Version)
}

func testPileUp(t *testing.T, db *bedtest.Database, url string) {
	r := watch(t, url)
	r.untilMeasured(triage.DBReads)
	locker := must(db.DB.Conn(t.Context()))
	defer locker.Close()
	must(locker.ExecContext(t.Context(), "LOCK TABLES products WRITE"))
	var readers sync.WaitGroup
	began := time.Now()
	for i := range 6 {
		readers.Go(func() {
			comment := fmt.Sprintf("/* trace %d */ ", i)
			_, _ = db.DB.Exec(comment + strings.Replace(productQuery, "?", fmt.Sprint(1+i/5), 1) + " /* " + strings.Repeat("x", 1<<20) + " */")
		})
	}
	s := r.until("a timed pile", func(s triage.Sample) bool {
		p := s.Detail.Processes
		return p != nil && len(p.Running) == 2 && p.Running[0].Locked == 5 && !p.Running[0].Began.IsZero() && p.Running[0].Oldest >= 2*time.Second
	})
	p := s.Detail.Processes.Running[0]
	if p.Shape != productQuery || !slices.Equal(p.Values, []string{"1"}) || p.Count != 5 || p.ShapeCount != 6 || p.Schema != db.Name ||
		len(p.Example) > sqltext.MaxText || p.Hosts[0].Count != 5 || p.Began.Before(began.Add(-time.Second)) || p.Began.After(s.At) {
		t.Errorf("%.600v", fmt.Sprintf("%+v", p))
	}
	if running := s.Totals()[triage.Running]; running.V != 6 {
		t.Errorf("%v running", running)
	}
	must(locker.ExecContext(t.Context(), "UNLOCK TABLES"))
	bedtest.Await(t, "the reads to end", readers.Wait)
	slow := r.until("the slow statement", func(s triage.Sample) bool { return len(s.Detail.SlowSQL) > 0 }).Detail.SlowSQL
	if len(slow) != 1 || slow[0].Took < time.Second || !strings.Contains(slow[0].SQL, "products") {
		t.Errorf("%.600v", fmt.Sprint(slow))
	}
}

func testExecutions(t *testing.T, db *bedtest.Database, url string) {
	hammer(t, func() {
		for range 20 {
			readProduct(db, 404)
		}
	})
	r := watch(t, url)
	r.want.Executions = true
	e := r.until("a quick SELECT", func(s triage.Sample) bool { return len(s.Detail.Executions) > 0 }).Detail.Executions[0]
	if e.Shape != productQuery || !slices.Equal(e.Values, []string{"404"}) || e.Rows.V != 0 {
		t.Errorf("%+v", e)
	}
}

func testDigests(t *testing.T, db *bedtest.Database, url string) {
	r := watch(t, url)
	untilCounted := func(what string, act func()) (st triage.Statement) {
		r.until(what, func(s triage.Sample) (ok bool) {
			act()
			st, ok = statementOf(s, productQuery)
			return ok && st.Prepared == (what == "prepared")
		})
		return st
	}
	st := untilCounted("plain", func() {
		readProduct(db, 1)
		readProduct(db, 404)
	})
	if st.Empty() != triage.Of(0.5) || st.Schema != db.Name || st.Latency <= 0 {
		t.Errorf("%+v", st)
	}

	// The pool fills in values itself, so this is prepared explicitly.
	prepared := must(db.DB.Prepare(productQuery))
	st = untilCounted("prepared", func() { _, _ = prepared.Exec(404) })
	if st.Calls <= 0 || st.Empty().V < 0.5 {
		t.Errorf("%+v", st)
	}
	prepared.Close()
	hammer(t, func() {
		once := must(db.DB.Prepare(productQuery))
		_, _ = once.Exec(404)
		once.Close()
	})
	if db.Server.Version < "9" || db.Server.Flavor == testbed.FlavorMariaDB {
		if gap, _ := r.untilGap(triage.EvidenceStatements, "gap.prepared-short"); !gap.Partial {
			t.Error("prepared statements hide every digest")
		}
	}
}

// An ORM lists every column with its table, which fills the digest before FROM.
func testLongStatement(t *testing.T, db *bedtest.Database, url string) {
	var columns []string
	for i := range 80 {
		columns = append(columns, fmt.Sprintf("`products`.`name` AS `products_name_%d`", i))
	}
	id := 1000
	hammer(t, func() {
		id++
		_, _ = db.DB.Exec(fmt.Sprintf("SELECT %s FROM `products` WHERE id = 1 AND name = 'n%d'", strings.Join(columns, ", "), id))
	})
	r := watch(t, url)
	for _, column := range []string{"", "name"} {
		r.until("its table, and then the column that varies", func(s triage.Sample) bool {
			return s.Detail.Statements != nil && slices.ContainsFunc(s.Detail.Statements.List, func(st triage.Statement) bool {
				return sqltext.Parse(st.Shape).Table == "products" && strings.Contains(st.Shape, "products_name_0") && strings.HasPrefix(st.Column, column)
			})
		})
		r.want.Executions = true
	}
}

func testDigestOverflow(t *testing.T, db *bedtest.Database, url string) {
	r := watch(t, url)
	next := 0
	r.until("the table to fill", func(s triage.Sample) bool {
		for range 50 {
			next++
			db.Exec(t, fmt.Sprintf("SELECT 1 AS c%d", next))
		}
		if st := s.Detail.Statements; st != nil && (len(st.List) > 48 || slices.ContainsFunc(st.List, func(s triage.Statement) bool { return s.Shape == "" })) {
			t.Errorf("%+v", st)
		}
		return slices.ContainsFunc(s.Missing, func(g triage.Gap) bool { return g.Why.ID == "gap.digests-full" && g.Partial })
	})
}

func testWithoutSchema(t *testing.T, _ *bedtest.Database, url string) {
	r := watch(t, url)
	gap, words := r.untilGap(triage.EvidenceStatements, "gap.schema-off")
	contains(t, words, "performance_schema = ON")
	if s := r.untilMeasured(triage.DBReads); gap.Partial || s.Detail.Statements != nil || s.Totals()[triage.DBRowsSent].OK {
		t.Errorf("empty tables were taken for no queries: %s", describe(s))
	}
}

func testWithoutGrants(t *testing.T, db *bedtest.Database, _ string) {
	url := db.URLAs(db.User(t))
	r := watch(t, url)
	r.untilGap(triage.EvidenceProcesslist, "gap.own-threads")
	s := r.untilMeasured(triage.DBReads)
	if s.Detail.Processes != nil || !s.Lacks(triage.EvidenceStatements) || s.Totals()[triage.Running].V != 0 {
		t.Errorf("%v running, %s", s.Totals()[triage.Running], describe(s))
	}
	for _, gap := range s.Missing {
		if gap.Remedy.ID == "remedy.run" {
			must(db.Server.Admin.Exec(gap.Remedy.Args[0].S))
		}
	}
	watch(t, url).until("everything, with the grants that were named", func(s triage.Sample) bool {
		return s.Detail.Processes != nil && !slices.ContainsFunc(s.Missing, func(g triage.Gap) bool { return g.Remedy.ID == "remedy.run" })
	})

	wrong := watch(t, db.URLAs(testbed.User{Name: "nobody", Password: "hunter2"}))
	wrong.untilStatus(triage.Denied)
	if conn.Classify(wrong.Refusal()) != conn.Denied {
		t.Errorf("refusal: %v", wrong.Refusal())
	}
}

func testFull(t *testing.T, db *bedtest.Database, url string) {
	r := watch(t, url)
	r.untilMeasured(triage.DBReads)
	admin := must(db.Server.Admin.Conn(t.Context()))
	defer admin.Close()
	must(admin.ExecContext(t.Context(), "SET GLOBAL max_connections = 10"))
	defer func() { must(admin.ExecContext(context.Background(), "SET GLOBAL max_connections = 151")) }()
	pool := must(db.Server.Open(db.Watcher(t), ""))
	defer pool.Close()
	crowd := func() {
		for c, err := pool.Conn(t.Context()); err == nil; c, err = pool.Conn(t.Context()) {
			t.Cleanup(func() { c.Close() })
		}
	}
	r.until("refusals, on the kept connection", func(s triage.Sample) bool {
		crowd()
		totals := s.Totals()
		return totals[triage.DBRefused].V > 0 && totals[triage.MaxConnected].V == 10 && totals[triage.Connected].V >= 10
	})
	late := watch(t, url)
	contains(t, english(late.untilStatus(triage.Full).Problem), "reserved slot", "admin port")
	must(admin.ExecContext(t.Context(), "SET GLOBAL max_connections = 151"))
	late.untilStatus(triage.Up)
	if late.Refusal() != nil {
		t.Error(late.Refusal())
	}
}

func testSilentSQL(t *testing.T, db *bedtest.Database, url string) {
	link := bedtest.Proxy(t, db.Server.Addr)
	outer := bedtest.Proxy(t, link.Addr)
	r := watch(t, strings.Replace(url, db.Server.Addr, outer.Addr, 1))
	r.untilMeasured(triage.DBReads)
	// The connection that is open goes dead, and new ones work.
	link.Silence()
	outer.Retarget(db.Server.Addr)
	r.untilStatus(triage.Silent)
	if up := r.untilStatus(triage.Up); up.Restarted || up.Metrics[triage.DBReads].OK {
		t.Errorf("back as %+v", up)
	}
}

func testTunnel(t *testing.T, db *bedtest.Database, url string) {
	cache := bedtest.Redis(t)
	fill(t, bedtest.Client(t, cache), "product:", 2000, lasts(time.Hour))
	toRedis, toSQL := bedtest.Proxy(t, cache.Addr), bedtest.Proxy(t, db.Server.Addr)
	toRedis.Delay(200 * time.Millisecond)
	toSQL.Delay(200 * time.Millisecond)
	r := watchEvery(t, time.Second, toRedis.Addr, strings.Replace(url, db.Server.Addr, toSQL.Addr, 1))
	surveyed := false
	r.until("counters and evidence in one sample", func(s triage.Sample) bool {
		time.Sleep(time.Until(s.At.Add(time.Second)))
		totals := s.Totals()
		surveyed = surveyed || s.Detail.Survey != nil
		return totals[triage.Hits].OK && totals[triage.DBReads].OK && s.Detail.Writes != nil && s.Detail.Processes != nil && surveyed
	})
}

func testRestart(t *testing.T, db *bedtest.Database, url string) {
	r := watchEvery(t, time.Second, url)
	before := r.untilMeasured(triage.DBReads).Nodes[0]
	var connection string
	bedtest.Eventually(t, "earlier watchers to leave", func() bool {
		connection = connectionsOf(t, db, url)
		return !strings.Contains(connection, ",")
	})
	db.Server.Freeze()
	for range 5 {
		r.untilStatus(triage.Silent)
	}
	db.Server.Thaw()
	r.untilMeasured(triage.DBReads)
	if !slices.Contains(strings.Split(connectionsOf(t, db, url), ","), connection) {
		t.Error("a slow answer cost the pinned connection")
	}

	db.Server.Kill()
	r.untilStatus(triage.Down)
	if err := db.Server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	if up := r.untilStatus(triage.Up); !up.Restarted || up.Identity == before.Identity || up.Metrics[triage.DBReads].OK {
		t.Errorf("back as %+v", up)
	}
}

// connectionsOf lists the connections of the account in url.
func connectionsOf(t *testing.T, db *bedtest.Database, address string) (ids string) {
	const query = "SELECT GROUP_CONCAT(ID) FROM information_schema.PROCESSLIST WHERE USER = ?"
	if err := db.DB.QueryRowContext(t.Context(), query, must(url.Parse(address)).User.Username()).Scan(&ids); err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestBrokenHandshakesAreSpacedOut(t *testing.T) {
	t.Parallel()
	link := bedtest.Proxy(t, "127.0.0.1:"+fmt.Sprint(must(testbed.FreePort())))
	link.Refuse()
	r := watchEvery(t, time.Minute, "mysql://mon@"+link.Addr)
	for range 50 {
		r.untilStatus(triage.Down)
	}
	if link.Accepted() > 6 {
		t.Errorf("%d connections in 50 polls", link.Accepted())
	}
}

func TestReadReplicasAddUp(t *testing.T) {
	pile := func(id string, count, ofShape int) triage.Pile {
		return triage.Pile{Shape: productQuery, Values: []string{id}, Count: count, ShapeCount: ofShape, Hosts: []triage.Host{{Name: "app1", Count: count}}}
	}
	part := func(calls float64, piles ...triage.Pile) source.Report {
		return source.Report{Detail: triage.Detail{
			Processes:  &triage.Processes{Running: piles},
			Statements: &triage.Statements{List: []triage.Statement{{Shape: productQuery, Calls: calls, Latency: time.Duration(calls)}}},
		}}
	}
	d := &triage.Detail{}
	result := source.Result{Reports: []source.Report{part(100, pile("1", 3, 5), pile("2", 2, 5)), part(300, pile("2", 4, 4))}, Detail: d}
	result.Fill(&triage.Sample{})
	if p, st := d.Processes.Running[0], d.Statements.List; p.Values[0] != "2" || p.Count != 6 || p.ShapeCount != 9 || p.Hosts[0].Count != 6 ||
		len(st) != 1 || st[0].Calls != 400 || st[0].Latency != 250 {
		t.Errorf("%+v and %+v", d.Processes, st)
	}
}

func TestSecretsInStatementsAreNotKept(t *testing.T) {
	t.Parallel()
	bedtest.EachFlavor(t, func(t *testing.T, db *bedtest.Database) {
		db.Exec(t, "CREATE TABLE accounts (id INT PRIMARY KEY, password TEXT)", "INSERT INTO accounts VALUES (1, '')")
		r := watch(t, db.URLAs(db.Watcher(t)))
		r.untilMeasured(triage.DBReads)
		go func() {
			_, _ = db.DB.ExecContext(t.Context(), "UPDATE accounts SET password = 'Opal77' WHERE SLEEP(2.5) = 0")
		}()
		var running, slow bool
		r.until("the statement, running and then slow", func(s triage.Sample) bool {
			seen := describe(s)
			if strings.Contains(seen, "Opal77") {
				t.Fatal(seen)
			}
			running = running || strings.Contains(fmt.Sprint(s.Detail.Processes), "UPDATE accounts SET password = ?")
			slow = slow || strings.Contains(fmt.Sprint(s.Detail.SlowSQL), "UPDATE accounts SET password = ?")
			return running && slow
		})
	})
}

func testCutProcesses(t *testing.T, db *bedtest.Database, url string) {
	if _, err := db.DB.Exec("SET GLOBAL performance_schema_show_processlist = ON"); err != nil {
		contains(t, err.Error(), "Unknown system variable") // before 8.0.22, and then nothing is cut
		return
	}
	defer db.Exec(t, "SET GLOBAL performance_schema_show_processlist = OFF")
	r := watch(t, url)
	var reading sync.WaitGroup
	defer bedtest.Await(t, "the reads to end", reading.Wait)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reading.Go(func() {
		for ctx.Err() == nil {
			_, _ = db.DB.Exec("SELECT " + strings.Repeat("name, ", 200) + "SLEEP(0.2) FROM products WHERE id = 1")
		}
	})
	_, told := r.untilGap(triage.EvidenceProcesslist, "gap.processlist-cut")
	contains(t, told, "performance_schema_show_processlist = OFF")
}
