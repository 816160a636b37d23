package conn

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func connect(t *testing.T, address string, o MySQLOptions) (*Pinned, error) {
	t.Helper()
	m, err := NewMySQL(address, o)
	must(t, err)
	p, err := m.Connect(t.Context(), time.Minute)
	if err == nil {
		t.Cleanup(func() { _ = p.Close() })
	}
	return p, err
}

func wantEncrypted(t *testing.T, want bool, address string, o MySQLOptions) {
	t.Helper()
	p, err := connect(t, address, o)
	must(t, err)
	var name, cipher string
	must(t, p.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher))
	if (cipher != "") != want {
		t.Errorf("with %+v the cipher is %q", o, cipher)
	}
}

func refusal(t *testing.T, address string, o MySQLOptions) error {
	t.Helper()
	_, err := connect(t, address, o)
	return err
}

func TestMySQLLoginsAndTLS(t *testing.T) {
	t.Parallel()
	for _, flavor := range []testbed.Flavor{testbed.FlavorMySQL, testbed.FlavorMariaDB} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			certs := bedtest.Certs(t)
			db := bedtest.NewDatabase(t, bedtest.SQLWith(t, testbed.MySQLOptions{Flavor: flavor, TLS: certs}))
			checkLogins(t, db)
			checkStatementLimit(t, db)
			checkTLS(t, db, certs)
		})
	}
}

func checkLogins(t *testing.T, db *bedtest.Database) {
	server := db.Server
	db.Exec(t, "CREATE USER mon IDENTIFIED BY '"+strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(awkward)+"'", "GRANT PROCESS ON *.* TO mon")
	// First, while caching_sha2_password has nothing cached.
	wantEncrypted(t, false, "mon@"+server.Addr, MySQLOptions{Password: awkward, SSLMode: "DISABLED"})
	for _, address := range []string{
		"mysql://" + url.UserPassword("mon", awkward).String() + "@" + server.Addr,
		"mysql://mon:" + awkward + "@" + server.Addr,
		fmt.Sprintf("mon:%s@tcp(localhost:%d)/", awkward, server.Port),
		"mon:" + awkward + "@unix(" + server.Socket + ")/",
	} {
		if p, err := connect(t, address, MySQLOptions{}); err != nil || p.Account != "mon@%" || p.MariaDB != (server.Flavor == testbed.FlavorMariaDB) {
			t.Errorf("%s: %+v (%v)", address, p, err)
		}
	}
	if p, err := connect(t, "mon@"+server.Addr+"/"+db.Name, MySQLOptions{Password: awkward}); err != nil || !p.NoDatabase {
		t.Errorf("watching needs no right on the schema: %+v (%v)", p, err)
	}
	wantKind(t, refusal(t, "mon:hunter@"+server.Addr, MySQLOptions{}), Denied, `the password of user "mon" was refused`)
	wantKind(t, refusal(t, "mon@"+server.Addr, MySQLOptions{}), Denied, "without a password", "~/.my.cnf")
	for i := range 20 { // MySQL picks at random how to refuse each unknown name
		name := fmt.Sprint("nobody", i)
		wantKind(t, refusal(t, name+":hunter@"+server.Addr, MySQLOptions{}), Denied, name)
	}
	wantKind(t, refusal(t, db.URL()+"x", MySQLOptions{}), WrongServer, "there is no database")
	wantKind(t, reachRedis(t, server.Addr, RedisOptions{}), WrongServer, "does not speak Redis")
}

func checkStatementLimit(t *testing.T, db *bedtest.Database) {
	m, err := ParseMySQL(db.URL())
	must(t, err)
	p, err := m.Connect(t.Context(), 500*time.Millisecond)
	must(t, err)
	defer p.Close()
	db.Exec(t, "CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1), (2)")
	var id uint64
	if err := p.QueryRowContext(t.Context(), "SELECT id FROM t WHERE SLEEP(60)").Scan(&id); Classify(err) != Slow {
		t.Errorf("the server did not end the statement: %v", err)
	}
	if err := p.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&id); err != nil || id != p.ID {
		t.Errorf("the connection was not kept: %v", err)
	}
}

func checkTLS(t *testing.T, db *bedtest.Database, certs *testbed.Certs) {
	address, ca := db.URL(), TLSFiles{CA: certs.CA}
	wantEncrypted(t, true, address, MySQLOptions{})
	wantEncrypted(t, true, address, MySQLOptions{SSLMode: "REQUIRED"})
	wantEncrypted(t, true, address, MySQLOptions{SSLMode: "verify_identity", TLS: ca})
	wantEncrypted(t, true, address+"?server_name=other", MySQLOptions{TLS: ca})
	wantEncrypted(t, false, address+"?tls=false", MySQLOptions{SSLMode: "required"})
	wantEncrypted(t, true, address+"?tls=false", MySQLOptions{SSLMode: "required", ForceSSLMode: true})
	wantKind(t, refusal(t, address+"?server_name=other", MySQLOptions{SSLMode: "verify_identity", TLS: ca}), TLS, "not other")
	wantKind(t, refusal(t, address+"?tls=true", MySQLOptions{}), TLS, "--mysql-ca")
	wantKind(t, refusal(t, address, MySQLOptions{SSLMode: "preferred", TLS: TLSFiles{CA: bedtest.Certs(t).CA}}), TLS, "--mysql-ca")

	db.Exec(t, "CREATE USER holder IDENTIFIED BY 'hunter' REQUIRE X509", "SET GLOBAL require_secure_transport = ON")
	holder := "holder:hunter@" + db.Server.Addr
	wantEncrypted(t, true, holder, MySQLOptions{TLS: TLSFiles{CA: certs.CA, Cert: certs.ClientCert, Key: certs.ClientKey}})
	wantKind(t, refusal(t, holder, MySQLOptions{TLS: ca}), Denied, "TLS rules")
	wantEncrypted(t, true, address, MySQLOptions{})
	wantError(t, refusal(t, address, MySQLOptions{SSLMode: "disabled"}), "TLS")
	db.Exec(t, "SET GLOBAL require_secure_transport = OFF")
}

func TestARedisPortGivenAsMySQL(t *testing.T) {
	t.Parallel()
	m, err := ParseMySQL(bedtest.Redis(t).Addr)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = m.Connect(ctx, 0)
	wantKind(t, err, Timeout, "this port is not MySQL's")
}

func TestMySQLWithoutTLSAndFull(t *testing.T) {
	t.Parallel()
	db := bedtest.NewDatabase(t, bedtest.MariaDB(t, "--skip-ssl", "--max-connections=10"))
	address := db.URLAs(db.Watcher(t))
	wantEncrypted(t, false, address, MySQLOptions{})
	wantKind(t, refusal(t, address, MySQLOptions{SSLMode: "required"}), TLS, "the server offers none")

	var err error
	for range 12 {
		if err = refusal(t, address, MySQLOptions{}); err != nil {
			break
		}
	}
	wantKind(t, err, Full, "reserved slot", "admin port")
}
