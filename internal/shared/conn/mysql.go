package conn

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

// connectTimeout bounds the dial, the login and the set-up together.
const connectTimeout = 15 * time.Second

// MySQL is one MySQL or MariaDB server. It is safe for concurrent use.
type MySQL struct {
	cfg   *mysql.Config
	login login
	own   *ownSelects // shared with its Batching copies
}

type ownSelects struct {
	counted  atomic.Uint64
	underWay atomic.Int32
}

// String names the server for people: an address and a database, never a password.
func (m *MySQL) String() string {
	if m.cfg.DBName == "" || m.cfg.Net == "unix" {
		return m.cfg.Addr
	}
	return m.cfg.Addr + "/" + m.cfg.DBName
}

// Addr is host:port, or a socket's path.
func (m *MySQL) Addr() string { return m.cfg.Addr }

// Database is the schema that the address names, if any.
func (m *MySQL) Database() string { return m.cfg.DBName }

// User is the name to log in with.
func (m *MySQL) User() string { return m.login.user }

// HasPassword reports whether a password was given.
func (m *MySQL) HasPassword() bool { return m.login.password != "" }

// Batching returns the same server, on whose connections one call may hold several
// statements. It is for fixed text only: never pass it a value from outside.
func (m *MySQL) Batching() *MySQL {
	cfg := m.cfg.Clone()
	cfg.MultiStatements = true
	return &MySQL{cfg: cfg, login: m.login, own: m.own}
}

// OwnSelects is how many SELECTs this process has reported with CountSelect, for a drill to
// subtract. It is exact unless statements are under way, which the server may have counted already.
func (m *MySQL) OwnSelects() (n uint64, exact bool) {
	exact = m.own.underWay.Load() == 0
	return m.own.counted.Load(), exact
}

// Sending reports that statements are under way, until the result is called.
func (p *Pinned) Sending() (done func()) {
	p.server.own.underWay.Add(1)
	return func() { p.server.own.underWay.Add(-1) }
}

// CountSelect reports that a SELECT of the tool's own has run.
func (p *Pinned) CountSelect() { p.server.own.counted.Add(1) }

// Pinned is one connection that is never silently replaced, so that it keeps its
// session settings, and its place on a full server. A context that ends during a
// statement destroys it: give contexts more time than the server-side limit.
// Parameters are interpolated, so a statement is one round trip.
type Pinned struct {
	*sql.Conn
	ID      uint64 // CONNECTION_ID()
	Version string // VERSION(), as the server sent it
	Account string // CURRENT_USER(), as user@host
	MariaDB bool
	// NoDatabase says that the account may not use the address's schema, so none
	// is selected. Watching needs no right on it.
	NoDatabase bool

	db     *sql.DB
	server *MySQL
}

// Connect opens a connection on which the server itself ends any statement
// (on MySQL, any SELECT) after limit; 0 sets no limit. It sends one SELECT and
// one SET. An error is an *Error.
func (m *MySQL) Connect(ctx context.Context, limit time.Duration) (*Pinned, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	cfg := m.cfg.Clone()
	cfg.Passwd = m.login.current()
	p, err := open(ctx, cfg)
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok && e.Number == 1044 {
		cfg.DBName = ""
		p, err = open(ctx, cfg)
		if err == nil {
			p.NoDatabase = true
		}
	}
	if Classify(err) == Timeout {
		// MySQL speaks first, so the port of a server that waits to be spoken to is silent too.
		const reason = "no answer in time; the server is stalled, a firewall drops the packets, or this port is not MySQL's"
		return nil, &Error{Kind: Timeout, Server: "mysql", Addr: m.Addr(), Reason: reason, err: err}
	}
	if Classify(err) == Closed && cfg.TLS != nil && cfg.TLS.MinVersion >= tls.VersionTLS12 {
		// That is how an early MySQL 5.7 refuses TLS 1.2.
		return nil, &Error{Kind: Closed, Server: "mysql", Addr: m.Addr(), Reason: "the connection was closed; " + oldTLSRemedy, err: err}
	}
	if err != nil {
		return nil, m.Explain(err)
	}
	p.server = m
	if err := p.setUp(ctx, limit); err != nil {
		_ = p.Close()
		return nil, m.Explain(err)
	}
	return p, nil
}

func open(ctx context.Context, cfg *mysql.Config) (*Pinned, error) {
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	c, err := db.Conn(ctx)
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return &Pinned{Conn: c, db: db}, nil
}

func (p *Pinned) setUp(ctx context.Context, limit time.Duration) error {
	err := p.QueryRowContext(ctx, "SELECT CONNECTION_ID(), VERSION(), CURRENT_USER()").Scan(&p.ID, &p.Version, &p.Account)
	if err != nil {
		return err
	}
	p.MariaDB = strings.Contains(strings.ToLower(p.Version), "mariadb")
	if limit <= 0 {
		return nil
	}
	limit = max(limit, time.Millisecond) // 0 would mean no limit
	set := fmt.Sprintf("SET SESSION max_execution_time = %d", limit.Milliseconds())
	if p.MariaDB {
		set = fmt.Sprintf("SET SESSION max_statement_time = %.3f", limit.Seconds())
	}
	// A proxy or an old server that lacks the variable can still be watched.
	_, err = p.ExecContext(ctx, set)
	if Classify(err) == Unsupported {
		return nil
	}
	return err
}

// Close ends the connection.
func (p *Pinned) Close() error {
	_ = p.Conn.Close() // fails only if the connection is gone already
	return p.db.Close()
}
