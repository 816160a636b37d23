package mysql

import (
	"database/sql"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var (
	statusNames = stats.StatusNames(stats.Selects, stats.Writes, stats.EmptyQueries, stats.KeyLookups, stats.InnodbRowsRead,
		stats.RowsRead, stats.Executions, stats.SlowQueries, stats.RefusedConnects, stats.AbortedConnects, stats.Uptime,
		stats.Connected, stats.Running, stats.LockWaits, stats.Prepared)
	statusQuery = stats.StatusQuery(statusNames)
)

const rowsSentQuery = "SELECT COUNT_STAR, SUM_ROWS_SENT, SUM_TIMER_WAIT, EVENT_NAME FROM performance_schema.events_statements_summary_global_by_event_name" +
	" WHERE EVENT_NAME IN ('statement/sql/select','statement/com/Execute')"

// rowsSentRow is the one counter that the status lacks.
var rowsSentRow = source.Row{Evidence: triage.EvidenceMySQL, Name: "performance_schema", Grants: schemaGrant, Budget: 0.004}

// reading is a server's counters at one moment.
type reading struct {
	numbers  stats.Status
	rowsSent stats.Counter
	executed *totals // by all prepared statements; nil if not read
	at       time.Time
	own      ownUse // so far, on this connection
}

func (r *reading) parseRowsSent(cells []sql.RawBytes) {
	sent, ok := parseTotals(cells)
	if !ok {
		return
	}
	r.rowsSent = stats.Known(r.rowsSent.N + sent.rows)
	if string(cells[3]) == "statement/com/Execute" {
		r.executed = &sent
	}
}

func (s *session) noteRowsSent(q *query, budget time.Duration) {
	switch {
	case q.err != nil:
		s.rest(&s.rowsSent, rowsSentRow, q.err)
		s.rowsSent.Gap.Partial = true
	case !q.ran:
	default:
		s.rowsSent.Grant()
		// It is of use only when read with each status, so it rests for a while instead of being spaced out.
		s.rowsCost.Add(q.cost)
		if s.rowsCost.N >= len(s.rowsCost.Recent) && s.rowsCost.Least() > budget {
			s.rowsSent.Deny(triage.Gap{Evidence: triage.EvidenceMySQL, Partial: true, Why: triage.M("gap.rows-sent-costly")}, retrySlow)
		}
	}
}

// ownRowsQuery is for MariaDB, which counts the rows that we read from performance_schema with the application's.
func (r *reading) ownRowsQuery() *query {
	return &query{text: "SHOW SESSION STATUS LIKE 'Rows_read'", row: func(cells []sql.RawBytes) { r.own.rowsRead = stats.ParseCounter(cells[1]).N }}
}

func (r *reading) uptime() time.Duration {
	return time.Duration(min(r.numbers[stats.Uptime].N, 1<<32)) * time.Second
}

// gauges takes the server's daemons and our own statement off the running threads.
func (r *reading) gauges(maxConnections stats.Counter, daemons int) (m triage.Metrics) {
	m[triage.Connected], m[triage.MaxConnected] = r.numbers[stats.Connected].Value(), maxConnections.Value()
	if running := r.numbers[stats.Running]; running.OK {
		m[triage.Running] = triage.Of(max(0, float64(running.N)-1-float64(daemons)))
	}
	// Some versions let this count drift below zero, which shows as a huge number.
	if waits := r.numbers[stats.LockWaits]; waits.N < 1<<24 {
		m[triage.DBLockWaits] = waits.Value()
	}
	return m
}

// rates adds what happened since an earlier reading on the same connection.
func (r *reading) rates(before *reading, mariaDB bool, m *triage.Metrics) {
	span := r.at.Sub(before.at)
	grew := func(field stats.StatusField) triage.Value { return r.numbers[field].Since(before.numbers[field]) }
	m[triage.DBReads] = source.PerSecond(grew(stats.Selects), r.own.selects-before.own.selects, span)
	m[triage.DBWrites] = source.PerSecond(grew(stats.Writes), 0, span)
	m[triage.DBEmpty] = source.PerSecond(grew(stats.EmptyQueries), r.own.empty-before.own.empty, span)
	m[triage.DBRowsSent] = source.PerSecond(r.rowsSent.Since(before.rowsSent), r.own.rows-before.own.rows, span)
	m[triage.DBPrepared] = source.PerSecond(grew(stats.Executions), 0, span)
	m[triage.DBSlow] = source.PerSecond(grew(stats.SlowQueries), 0, span)
	ownLookups := r.own.keyLookups - before.own.keyLookups
	rowsRead := grew(stats.InnodbRowsRead)
	refused := grew(stats.RefusedConnects)
	if mariaDB {
		ownLookups, rowsRead = 0, grew(stats.RowsRead) // its performance_schema has no indexes
		// MariaDB counts a refusal as an aborted connection until its reserved slot is taken too.
		fullest := float64(max(r.numbers[stats.Connected].N, before.numbers[stats.Connected].N))
		if limit := m[triage.MaxConnected]; limit.OK && fullest >= 0.9*limit.V {
			refused.V = max(refused.V, grew(stats.AbortedConnects).V)
		}
	}
	m[triage.DBKeyLookups] = source.PerSecond(grew(stats.KeyLookups), ownLookups, span)
	m[triage.DBRowsRead] = source.PerSecond(rowsRead, r.own.rowsRead-min(r.own.rowsRead, before.own.rowsRead), span)
	m[triage.DBRefused] = source.PerSecond(refused, 0, span)
}
