package config

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func connectMySQL(t *testing.T, server *conn.MySQL) error {
	session, err := server.Connect(t.Context(), 0)
	if err != nil {
		return err
	}
	return session.Close()
}

func mustTargets(t *testing.T, args ...string) Targets {
	t.Helper()
	targets, err := mustLoad(t, args...).Targets(noPrompt)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(targets.Close)
	return targets
}

func TestLoginsOnRealServers(t *testing.T) {
	db := bedtest.NewDatabase(t, bedtest.MariaDB(t, "--skip-ssl"))
	cache, certs := bedtest.RedisWith(t, testbed.RedisOptions{Password: "hunter1"}), bedtest.Certs(t)
	home := isolate(t)

	t.Run("a password file is read again for each connection", func(t *testing.T) {
		db.Exec(t, "CREATE USER mon IDENTIFIED BY 'hunter1'")
		file := write(t, home, "token", "hunter1\n")
		targets := mustTargets(t, "--mysql", "mon@"+db.Server.Addr, "--mysql-password-file", file, "--redis", cache.Addr, "--redis-password-file", file)
		db.Exec(t, "ALTER USER mon IDENTIFIED BY 'hunter2'")
		if err := bedtest.Client(t, cache).ConfigSet(t.Context(), "requirepass", "hunter2").Err(); err != nil {
			t.Fatal(err)
		}
		// An empty file is one that is being rewritten: the last password stands.
		for _, content := range []string{"hunter2\n", ""} {
			write(t, home, "token", content)
			if err := connectMySQL(t, targets.MySQL[0].Batching()); err != nil {
				t.Error(err)
			}
			client := targets.Redis[0].Client(cache.Addr)
			if err := client.Ping(t.Context()).Err(); err != nil {
				t.Error(err)
			}
			_ = client.Close()
			if bare, err := targets.Redis[0].Dial(t.Context(), cache.Addr); err != nil {
				t.Error(err)
			} else {
				_ = bare.Close()
			}
		}
	})

	t.Run("no TLS option of an option file is ignored", func(t *testing.T) {
		with := func(options string, flags ...string) []string {
			return append(flags, "--mysql", db.URL(), "--mysql-defaults-file", write(t, home, "my.cnf", "[client]\n"+options+"\n"))
		}
		for _, options := range []string{"ssl", "ssl=1", "tls-version=TLSv1.3", "ssl-cert=" + certs.ClientCert + "\nssl-key=" + certs.ClientKey} {
			wantError(t, connectMySQL(t, mustTargets(t, with(options)...).MySQL[0]), "the server offers none")
		}
		for _, options := range []string{"ssl-capath=/etc/ssl/certs", "ssl_crl=revoked.pem", "ssl-cipher=AES256-SHA", "ssl-fp=ab12"} {
			_, err := mustLoad(t, with(options)...).Targets(noPrompt)
			wantError(t, err, "my.cnf line 2", "--mysql-ssl-mode")
			if got := mustTargets(t, with(options, "--mysql-ssl-mode", "required")...).Warnings; len(got) != 1 || !strings.Contains(got[0], "line 2") {
				t.Errorf("%s beside the flag gives the warnings %q", options, got)
			}
		}
		for _, options := range []string{"ssl-verify-server-cert\nskip-ssl-verify-server-cert", "ssl-cipher=x\n[cachetriage]\nssl-cipher=", "ssl-cipher=x\nskip-ssl", "ssl-fips-mode=OFF"} {
			if err := connectMySQL(t, mustTargets(t, with(options)...).MySQL[0]); err != nil {
				t.Errorf("%q: %v", options, err)
			}
		}
	})

	t.Run("a certificate given by a flag is never ignored", func(t *testing.T) {
		wantError(t, connectMySQL(t, mustTargets(t, "--mysql", db.URL()+"?tls=false", "--mysql-ca", certs.CA).MySQL[0]), "the server offers none")
		_, err := mustLoad(t, "--mysql", db.URL(), "--mysql-ca", certs.CA, "--mysql-ssl-mode", "disabled").Targets(noPrompt)
		wantError(t, err, "disabled", "--mysql-ca")
	})
}
