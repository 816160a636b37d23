package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

// seesBoth checks that a watch started with these flags measures both servers, and ends well.
func seesBoth(u *user, flags ...string) result {
	u.t.Helper()
	w := u.watch(append(flags, "--interval", "500ms")...)
	w.waitMeasured("redis_ops", "db_reads")
	return w.stop().expect(0)
}

func TestNoPasswordNeedBeOnTheCommandLine(t *testing.T) {
	t.Parallel()
	const password = `hunter #;p@ss"/%41`
	db, cache := sharedDB(t), bedtest.RedisWith(t, testbed.RedisOptions{Password: password})
	account := db.Watcher(t)
	db.Exec(t, "ALTER USER "+account.Name+" IDENTIFIED BY '"+password+"'")
	bare := []string{"--redis", cache.Addr, "--mysql", account.Name + "@" + db.Server.Addr}

	u := newUser(t)
	u.setenv("REDISCLI_AUTH=" + password)
	u.write(".my.cnf", fmt.Sprintf("[client]\nuser=%s\npassword='%s'\nsocket=%s # local\n", account.Name, password, db.Server.Socket))
	seesBoth(u, "--redis", cache.Addr, "--mysql", "localhost").hides("hunter").expect(0, db.Server.Socket)

	u = newUser(t)
	u.setenv("CACHETRIAGE_MYSQL_PASSWORD=" + password)
	u.write(".config/cachetriage/redis.pw", "\ufeff"+password+"\r\n")
	u.configure(fmt.Sprintf("redis = %q\nmysql = %q\nredis_password_file = \"redis.pw\"\n", bare[1], bare[3]))
	seesBoth(u).hides("hunter")

	screen := newUser(t).terminal(120, 40, append(bare, "--ask-password")...)
	for _, server := range []string{"redis", "mysql"} {
		screen.waitText("Password for " + server)
		screen.waitScreen("the echo to be off", func() bool { return !screen.restored() })
		screen.press(password + keyEnter)
	}
	screen.waitText("LEARNING", "Hit rate")
	screen.quit()
	screen.wait().hides("hunter")

	screen = newUser(t).terminal(120, 40, append(bare, "--ask-password")...)
	screen.waitScreen("the echo to be off", func() bool { return !screen.restored() })
	screen.press(keyCtrlC)
	screen.wait().expect(2)
	screen.waitScreen("the echo to be on again", screen.restored)
}

func TestTLSThroughATunnelOf200ms(t *testing.T) {
	t.Parallel()
	certs := bedtest.Certs(t)
	cache := bedtest.RedisWith(t, testbed.RedisOptions{TLS: certs, Password: "pw", Args: []string{"--tls-auth-clients", "yes"}})
	db := bedtest.NewDatabase(t, bedtest.SQLWith(t, testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, TLS: certs}))
	account := db.Watcher(t)
	db.Exec(t, "ALTER USER "+account.Name+" REQUIRE X509")
	var flags []string
	for server, addrs := range map[string][2]string{"redis": {cache.URL(), cache.Addr}, "mysql": {db.URLAs(account), db.Server.Addr}} {
		tunnel := bedtest.Proxy(t, addrs[1])
		tunnel.Delay(200 * time.Millisecond)
		flag := "--" + server
		flags = append(flags, flag, strings.Replace(addrs[0], addrs[1], tunnel.Addr, 1),
			flag+"-ca", certs.CA, flag+"-cert", certs.ClientCert, flag+"-key", certs.ClientKey)
	}
	w, inARow := newUser(t).watch(flags...), 0
	line := w.waitLine("three whole polls in a row", func(l watchLine) bool {
		if inARow++; !l.measured("redis_ops", "db_reads", "redis_rtt_seconds") {
			inARow = 0
		}
		return inARow == 3
	})
	if rtt := *line.Metrics["redis_rtt_seconds"]; rtt < 0.2 {
		t.Errorf("the round trip is given as %v s", rtt)
	}
	w.stop().expect(0)
	newUser(t).run("watch", "--redis", cache.URL()).refused("--redis-ca")
}

// manualBlock returns the lines of the manual's code block that has this label.
func manualBlock(t *testing.T, label string) []string {
	t.Helper()
	return strings.Split(manual.Block(t, label), "\n")
}

// runRedisLine runs a command that is written as for redis-cli, without quotes.
func runRedisLine(t *testing.T, node *testbed.Redis, line string) {
	t.Helper()
	var command []any
	for word := range strings.FieldsSeq(line) {
		command = append(command, word)
	}
	must(t, bedtest.Client(t, node).Do(t.Context(), command...).Err())
}

// grant runs the manual's ACL and GRANT for a job, "watch" or "cure", and returns the flags that use those accounts.
func (s *site) grant(job string, nodes ...*testbed.Redis) []string {
	s.t.Helper()
	for _, node := range nodes {
		runRedisLine(s.t, node, manualBlock(s.t, "acl-"+job)[0])
	}
	for _, statement := range manualBlock(s.t, "grant-"+job) {
		switch { // as the manual says beneath the block
		case s.db.Server.Flavor == testbed.FlavorMariaDB:
			statement = strings.Replace(statement, "CONNECTION_ADMIN", "CONNECTION ADMIN", 1)
		case strings.HasPrefix(s.db.Server.Version, "5."):
			statement = strings.Replace(statement, "CONNECTION_ADMIN", "SUPER", 1)
		}
		s.db.Exec(s.t, strings.Replace(statement, "shop.", s.db.Name+".", 1))
	}
	return []string{"--redis", "redis://cachetriage:PASSWORD@" + nodes[0].Addr, "--mysql", s.db.URLAs(testbed.User{Name: "cachetriage", Password: "PASSWORD"})}
}

func TestRestrictedServersStillGiveAVerdictAndSayWhatIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Options{})
	must(t, bedtest.Client(t, s.cache).Do(t.Context(), "ACL", "SETUSER", "few", "on", ">pw", "+info", "+ping").Err())
	w := newUser(t).watch("--redis", "redis://few:pw@"+s.cache.Addr, "--mysql", s.db.URLAs(s.db.User(t)))
	line := w.waitState("healthy")
	for _, remedy := range []string{"ACL SETUSER few +scan", "+client|tracking", "GRANT PROCESS ON *.*", "performance_schema"} {
		if !strings.Contains(line.raw, remedy) {
			t.Errorf("%s is not named: %s", remedy, line.raw)
		}
	}
	s.begin(demo.Penetration)
	w.waitFinding("penetration", "")
}
