package stats

import (
	"bytes"
	"context"
	"database/sql"
	"slices"
	"strings"
)

// StatusField is one number of MySQL's global status, or the sum of several.
type StatusField int

const (
	Selects StatusField = iota
	Writes
	EmptyQueries
	KeyLookups
	InnodbRowsRead
	RowsRead
	Executions
	SlowQueries
	RefusedConnects
	AbortedConnects
	Uptime
	Connected
	Running
	LockWaits
	Prepared
	ProcedureCalls
	statusFieldCount
)

var statusFields = map[string]StatusField{
	"com_select": Selects, "com_insert": Writes, "com_insert_select": Writes, "com_update": Writes,
	"com_update_multi": Writes, "com_delete": Writes, "com_delete_multi": Writes, "com_replace": Writes,
	"com_replace_select": Writes, "empty_queries": EmptyQueries, "handler_read_key": KeyLookups,
	"innodb_rows_read": InnodbRowsRead, "rows_read": RowsRead, "com_stmt_execute": Executions,
	"slow_queries": SlowQueries, "connection_errors_max_connections": RefusedConnects, "aborted_connects": AbortedConnects,
	"uptime": Uptime, "threads_connected": Connected, "threads_running": Running,
	"innodb_row_lock_current_waits": LockWaits, "prepared_stmt_count": Prepared,
	"com_call_procedure": ProcedureCalls, "com_compound_sql": ProcedureCalls,
}

// Status holds the fields that were asked for.
type Status [statusFieldCount]Counter

// StatusNames are the server's names for the fields.
func StatusNames(fields ...StatusField) (names []string) {
	for name, field := range statusFields {
		if slices.Contains(fields, field) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// StatusQuery is SHOW, since performance_schema.global_status has no Com_select; by name, since that costs a fifth of the whole.
func StatusQuery(names []string) string {
	return "SHOW GLOBAL STATUS WHERE Variable_name IN ('" + strings.Join(names, "','") + "')"
}

// ReadStatus asks for the fields.
func ReadStatus(ctx context.Context, db Querier, fields ...StatusField) (Status, error) {
	var status Status
	err := ask(ctx, db, StatusQuery(StatusNames(fields...)), nil, status.Add)
	return status, err
}

// Add takes one row of StatusQuery. A value that is no count, such as ON or -1, stays unknown.
func (s *Status) Add(cells []sql.RawBytes) {
	var lower [40]byte
	name := lower[:copy(lower[:], cells[0])]
	for i, c := range name {
		if 'A' <= c && c <= 'Z' {
			name[i] += 'a' - 'A'
		}
	}
	field, wanted := statusFields[string(name)]
	if value := ParseCounter(bytes.TrimSpace(cells[1])); wanted && value.OK {
		s[field] = Known(s[field].N + value.N)
	}
}
