package mitigate

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// slowRead names the database, by which a test's kills keep to its own reads on the shared server.
func (l *lab) slowRead(id int) string {
	return fmt.Sprintf("SELECT id, SLEEP(600) FROM %s.products WHERE id = %d", l.db.Name, id)
}

// planKill is for the tests of which reads are killed, and watches no key.
func (l *lab) planKill(fields ...string) triage.Plan {
	l.t.Helper()
	return l.planWatchedKill(append(fields, "unwatched", Yes)...)
}

// pileUp has n connections of an application's account run the statements, and returns their ids once each is in the last.
func (l *lab) pileUp(n int, statements ...string) []int64 {
	l.t.Helper()
	return l.pileUpThen(n, func() {}, statements...)
}

// pileUpThen calls ended for each connection whose statements end during the test.
func (l *lab) pileUpThen(n int, ended func(), statements ...string) []int64 {
	l.t.Helper()
	app := get(l.db.Server.Open(l.app(), l.db.Name))(l.t)
	var ids []int64
	l.t.Cleanup(func() {
		for _, id := range ids {
			_, _ = l.db.DB.Exec("KILL ?", id)
		}
		_ = app.Close()
	})
	for range n {
		c := get(app.Conn(l.ctx))(l.t)
		var id int64
		get(0, c.QueryRowContext(l.ctx, "SELECT CONNECTION_ID()").Scan(&id))(l.t)
		ids = append(ids, id)
		go func() {
			for _, s := range statements {
				_, _ = c.ExecContext(context.Background(), s)
			}
			if l.ctx.Err() == nil {
				ended()
			}
			<-l.ctx.Done()
			_ = c.Close()
		}()
	}
	bedtest.Eventually(l.t, "the pile-up", func() bool { return l.running(ids, "STATE LIKE '%sleep%' OR STATE LIKE '%lock%'") == n })
	return ids
}

func (l *lab) app() testbed.User {
	if l.account.Name == "" {
		l.account = l.db.User(l.t, "ALL ON "+l.db.Name+".*")
	}
	return l.account
}

func (l *lab) running(ids []int64, where string) (n int) {
	list := strings.Trim(strings.ReplaceAll(fmt.Sprint(ids), " ", ","), "[]")
	get(0, l.db.DB.QueryRow("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE INFO IS NOT NULL AND ID IN ("+list+") AND ("+where+")").Scan(&n))(l.t)
	return n
}

func (l *lab) age(ids []int64) {
	bedtest.Eventually(l.t, "the reads to be a second old", func() bool { return l.running(ids, "TIME >= 1") == len(ids) })
}

func (l *lab) left(what string, ids []int64, want int) {
	l.t.Helper()
	bedtest.Eventually(l.t, what, func() bool { return l.running(ids, "1") <= want })
	same(l.t, what, l.running(ids, "1"), want)
}

func TestKillTakesOnlyIdenticalPlainReads(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.Targets.Redis = nil
		oldest := l.pileUp(2, l.slowRead(7))
		l.age(oldest)
		victims := append(l.pileUp(2, l.slowRead(7)), l.pileUp(2, "/* trace 2 */ "+l.slowRead(7))...)
		innocent := map[string][]int64{
			"a transaction that wrote":  l.pileUp(1, "BEGIN", "UPDATE products SET price = 1 WHERE id = 50", l.slowRead(7)),
			"a transaction with a lock": l.pileUp(1, "BEGIN", "SELECT id FROM products WHERE id = 51 FOR UPDATE", l.slowRead(7)),
			"another id":                l.pileUp(2, l.slowRead(8)),
			"locking reads":             l.pileUp(3, l.slowRead(7)+" LOCK IN SHARE MODE"),
			"writes":                    l.pileUp(3, "INSERT INTO "+l.db.Name+".products SELECT 9000, 'x', SLEEP(600)"),
		}
		l.age(innocent["writes"])
		stop := l.editing(70, 100)

		plan := l.planKill("spare", "2", "max", "3")
		l.holds(sheet(plan), "Kill 3 piled-up reads", "6 running as", "does not fill the key")
		same(t, "the plan warns of MySQL's race", strings.Contains(sheet(plan), "next statement"), l.db.Server.Flavor == testbed.FlavorMySQL)
		l.apply(plan, applied, "Killed 3 reads")
		l.left("victims over the cap", victims, 1)
		l.apply(l.planKill("spare", "2"), applied, "Killed 1 read")
		stop()
		l.left("victims", victims, 0)
		l.left("the oldest", oldest, 2)
		for what, ids := range innocent {
			l.left(what, ids, len(ids))
		}
		l.blocked(l.planKill("spare", "2"), "no pile-up")
		l.blocked(l.plan(triage.Undo), "cannot be resumed")
	})
}

func TestKillNamesTheBlockerOfReadsBehindALock(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		blocker := l.pileUp(1, "LOCK TABLES products WRITE", "DO SLEEP(600)")
		l.age(l.pileUp(4, l.slowRead(7)))
		l.blocked(l.planKill(), "wait for a lock on products", fmt.Sprint("connection ", blocker[0], " "))
	})
}

func TestKillNamesTheGrantThatItLacks(t *testing.T) {
	eachFlavor(t, func(t *testing.T, l *lab) {
		l.age(l.pileUp(4, l.slowRead(7)))
		right := "GRANT CONNECTION"
		if l.mysql57() {
			right = "GRANT SUPER"
		}
		for grant, lacking := range map[string]string{"PROCESS ON *.*": right, "USAGE ON *.*": "GRANT PROCESS ON *.* TO 'user"} {
			l.Targets.MySQL[0] = get(conn.ParseMySQL(l.db.URLAs(l.db.User(t, grant))))(t)
			l.blocked(l.planKill(), lacking)
		}
	})
}

func TestKillOnAServerThatIsFull(t *testing.T) {
	t.Parallel()
	l := labOn(t, bedtest.NewDatabase(t, bedtest.MariaDB(t)))
	// Prepared statements show no values on MariaDB.
	hidden := l.pileUp(4, "PREPARE s FROM '"+strings.Replace(l.slowRead(7), "= 7", "= ?", 1)+"'", "EXECUTE s USING 7")
	l.age(hidden)
	l.blocked(l.planKill(), "show ? for their values")

	l.Close()
	l.withGrants("PROCESS ON *.*", "CONNECTION ADMIN ON *.*", "SELECT ON "+l.db.Name+".*")
	l.operate(&config.Config{StateDir: t.TempDir()}, l.Targets)
	l.Observe(triage.Frame{})
	bedtest.Eventually(t, "the spare connection", func() bool {
		var spares int // The curer's account has no other use.
		get(0, l.db.DB.QueryRow("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = ? AND COMMAND = 'Sleep'", l.Targets.MySQL[0].User()).Scan(&spares))(t)
		return spares == 1
	})
	pile := l.pileUp(10, l.slowRead(8))
	l.age(pile)
	l.exec("SET GLOBAL max_connections = 10")
	_, err := l.Targets.MySQL[0].Connect(l.ctx, 0)
	same(t, "a new connection", conn.Classify(err), conn.Full)
	l.apply(l.planKill(), triage.CannotTell, "Killed 7 reads")
}
