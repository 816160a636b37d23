package collectors

import (
	"bytes"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/triage"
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

// mysqlReading is a server's counters at one moment.
type mysqlReading struct {
	numbers  [statusNumbers]counter
	rowsSent counter
	at       time.Time
	own      mysqlUse // so far, on this connection
}

// parseStatus adds one row. A value that is no count, such as ON or -1, stays unknown.
func (r *mysqlReading) parseStatus(cells []sql.RawBytes) {
	var lower [40]byte
	name := lower[:copy(lower[:], cells[0])]
	for i, c := range name {
		if 'A' <= c && c <= 'Z' {
			name[i] += 'a' - 'A'
		}
	}
	field, wanted := statusFields[string(name)]
	if value := parseCounter(bytes.TrimSpace(cells[1])); wanted && value.ok {
		r.numbers[field] = counter{r.numbers[field].n + value.n, true}
	}
}

func (r *mysqlReading) parseRowsSent(cells []sql.RawBytes) {
	if rows := parseCounter(cells[0]); rows.ok {
		r.rowsSent = counter{r.rowsSent.n + rows.n, true}
	}
}

// ownRowsQuery is for MariaDB, which counts the rows that we read from performance_schema with the application's.
func (r *mysqlReading) ownRowsQuery() *query {
	return &query{text: "SHOW SESSION STATUS LIKE 'Rows_read'", row: func(cells []sql.RawBytes) { r.own.rowsRead = parseCounter(cells[1]).n }}
}

func (r *mysqlReading) uptime() time.Duration {
	return time.Duration(min(r.numbers[statusUptime].n, 1<<32)) * time.Second
}

// gauges takes the server's daemons and our own statement off the running threads.
func (r *mysqlReading) gauges(maxConnections counter, daemons int) (m triage.Metrics) {
	m[triage.Connected], m[triage.MaxConnected] = r.numbers[statusConnected].value(), maxConnections.value()
	if running := r.numbers[statusRunning]; running.ok {
		m[triage.Running] = triage.Of(max(0, float64(running.n)-1-float64(daemons)))
	}
	// Some versions let this count drift below zero, which shows as a huge number.
	if waits := r.numbers[statusLockWaits]; waits.n < 1<<24 {
		m[triage.DBLockWaits] = waits.value()
	}
	return m
}

// rates adds what happened since an earlier reading on the same connection.
func (r *mysqlReading) rates(before *mysqlReading, mariaDB bool, m *triage.Metrics) {
	span := r.at.Sub(before.at)
	grew := func(field int) triage.Value { return r.numbers[field].since(before.numbers[field]) }
	m[triage.DBReads] = perSecond(grew(statusSelects), r.own.selects-before.own.selects, span)
	m[triage.DBWrites] = perSecond(grew(statusWrites), 0, span)
	m[triage.DBEmpty] = perSecond(grew(statusEmpty), r.own.empty-before.own.empty, span)
	m[triage.DBRowsSent] = perSecond(r.rowsSent.since(before.rowsSent), r.own.rows-before.own.rows, span)
	m[triage.DBPrepared] = perSecond(grew(statusExecutions), 0, span)
	m[triage.DBSlow] = perSecond(grew(statusSlow), 0, span)
	ownLookups, rowsRead, refused := r.own.keyLookups-before.own.keyLookups, grew(statusInnodbRowsRead), grew(statusRefused)
	if mariaDB {
		ownLookups, rowsRead = 0, grew(statusRowsRead) // its performance_schema has no indexes
		// MariaDB counts a refusal as an aborted connection until its reserved slot is taken too.
		fullest := float64(max(r.numbers[statusConnected].n, before.numbers[statusConnected].n))
		if limit := m[triage.MaxConnected]; limit.OK && fullest >= 0.9*limit.V {
			refused.V = max(refused.V, grew(statusAborted).V)
		}
	}
	m[triage.DBKeyLookups] = perSecond(grew(statusKeyLookups), ownLookups, span)
	m[triage.DBRowsRead] = perSecond(rowsRead, r.own.rowsRead-min(r.own.rowsRead, before.own.rowsRead), span)
	m[triage.DBRefused] = perSecond(refused, 0, span)
}
