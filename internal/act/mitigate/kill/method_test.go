package kill

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKillSparesTheStatementThatFollowsARead(t *testing.T) {
	bedtest.EachFlavor(t, func(t *testing.T, d *bedtest.Database) {
		ctx := t.Context()
		target, err := conn.ParseMySQL(d.URL())
		must(t, err)
		pool := sqlpool.Pool{Footprint: new(footprint.Ledger)}
		defer pool.Close()
		db, err := pool.Take(ctx, target)
		must(t, err)
		defer db.Release()
		app, err := target.Connect(ctx, 0)
		must(t, err)
		defer d.Exec(t, fmt.Sprint("KILL ", app.ID))
		go func() {
			defer app.Close()
			_, _ = app.ExecContext(ctx, "SELECT SLEEP(600)")
			_, _ = app.ExecContext(ctx, "DO SLEEP(600)")
		}()
		await := func(text string) (running statement) {
			bedtest.Eventually(t, text, func() bool {
				all, err := runningStatements(ctx, db, " AND ID = ?", app.ID)
				must(t, err)
				running = cmp.Or(all...)
				return running.text == text
			})
			return running
		}

		read := await("SELECT SLEEP(600)")
		d.Exec(t, fmt.Sprint("KILL QUERY ", app.ID))
		await("DO SLEEP(600)")
		method, err := findKillMethod(ctx, db, read.user)
		must(t, err)
		if killed, err := killIfStill(ctx, db, method, read, time.Now()); killed || err != nil {
			t.Errorf("killed %v, error %v", killed, err)
		}
		await("DO SLEEP(600)")
	})
}

// asProxySQL relays one connection, and gives the server's comment on its version as ProxySQL's.
func asProxySQL(t *testing.T, d *bedtest.Database) (addr string) {
	var comment string
	must(t, d.Server.Admin.QueryRowContext(t.Context(), "SELECT @@version_comment").Scan(&comment))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server, err := net.Dial("tcp", d.Server.Addr)
	must(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), server.Close() })
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		go func() { _, _ = io.Copy(server, client) }()
		reply := make([]byte, 1<<16)
		for n, err := server.Read(reply); err == nil; n, err = server.Read(reply) {
			_, _ = client.Write(bytes.ReplaceAll(reply[:n], []byte(comment), fmt.Appendf(nil, "%-*s", len(comment), "ProxySQL")))
		}
	}()
	return listener.Addr().String()
}

func TestKillRefusesThroughProxySQL(t *testing.T) {
	d := bedtest.SharedMariaDB(t)
	target, err := conn.ParseMySQL(strings.Replace(d.URL(), d.Server.Addr, asProxySQL(t, d), 1) + "?ssl-mode=disabled")
	must(t, err)
	pool := sqlpool.Pool{Footprint: new(footprint.Ledger)}
	defer pool.Close()
	db, err := pool.Take(t.Context(), target)
	must(t, err)
	defer db.Release()
	_, err = findKillMethod(t.Context(), db, "app")
	if refusal, _ := errors.AsType[triage.Refusal](err); refusal.Why.ID != "cure.no.kill-proxy" {
		t.Errorf("got %v", err)
	}
}
