// Package sqlpool gives the cures read-only SQL sessions, and keeps one spare for each server.
package sqlpool

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ErrNoGrant is the cause of a refusal to read a table that the account may not.
var ErrNoGrant = errors.New("a grant is missing")

const (
	// StatementLimit is enforced by the server, since hanging up does not stop a statement.
	StatementLimit = 10 * time.Second
	// spareEvery is well inside the idle limits of servers and firewalls.
	spareEvery = time.Minute
)

// Pool keeps one idle connection to each SQL server, since a cure is most needed when the server lets nobody else in.
type Pool struct {
	Footprint *footprint.Ledger

	mu     sync.Mutex
	spares map[*conn.MySQL]*Session
	due    time.Time
	closed bool
}

// Session is a read-only session in autocommit, in which each statement sees what is committed by then.
type Session struct {
	*conn.Pinned
	Target *conn.MySQL
	from   *Pool
	schema string
}

// Take returns the spare session, or a new one. Release gives it back.
func (d *Pool) Take(ctx context.Context, target *conn.MySQL) (*Session, error) {
	d.mu.Lock()
	db := d.spares[target]
	delete(d.spares, target)
	d.mu.Unlock()
	if db != nil {
		ping, cancel := context.WithTimeout(ctx, StatementLimit)
		defer cancel()
		if db.PingContext(ping) == nil {
			return db, nil
		}
		_ = db.Close()
	}
	pinned, err := target.Connect(ctx, StatementLimit)
	if err != nil {
		return nil, err
	}
	d.Footprint.Select(target.Addr(), "", 1)
	db = &Session{Pinned: pinned, Target: target, from: d}
	if !pinned.NoDatabase {
		db.schema = target.Database()
	}
	// sql_select_limit bounds a recipe that matches a whole table.
	if err := cmp.Or(db.Exec(ctx, "SET SESSION autocommit = 1, sql_select_limit = 100000"),
		db.Exec(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

// Release keeps the connection as the spare, unless there is one. The next take finds out if it is broken.
func (db *Session) Release() {
	if db == nil {
		return
	}
	d := db.from
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed || d.spares[db.Target] != nil {
		_ = db.Close()
		return
	}
	if d.spares == nil {
		d.spares = map[*conn.MySQL]*Session{}
	}
	d.spares[db.Target] = db
}

// SpareIsDue is true once a minute.
func (d *Pool) SpareIsDue() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	due := time.Now().After(d.due)
	if due {
		d.due = time.Now().Add(spareEvery)
	}
	return due
}

// KeepSpares opens or renews a spare on each server.
func (d *Pool) KeepSpares(ctx context.Context, targets []*conn.MySQL) {
	for _, target := range targets {
		db, _ := d.Take(ctx, target) // A plan will try again, and say what is wrong.
		db.Release()
	}
}

func (d *Pool) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, db := range d.spares {
		_ = db.Close()
	}
	d.spares = nil
	d.closed = true
}

func (db *Session) Exec(ctx context.Context, statement string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, 2*StatementLimit)
	defer cancel()
	_, err := db.ExecContext(ctx, statement, args...)
	return db.Target.Explain(err)
}

// Result is a whole result set, as text.
type Result struct {
	Columns []*sql.ColumnType
	Rows    [][]sql.NullString
}

// Scalar is the first column of the first row, or "".
func (r Result) Scalar() string {
	if len(r.Rows) == 0 {
		return ""
	}
	return r.Rows[0][0].String
}

func (db *Session) Query(ctx context.Context, statement string, args ...any) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*StatementLimit)
	defer cancel()
	r, err := readAll(db.QueryContext(ctx, statement, args...))
	if parsed := sqltext.Parse(statement); parsed.Select {
		db.from.Footprint.Select(db.Target.Addr(), parsed.Shape, len(r.Rows))
	}
	return r, db.Target.Explain(err)
}

func readAll(rows *sql.Rows, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return Result{}, err
	}
	r := Result{Columns: columns}
	cells := make([]any, len(r.Columns))
	for rows.Next() {
		row := make([]sql.NullString, len(cells))
		for i := range row {
			cells[i] = &row[i]
		}
		if err := rows.Scan(cells...); err != nil {
			return Result{}, err
		}
		r.Rows = append(r.Rows, row)
	}
	return r, rows.Err()
}

// Primary returns a session in the schema, on a server that is neither read-only nor a replica.
func (d *Pool) Primary(ctx context.Context, target *conn.MySQL, schema string) (*Session, error) {
	db, err := d.Take(ctx, target)
	if err == nil && schema == "" && db.schema != "" { // A schema cannot be unselected.
		_ = db.Close()
		db, err = d.Take(ctx, target)
	}
	if err != nil {
		return nil, err
	}
	if schema != db.schema {
		err = db.Exec(ctx, "USE "+QuoteName(schema))
		if err == nil {
			db.schema = schema
		}
	}
	if err == nil {
		err = db.Writable(ctx)
	}
	if err == nil && db.replicates(ctx) {
		err = triage.Refuse("cure.no.sql-replica", triage.Name(target.String()))
	}
	if err != nil {
		db.Release()
		return nil, err
	}
	return db, nil
}

// Writable refuses a server that is read-only, as a primary becomes when it is demoted.
func (db *Session) Writable(ctx context.Context) error {
	r, err := db.Query(ctx, "SELECT @@read_only, @@innodb_read_only")
	if err == nil && len(r.Rows) > 0 && slices.ContainsFunc(r.Rows[0], func(v sql.NullString) bool { return v.String != "0" && v.String != "OFF" }) {
		return triage.Refuse("cure.no.sql-replica", triage.Name(db.Target.String()))
	}
	return err
}

// replicates goes by the first sign that the account may read.
func (db *Session) replicates(ctx context.Context) bool {
	signs := []string{
		"SHOW REPLICA STATUS",
		"SELECT 1 FROM performance_schema.replication_connection_configuration WHERE CHANNEL_NAME NOT LIKE 'group%'",
	}
	if db.MariaDB {
		signs = []string{
			"SHOW ALL SLAVES STATUS",
			"SHOW GLOBAL STATUS WHERE Variable_name IN ('Slave_running', 'Slaves_running') AND Value NOT IN ('OFF', '0')",
		}
	}
	for _, sign := range signs {
		if r, err := db.Query(ctx, sign); err == nil {
			return len(r.Rows) > 0
		}
	}
	return false
}

func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// WithGrant adds the grant to a refusal to read the table.
func (db *Session) WithGrant(err error, table string) error {
	if conn.Classify(err) != conn.Forbidden {
		return err
	}
	if !strings.Contains(table, ".") {
		table = QuoteName(db.schema) + "." + table
	}
	return triage.RefuseFor(ErrNoGrant, "cure.no.grant", triage.Name(conn.SelectGrant(db.Account, table)))
}
