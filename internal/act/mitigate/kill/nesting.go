package kill

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
)

// nesting is whether a read is a statement of its own. The process list shows a SELECT inside a procedure as it shows any
// other, and killing that one drops the procedure's later writes. It shows a function or a trigger as the statement
// that called it, and an event under another command, so those never look like plain reads.
type nesting int

const (
	unproven nesting = iota
	topLevel
	partOfMore // it is inside a stored program, or directly follows a write on its connection
)

// findNesting fills in each read's standing from the best that the server shows to this account.
func findNesting(ctx context.Context, db *sqlpool.Session, reads []statement) {
	shown := shownNesting(ctx, db)
	neverCalled, byAddress := noProcedureCalled(ctx, db), showsAddresses(ctx, db)
	procedures := procedureTexts(ctx, db)
	for i := range reads {
		switch s := &reads[i]; {
		case shown[s.id] != unproven:
			s.nesting = shown[s.id]
		case neverCalled:
			s.nesting = topLevel
		case runsAsDefiner(s.host, byAddress), slices.ContainsFunc(procedures, func(text string) bool { return strings.Contains(text, s.text) }):
			s.nesting = partOfMore
		}
	}
}

// shownNesting asks performance_schema, by connection. It is empty without the grant, the consumer or the instrument.
func shownNesting(ctx context.Context, db *sqlpool.Session) map[uint64]nesting {
	const withinASecond = "1000000000000" // in picoseconds
	open, _ := db.Query(ctx, "SELECT t.PROCESSLIST_ID, COUNT(*) = 1"+
		" AND MAX(s.EVENT_NAME) IN ('statement/sql/select', 'statement/sql/execute_sql', 'statement/com/Execute')"+
		" FROM performance_schema.events_statements_current s JOIN performance_schema.threads t USING (THREAD_ID)"+
		" WHERE s.END_EVENT_ID IS NULL AND EXISTS (SELECT 1 FROM performance_schema.setup_instruments"+
		" WHERE NAME = 'statement/sp/stmt' AND ENABLED = 'YES') GROUP BY t.PROCESSLIST_ID")
	// Statements that are sent together, or one after another in autocommit, may be one piece of work.
	afterWrite, _ := db.Query(ctx, "SELECT t.PROCESSLIST_ID, 0"+
		" FROM performance_schema.events_statements_current s JOIN performance_schema.threads t USING (THREAD_ID)"+
		" JOIN performance_schema.events_statements_history h USING (THREAD_ID)"+
		" JOIN (SELECT THREAD_ID, MAX(EVENT_ID) AS latest FROM performance_schema.events_statements_history"+
		" WHERE EVENT_NAME NOT IN ('statement/com/Prepare', 'statement/com/Close stmt') GROUP BY THREAD_ID) previous USING (THREAD_ID)"+
		" WHERE s.END_EVENT_ID IS NULL AND h.EVENT_ID = previous.latest AND h.ROWS_AFFECTED > 0 AND s.TIMER_START < h.TIMER_END + "+withinASecond)
	standings := map[uint64]nesting{}
	for _, row := range slices.Concat(open.Rows, afterWrite.Rows) {
		id, _ := strconv.ParseUint(row[0].String, 10, 64)
		standings[id] = partOfMore
		if row[1].String == "1" {
			standings[id] = topLevel
		}
	}
	return standings
}

// noProcedureCalled needs no grant. A call counts from the moment that it begins.
func noProcedureCalled(ctx context.Context, db *sqlpool.Session) bool {
	calls, _ := db.Status(ctx, stats.ProcedureCalls)
	return calls == stats.Known(0)
}

// showsAddresses reports whether the process list gives clients by address, and never by name.
func showsAddresses(ctx context.Context, db *sqlpool.Session) bool {
	r, _ := db.Query(ctx, "SELECT @@skip_name_resolve")
	return r.Scalar() == "1"
}

// runsAsDefiner reports whether a process list's HOST is an account's pattern, such as "%:50492", and not a client's.
// A procedure shows its definer's, unless it is SQL SECURITY INVOKER.
func runsAsDefiner(host string, byAddress bool) bool {
	colon := strings.LastIndex(host, ":") // A client on the Unix socket has no port.
	return strings.ContainsAny(host, "%/") || byAddress && colon >= 0 && net.ParseIP(host[:colon]) == nil
}

// procedureTexts returns the bodies that the account may read, which is none with the least grants.
func procedureTexts(ctx context.Context, db *sqlpool.Session) []string {
	r, _ := db.Query(ctx, "SELECT ROUTINE_DEFINITION FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'PROCEDURE' AND ROUTINE_SCHEMA <> 'sys'")
	texts := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		texts[i] = row[0].String
	}
	return texts
}
