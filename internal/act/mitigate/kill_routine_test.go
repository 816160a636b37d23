package mitigate

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// withGrants has the cures use a new account.
func (l *lab) withGrants(grants ...string) testbed.User {
	user := l.db.User(l.t, grants...)
	l.Targets.MySQL[0] = get(conn.ParseMySQL(l.db.URLAs(user)))(l.t)
	return user
}

// transfers starts calls of a procedure that writes a debit, reads slowly, and would then write a credit.
func (l *lab) transfers(name, security string, id int) []int64 {
	l.exec("CREATE PROCEDURE " + name + "() SQL SECURITY " + security +
		" BEGIN INSERT INTO ledger VALUES (-1); " + l.slowRead(id) + "; INSERT INTO ledger VALUES (1); END")
	calls := l.pileUp(5, "CALL "+name+"()")
	l.age(calls)
	return calls
}

// These servers are the test's own, since it depends on their global count of calls.
func TestKillSplitsNoStoredProgram(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server        testbed.MySQLOptions
		right         string
		seesStatement bool // performance_schema shows what each connection runs
	}{
		"MySQL":   {testbed.MySQLOptions{Flavor: testbed.FlavorMySQL}, "SUPER ON *.*", true},
		"MariaDB": {testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB}, "CONNECTION ADMIN ON *.*", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := labOn(t, bedtest.NewDatabase(t, bedtest.SQLWith(t, c.server)))
			const warning = "part of a stored procedure"
			l.exec("CREATE TABLE ledger (amount INT)")
			leastGrants := l.Targets.MySQL[0]

			// No procedure has ever been called here, so every read is a statement of its own.
			plain := l.pileUp(4, l.slowRead(9))
			l.age(plain)
			early := l.planKill()
			same(t, "the plan warns of procedures", strings.Contains(sheet(early), warning), false)
			same(t, "the plan says that no data changes", strings.Contains(sheet(early), "changed no data"), false)
			l.holds(sheet(early), "writes that would have followed")

			// A plan that gave no warning kills nothing that would have needed one.
			late := l.transfers("late", "INVOKER", 9)
			l.apply(early, triage.NoEffect)
			l.left("calls that began after the plan", late, 5)
			for _, id := range append(late, plain...) {
				l.exec("KILL ?", id)
			}
			l.left("the first piles", append(late, plain...), 0)

			// Any account sees that these run as their definer, and that a function, a trigger and an event are no plain reads.
			nested := l.transfers("as_definer", "DEFINER", 7)
			cursor := "DECLARE a, b INT; DECLARE c CURSOR FOR " + l.slowRead(7) + "; OPEN c; FETCH c INTO a, b;"
			l.db.Exec(t, "CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN "+cursor+" RETURN a; END",
				"CREATE TABLE orders (n INT)", "CREATE TRIGGER g BEFORE INSERT ON orders FOR EACH ROW BEGIN "+cursor+" END")
			nested = append(nested, l.pileUp(4, "SELECT f() FROM "+l.db.Name+".products LIMIT 1")...)
			nested = append(nested, l.pileUp(4, "INSERT INTO "+l.db.Name+".orders VALUES (1)")...)
			l.age(nested)
			l.blocked(l.planKill(), "5 reads", "stored program")

			// Only further grants show these for what they are. Without them they are left, unless told.
			nested = append(nested, l.transfers("as_invoker", "INVOKER", 8)...)
			l.blocked(l.planKill(), "5 reads", "performance_schema", "set despite-procedures")
			l.holds(sheet(l.planKill("despite-procedures", Yes)), warning)
			if c.seesStatement {
				l.withGrants("PROCESS ON *.*", c.right, "SELECT ON performance_schema.*")
			} else {
				l.asRoot() // It can read the procedures' text.
			}
			l.blocked(l.planKill(), "10 reads", "stored program")

			if c.seesStatement {
				afterWrite := l.pileUp(5, "INSERT INTO ledger VALUES (-1)", l.slowRead(6))
				l.age(afterWrite)
				l.blocked(l.planKill(), "15 reads", "follow a write")
			}

			// The least grants still kill a plain pile-up beside them, when told.
			l.Targets.MySQL[0] = leastGrants
			plain = l.pileUp(5, l.slowRead(5))
			l.age(plain)
			l.apply(l.plan(triage.Kill, "match", "id = 5", "unwatched", Yes, "despite-procedures", Yes), applied, "Killed 2 reads")
			l.left("reads in stored programs", nested, len(nested))
		})
	}
}

// RDS lets no account kill another's statements, and has a procedure for it.
func TestKillThroughTheProcedureOfRDS(t *testing.T) {
	t.Parallel()
	l := labOn(t, bedtest.NewDatabase(t, bedtest.MariaDB(t)))
	l.exec("CREATE PROCEDURE mysql.rds_kill_query(thread BIGINT) KILL QUERY thread")
	l.withGrants("PROCESS ON *.*", "EXECUTE ON PROCEDURE mysql.rds_kill_query")
	pile := l.pileUp(5, l.slowRead(7))
	l.age(pile)
	plan := l.planWatchedKill() // Its first kill is itself a call of a procedure.
	l.holds(sheet(plan), "CALL mysql.rds_kill_query(", "next statement")
	l.apply(plan, applied, "Killed 2 reads")
	l.left("the oldest", pile, 3)
}
