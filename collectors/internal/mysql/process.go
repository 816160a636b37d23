package mysql

import (
	"bytes"
	"database/sql"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
)

var processColumns = []string{"Id", "User", "Host", "db", "Command", "Time", "State", "Info"}

// processQuery is SHOW, since the table of the same name costs a temporary table, and a row read for each thread.
func processQuery(row func(process)) query {
	return query{text: "SHOW FULL PROCESSLIST", columns: processColumns, row: func(cells []sql.RawBytes) { row(cells) }}
}

// process is a row of SHOW PROCESSLIST, with the cells of processColumns.
type process []sql.RawBytes

func (p process) id() uint64 { return source.ParseCounter(p[0]).N }

func (p process) user() []byte { return p[1] }

func (p process) schema() []byte { return p[3] }

func (p process) state() []byte { return p[6] }

func (p process) text() []byte { return p[7][:min(len(p[7]), sqltext.MaxRead)] }

func (p process) age() time.Duration {
	return time.Duration(min(source.ParseCounter(p[5]).N, 1<<32)) * time.Second
}

func (p process) executes() bool { return string(p[4]) == "Query" || string(p[4]) == "Execute" }

func (p process) sending() bool {
	return string(p.state()) == "Sending to client" || string(p.state()) == "Writing to net"
}

func (p process) host() []byte { return source.HostOf(p[2][:min(len(p[2]), 255)]) }

// ofServer reports whether the thread is the server's own, and whether it counts in Threads_running.
func (p process) ofServer(mariaDB bool) (own, running bool) {
	if string(p[4]) == "Daemon" || bytes.HasPrefix(p[4], []byte("Binlog Dump")) {
		return true, string(p.user()) != "system user" || mariaDB
	}
	own = string(p.user()) == "system user"
	return own, own && mariaDB && string(p[4]) != "Sleep"
}

// waitsForLock knows the waits for tables, metadata and named locks. A wait for a row has no state of its own.
func waitsForLock(state []byte) bool {
	return bytes.HasPrefix(state, []byte("Waiting for")) && (bytes.HasSuffix(state, []byte("lock")) || bytes.HasSuffix(state, []byte("flush"))) ||
		string(state) == "User lock" || string(state) == "Locked" || string(state) == "Table lock"
}
