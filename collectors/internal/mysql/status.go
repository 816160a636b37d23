package mysql

import (
	"bytes"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The numbers read from the global status.
const (
	statusSelects = iota
	statusWrites
	statusEmpty
	statusKeyLookups
	statusInnodbRowsRead
	statusRowsRead
	statusExecutions
	statusSlow
	statusRefused
	statusAborted
	statusUptime
	statusConnected
	statusRunning
	statusLockWaits
	statusPrepared
	statusNumbers
)

var statusFields = map[string]int{
	"com_select": statusSelects, "com_insert": statusWrites, "com_insert_select": statusWrites, "com_update": statusWrites,
	"com_update_multi": statusWrites, "com_delete": statusWrites, "com_delete_multi": statusWrites, "com_replace": statusWrites,
	"com_replace_select": statusWrites, "empty_queries": statusEmpty, "handler_read_key": statusKeyLookups,
	"innodb_rows_read": statusInnodbRowsRead, "rows_read": statusRowsRead, "com_stmt_execute": statusExecutions,
	"slow_queries": statusSlow, "connection_errors_max_connections": statusRefused, "aborted_connects": statusAborted,
	"uptime": statusUptime, "threads_connected": statusConnected, "threads_running": statusRunning,
	"innodb_row_lock_current_waits": statusLockWaits, "prepared_stmt_count": statusPrepared,
}

// SHOW, since performance_schema.global_status has no Com_select; by name, since that costs a fifth of the whole.
var statusQuery = "SHOW GLOBAL STATUS WHERE Variable_name IN ('" + strings.Join(slices.Sorted(maps.Keys(statusFields)), "','") + "')"

const rowsSentQuery = "SELECT SUM_ROWS_SENT FROM performance_schema.events_statements_summary_global_by_event_name" +
	" WHERE EVENT_NAME IN ('statement/sql/select','statement/com/Execute')"

// reading is a server's counters at one moment.
type reading struct {
	numbers  [statusNumbers]source.Counter
	rowsSent source.Counter
	at       time.Time
	own      ownUse // so far, on this connection
}

// parseStatus adds one row. A value that is no count, such as ON or -1, stays unknown.
func (r *reading) parseStatus(cells []sql.RawBytes) {
	var lower [40]byte
	name := lower[:copy(lower[:], cells[0])]
	for i, c := range name {
		if 'A' <= c && c <= 'Z' {
			name[i] += 'a' - 'A'
		}
	}
	field, wanted := statusFields[string(name)]
	if value := source.ParseCounter(bytes.TrimSpace(cells[1])); wanted && value.OK {
		r.numbers[field] = source.Known(r.numbers[field].N + value.N)
	}
}

func (r *reading) parseRowsSent(cells []sql.RawBytes) {
	if rows := source.ParseCounter(cells[0]); rows.OK {
		r.rowsSent = source.Known(r.rowsSent.N + rows.N)
	}
}

// ownRowsQuery is for MariaDB, which counts the rows that we read from performance_schema with the application's.
func (r *reading) ownRowsQuery() *query {
	return &query{text: "SHOW SESSION STATUS LIKE 'Rows_read'", row: func(cells []sql.RawBytes) { r.own.rowsRead = source.ParseCounter(cells[1]).N }}
}

func (r *reading) uptime() time.Duration {
	return time.Duration(min(r.numbers[statusUptime].N, 1<<32)) * time.Second
}

// gauges takes the server's daemons and our own statement off the running threads.
func (r *reading) gauges(maxConnections source.Counter, daemons int) (m triage.Metrics) {
	m[triage.Connected], m[triage.MaxConnected] = r.numbers[statusConnected].Value(), maxConnections.Value()
	if running := r.numbers[statusRunning]; running.OK {
		m[triage.Running] = triage.Of(max(0, float64(running.N)-1-float64(daemons)))
	}
	// Some versions let this count drift below zero, which shows as a huge number.
	if waits := r.numbers[statusLockWaits]; waits.N < 1<<24 {
		m[triage.DBLockWaits] = waits.Value()
	}
	return m
}

// rates adds what happened since an earlier reading on the same connection.
func (r *reading) rates(before *reading, mariaDB bool, m *triage.Metrics) {
	span := r.at.Sub(before.at)
	grew := func(field int) triage.Value { return r.numbers[field].Since(before.numbers[field]) }
	m[triage.DBReads] = source.PerSecond(grew(statusSelects), r.own.selects-before.own.selects, span)
	m[triage.DBWrites] = source.PerSecond(grew(statusWrites), 0, span)
	m[triage.DBEmpty] = source.PerSecond(grew(statusEmpty), r.own.empty-before.own.empty, span)
	m[triage.DBRowsSent] = source.PerSecond(r.rowsSent.Since(before.rowsSent), r.own.rows-before.own.rows, span)
	m[triage.DBPrepared] = source.PerSecond(grew(statusExecutions), 0, span)
	m[triage.DBSlow] = source.PerSecond(grew(statusSlow), 0, span)
	ownLookups, rowsRead, refused := r.own.keyLookups-before.own.keyLookups, grew(statusInnodbRowsRead), grew(statusRefused)
	if mariaDB {
		ownLookups, rowsRead = 0, grew(statusRowsRead) // its performance_schema has no indexes
		// MariaDB counts a refusal as an aborted connection until its reserved slot is taken too.
		fullest := float64(max(r.numbers[statusConnected].N, before.numbers[statusConnected].N))
		if limit := m[triage.MaxConnected]; limit.OK && fullest >= 0.9*limit.V {
			refused.V = max(refused.V, grew(statusAborted).V)
		}
	}
	m[triage.DBKeyLookups] = source.PerSecond(grew(statusKeyLookups), ownLookups, span)
	m[triage.DBRowsRead] = source.PerSecond(rowsRead, r.own.rowsRead-min(r.own.rowsRead, before.own.rowsRead), span)
	m[triage.DBRefused] = source.PerSecond(refused, 0, span)
}
