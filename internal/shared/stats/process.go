package stats

import (
	"bytes"
	"context"
	"database/sql"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
)

// ProcessQuery is SHOW, since the table of the same name costs a temporary table, and a row read for each thread.
const ProcessQuery = "SHOW FULL PROCESSLIST"

var ProcessColumns = []string{"Id", "User", "Host", "db", "Command", "Time", "State", "Info"}

// ExecutingQuery lists the other connections that run a statement, and takes further conditions.
// It is the costlier table, which alone can be narrowed, and on MariaDB tells one statement from the next.
func ExecutingQuery(mariaDB bool) string {
	text := "INFO"
	if mariaDB {
		text = "INFO_BINARY, QUERY_ID, TIME_MS"
	}
	return "SELECT ID, USER, HOST, DB, COMMAND, TIME, STATE, " + text + " FROM information_schema.PROCESSLIST" +
		" WHERE COMMAND IN ('Query', 'Execute') AND ID <> CONNECTION_ID()"
}

// Process is a row of the process list, with the cells of ProcessColumns. MariaDB's ExecutingQuery has two more.
type Process []sql.RawBytes

// ProcessOf takes a row that was read as text.
func ProcessOf(row []sql.NullString) Process { return cellsOf(row) }

// EachProcess reads the process list. A row is good until use returns.
func EachProcess(ctx context.Context, db Querier, use func(Process)) error {
	return ask(ctx, db, ProcessQuery, ProcessColumns, func(cells []sql.RawBytes) { use(cells) })
}

func (p Process) ID() uint64 { return ParseCounter(p[0]).N }

func (p Process) User() []byte { return p[1] }

// Client is a host, and a port unless it is on the Unix socket.
func (p Process) Client() []byte { return p[2][:min(len(p[2]), 255)] }

func (p Process) Schema() []byte { return p[3] }

func (p Process) command() []byte { return p[4] }

// Age is in whole seconds, but for MariaDB's ExecutingQuery.
func (p Process) Age() time.Duration {
	if ms := wholePart(p.further(9)); ms.OK {
		return time.Duration(min(ms.N, 1<<42)) * time.Millisecond
	}
	return time.Duration(min(ParseCounter(p[5]).N, 1<<32)) * time.Second
}

func (p Process) State() []byte { return p[6] }

func (p Process) Text() []byte { return p[7][:min(len(p[7]), sqltext.MaxRead)] }

// WholeText is all that the server sent, however long.
func (p Process) WholeText() []byte { return p[7] }

// QueryID is 0 but for MariaDB's ExecutingQuery.
func (p Process) QueryID() uint64 { return ParseCounter(p.further(8)).N }

func (p Process) further(cell int) []byte {
	if cell >= len(p) {
		return nil
	}
	return p[cell]
}

func (p Process) Executes() bool { return string(p.command()) == "Query" || p.ExecutesPrepared() }

func (p Process) ExecutesPrepared() bool { return string(p.command()) == "Execute" }

func (p Process) Sending() bool {
	return string(p.State()) == "Sending to client" || string(p.State()) == "Writing to net"
}

// StreamsBinlog is true of a replica's connection.
func (p Process) StreamsBinlog() bool { return bytes.HasPrefix(p.command(), []byte("Binlog Dump")) }

// OfServer reports whether the thread is the server's own, and whether it counts in Threads_running.
func (p Process) OfServer(mariaDB bool) (own, running bool) {
	system := string(p.User()) == "system user"
	if string(p.command()) == "Daemon" || p.StreamsBinlog() {
		return true, !system || mariaDB
	}
	return system, system && mariaDB && string(p.command()) != "Sleep"
}

// WaitsForLock knows the waits for tables, metadata and named locks. A wait for a row has no state of its own.
func (p Process) WaitsForLock() bool {
	state := p.State()
	if bytes.HasPrefix(state, []byte("Waiting for")) {
		return bytes.HasSuffix(state, []byte("lock")) || bytes.HasSuffix(state, []byte("flush"))
	}
	return string(state) == "User lock" || string(state) == "Locked" || string(state) == "Table lock"
}
