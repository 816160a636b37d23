package kill

import (
	"cmp"
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// statement is a statement that is running.
type statement struct {
	id, queryID        uint64 // the second only on MariaDB
	user, schema, text string
	host, state        string
	nesting            nesting
	age                time.Duration
}

// pile is identical plain reads on one server, oldest first.
type pile struct {
	server             *conn.MySQL
	user, schema, text string
	reads              []statement
	method             killMethod
	listed             time.Time // when the reads had these ages
}

func (a pile) same(b pile) bool {
	return a.server == b.server && a.user == b.user && a.schema == b.schema && a.text == b.text
}

// victims spares the oldest, which are nearest to filling the key, and the youngest, which may be about to end.
func (a pile) victims(spare int) []statement {
	return slices.DeleteFunc(slices.Clone(a.reads[min(spare, len(a.reads)):]), func(s statement) bool { return s.age < time.Second })
}

func (s statement) unproven() bool { return s.nesting == unproven }

func (s statement) waitsForLock() bool { return strings.Contains(strings.ToLower(s.state), "lock") }

func runningStatements(ctx context.Context, db *sqlpool.Session, where string, args ...any) ([]statement, error) {
	r, err := db.Query(ctx, stats.ExecutingQuery(db.MariaDB)+where, args...)
	sessions := make([]statement, len(r.Rows))
	for i, row := range r.Rows {
		p := stats.ProcessOf(row)
		sessions[i] = statement{
			id: p.ID(), queryID: p.QueryID(), user: string(p.User()), schema: string(p.Schema()),
			text: string(p.WholeText()), host: string(p.Client()), state: string(p.State()), age: p.Age(),
		}
	}
	slices.SortStableFunc(sessions, func(a, b statement) int { return cmp.Or(cmp.Compare(b.age, a.age), cmp.Compare(a.id, b.id)) })
	return sessions, err
}

// leftOut counts the reads that join no pile.
type leftOut struct {
	hidden     int // the server shows ? for their values
	partOfMore int
	unproven   int // they may be inside a procedure
}

// findPiles groups the plain reads that have written and locked nothing.
func findPiles(ctx context.Context, db *sqlpool.Session, despiteProcedures bool) (piles []pile, left leftOut, err error) {
	sessions, err := runningStatements(ctx, db, "")
	if err != nil {
		return nil, left, err
	}
	// Read second: a statement that is still running at its kill was running now, in this very transaction.
	writers, err := findWriters(ctx, db)
	if err != nil {
		return nil, left, err
	}
	findNesting(ctx, db, sessions)
	for _, s := range sessions {
		if len(s.text) >= maxText || writers[s.id] {
			continue
		}
		read := sqltext.Inspect(s.text)
		if read.Read && read.Placeholders > 0 {
			left.hidden++
		}
		if !read.Plain() {
			continue
		}
		if s.nesting == partOfMore {
			left.partOfMore++
			continue
		}
		if s.unproven() && !despiteProcedures {
			left.unproven++
			continue
		}
		a := pile{server: db.Target, user: s.user, schema: s.schema, text: read.Text}
		i := slices.IndexFunc(piles, a.same)
		if i < 0 {
			i, piles = len(piles), append(piles, a)
		}
		piles[i].reads = append(piles[i].reads, s)
	}
	return piles, left, nil
}

// findWriters returns the connections whose transactions have written or hold locks. InnoDB renews that
// list only once nobody has read it for 0.1 s, so it counts only if it shows this very statement.
func findWriters(ctx context.Context, db *sqlpool.Session) (map[uint64]bool, error) {
	if err := db.Exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := cure.CleanupContext(ctx)
		defer cancel()
		if db.Exec(ctx, "ROLLBACK") != nil {
			_ = db.Close() // Its snapshot must serve no later cure.
		}
	}()
	for range 20 {
		nonce := rand.Text()
		r, err := db.Query(ctx, "SELECT trx_mysql_thread_id, trx_query LIKE '%"+nonce+"%',"+
			" trx_rows_modified + trx_rows_locked + trx_lock_structs + trx_tables_locked FROM information_schema.INNODB_TRX")
		if conn.Classify(err) == conn.Forbidden {
			return nil, triage.Refuse("cure.no.grant", triage.Name(conn.ProcessGrant(db.Account)))
		} else if err != nil {
			return nil, err
		}
		writers, fresh := map[uint64]bool{}, false
		for _, row := range r.Rows {
			id, _ := strconv.ParseUint(row[0].String, 10, 64)
			writers[id], fresh = row[2].String != "0", fresh || row[1].String == "1"
		}
		if fresh {
			return writers, nil
		}
		if err := cure.Pause(ctx, 110*time.Millisecond+mathrand.N(300*time.Millisecond)); err != nil { //nolint:gosec // Random, so as not to keep step with another reader of the list.
			return nil, err
		}
	}
	return nil, triage.Refuse("cure.no.transactions")
}
