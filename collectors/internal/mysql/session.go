package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// ownUse is our own part in a server's counters.
type ownUse struct{ selects, empty, rows, keyLookups, rowsRead uint64 }

// session is a pinned connection, and what is known only for as long as it lasts.
type session struct {
	*conn.Pinned
	ctx     context.Context // ending it destroys the connection
	abort   context.CancelFunc
	own     ownUse
	threads int // connected, at the last poll
	rtt     source.Timings
	learner *sqltext.Learner
	post    func(entries *triage.Detail) // to the worker, for the next sample
	cells   [stats.MaxCells]sql.RawBytes

	settings settings
	rowsSent source.Permit
	rowsCost source.Timings
	sources  []*running
	// The state of the sources that others draw on.
	processes  processList
	statements statementCounts
	activity   activity
}

// query is one statement of a batch.
type query struct {
	text string
	// columns names the cells of a SHOW statement, whose columns differ by server. Without it they come in order.
	columns []string
	// row is given each row's cells, which are good until it returns.
	row func(cells []sql.RawBytes)
	// lookups is what it adds to MySQL's Handler_read_key: one for each name that it asks for.
	lookups int
	// scans is how many rows the server goes through, beyond those that it sends.
	scans int

	ran  bool
	err  error
	cost time.Duration // of the server's time
}

// A timing includes the wait for a busy machine, which is when evidence is needed
// most. So no statement is held to cost more than its size can explain, at these
// prices, which are about three times those measured.
const (
	priceOfStatement = 500 * time.Microsecond
	priceOfRow       = 10 * time.Microsecond
	priceOfByte      = 10 * time.Nanosecond
	// Nor to cost less than this fraction of that, since results that arrive together cannot be timed apart.
	leastShare = 8
)

var errNoResult = errors.New("the server sent fewer results than statements")

func newSession(ctx context.Context, pinned *conn.Pinned) *session {
	s := &session{Pinned: pinned, learner: &sqltext.Learner{}}
	s.ctx, s.abort = context.WithCancel(ctx)
	return s
}

func (s *session) close() {
	_ = s.Close()
	s.abort()
}

// run sends the statements in one round trip, and the server runs them one after
// another. One that is refused has its err set, and the rest are sent again. The
// error returned is the loss of the connection.
func (s *session) run(queries ...*query) error {
	defer s.Sending()()
	for len(queries) > 0 {
		done, err := s.runUntilError(queries)
		if err == nil {
			return nil
		}
		if lost(err) {
			return err
		}
		queries[done].err = err
		// One that was refused outright was not counted.
		if conn.Classify(err) == conn.Slow {
			s.own.selects++
		}
		queries = queries[done+1:]
	}
	return nil
}

// lost reports whether an error came from the connection, rather than in answer to a statement.
func lost(err error) bool {
	kind := conn.Classify(err)
	return kind.Silent() || kind == conn.Other && !strings.HasPrefix(err.Error(), "Error ")
}

func (s *session) runUntilError(queries []*query) (done int, err error) {
	var text strings.Builder
	for i, q := range queries {
		if i > 0 {
			text.WriteByte(';')
		}
		text.WriteString(q.text)
	}
	mark := time.Now().Add(s.rtt.Least())
	rows, err := s.QueryContext(s.ctx, text.String())
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for i, q := range queries {
		if i > 0 && !rows.NextResultSet() {
			return i, cmp.Or(rows.Err(), errNoResult)
		}
		ceiling, err := s.readRows(rows, q)
		if err != nil {
			return i, err
		}
		now := time.Now()
		q.ran = true
		q.cost = min(max(ceiling/leastShare, now.Sub(mark)), ceiling)
		mark = now
	}
	return len(queries), nil
}

// readRows reads one result, and returns the most that it can have cost.
func (s *session) readRows(rows *sql.Rows, q *query) (ceiling time.Duration, err error) {
	var count, size int
	err = stats.EachRow(rows, q.columns, s.cells[:], func(cells []sql.RawBytes) {
		count++
		for _, cell := range cells {
			size += len(cell)
		}
		q.row(cells)
	})
	if err != nil {
		return 0, err
	}
	s.own.keyLookups += uint64(q.lookups)
	if strings.HasPrefix(q.text, "SELECT") {
		s.CountSelect()
		s.own.selects, s.own.rows = s.own.selects+1, s.own.rows+uint64(count)
		if count == 0 {
			s.own.empty++
		}
	}
	return priceOfStatement + time.Duration(count+q.scans)*priceOfRow + time.Duration(size)*priceOfByte, nil
}

// cut copies as much of a statement as is kept.
func cut(text []byte, limit int) string { return string(text[:min(len(text), limit)]) }
