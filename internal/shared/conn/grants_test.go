package conn

import (
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestALineGivesOnlyWhatItGrants(t *testing.T) {
	for line, want := range map[string]Rights{
		"GRANT SELECT, PROCESS ON *.* TO `mon`@`%` IDENTIFIED BY PASSWORD '*AB'": {process: true},
		"GRANT ALL PRIVILEGES ON *.* TO 'root'@'localhost' WITH GRANT OPTION":    {all: true, executeAll: true},
		"GRANT AUDIT_ADMIN,CONNECTION_ADMIN ON *.* TO `mon`@`%`":                 {connectionAdmin: true},
		"GRANT CONNECTION ADMIN, SUPER ON *.* TO `mon`@`%`":                      {connectionAdmin: true, super: true},
		`GRANT EXECUTE ON PROCEDURE "mysql"."rds_kill_query" TO "mon"@"%"`:       {executeRDSKill: true},
		"REVOKE INSERT, EXECUTE ON `mysql`.* FROM `mon`@`%`":                     {executeRevoked: true},
		"GRANT SERVICE_CONNECTION_ADMIN ON *.* TO `mon`@`%`":                     {},
		"GRANT ALL PRIVILEGES ON `shop`.* TO `mon`@`%`":                          {},
		"GRANT ALL PRIVILEGES ON `*`.* TO `mon`@`%`":                             {},
		"GRANT SELECT (`PROCESS`) ON `shop`.`jobs` TO `mon`@`%`":                 {},
		"GRANT `SUPER ON *.* TO x`@`%` TO `mon`@`%`":                             {},
		"": {},
	} {
		var got Rights
		if got.Add(line); got != want {
			t.Errorf("%s gives %+v, want %+v", line, got, want)
		}
	}
}

func TestQuote(t *testing.T) {
	for account, want := range map[string]string{"mon@%": "'mon'@'%'", `o'b\@corp@10.%`: `'o''b\\@corp'@'10.%'`, "mon": "'mon'"} {
		if got := QuoteAccount(account); got != want {
			t.Errorf("%s is spelt %s, want %s", account, got, want)
		}
	}
}

func toKill(t *testing.T, db *bedtest.Database, user testbed.User) KillRight {
	t.Helper()
	server, err := NewMySQL(db.URLAs(user), MySQLOptions{})
	if err != nil {
		t.Fatal(err)
	}
	session, err := server.Connect(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	kill, err := RightToKill(t.Context(), session)
	if err != nil {
		t.Fatal(err)
	}
	return kill
}

func TestTheServerTakesTheGrantThatIsSpeltForIt(t *testing.T) {
	bedtest.EachFlavor(t, func(t *testing.T, db *bedtest.Database) {
		user := db.Watcher(t)
		lacking := toKill(t, db, user)
		if lacking.Grant == "" || lacking.ByProcedure {
			t.Fatalf("a watcher gets %+v", lacking)
		}
		db.Exec(t, lacking.Grant)
		if got := toKill(t, db, user); got != (KillRight{}) {
			t.Errorf("after %s it gets %+v", lacking.Grant, got)
		}

		db.Exec(t, "CREATE PROCEDURE "+RDSKillQuery+"(id BIGINT) DO id")
		defer db.Exec(t, "DROP PROCEDURE "+RDSKillQuery)
		user = db.Watcher(t)
		if lacking = toKill(t, db, user); lacking.Grant == "" || !lacking.ByProcedure {
			t.Fatalf("beside the procedure of RDS a watcher gets %+v", lacking)
		}
		db.Exec(t, lacking.Grant)
		if got := toKill(t, db, user); got != (KillRight{ByProcedure: true}) {
			t.Errorf("after %s it gets %+v", lacking.Grant, got)
		}
	})
}
