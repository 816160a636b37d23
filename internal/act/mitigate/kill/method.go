package kill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// killMethod is how this account ends a statement on this server.
type killMethod int

const (
	byConnection killMethod = iota
	byQueryID               // MariaDB can name the statement, and so cannot hit the connection's next one
	byProcedure             // RDS lets no account kill another's statement itself
)

// findKillMethod finds a way to end the statements of user, or names the grant that would give one.
func findKillMethod(ctx context.Context, db *sqlpool.Session, user string) (killMethod, error) {
	// ProxySQL answers this statement itself, if it is spelt as the mysql client spells it.
	comment, err := db.Query(ctx, "select @@version_comment limit 1")
	if err != nil {
		return 0, err
	}
	if strings.Contains(comment.Scalar(), "ProxySQL") {
		return 0, triage.Refuse("cure.no.kill-proxy", triage.Name(db.Target.Addr()))
	}
	var right conn.KillRight
	if !strings.HasPrefix(db.Account, user+"@") {
		ctx, cancel := context.WithTimeout(ctx, 2*sqlpool.StatementLimit)
		defer cancel()
		right, err = conn.RightToKill(ctx, db.Pinned)
	}
	switch {
	case err != nil:
		return 0, db.Target.Explain(err)
	case right.Grant != "":
		return 0, triage.Refuse("cure.no.grant", triage.Name(right.Grant))
	case right.ByProcedure:
		return byProcedure, nil
	case db.MariaDB:
		return byQueryID, nil
	}
	return byConnection, nil
}

// shown is the method as a plan prints it.
func (m killMethod) shown() triage.Msg {
	switch m {
	case byProcedure:
		return triage.M("cure.cmd.kill-call", triage.Name(conn.RDSKillQuery))
	case byQueryID:
		return triage.M("cure.cmd.kill-id")
	default:
		return triage.M("cure.cmd.kill")
	}
}

func (m killMethod) command(s statement) string {
	switch m {
	case byProcedure:
		return fmt.Sprintf("CALL %s(%d)", conn.RDSKillQuery, s.id)
	case byQueryID:
		return fmt.Sprintf("KILL QUERY ID %d", s.queryID)
	default:
		return fmt.Sprintf("KILL QUERY %d", s.id)
	}
}

// killIfStill kills a read unless it has ended. Where it can only aim at the connection, it looks again first.
func killIfStill(ctx context.Context, db *sqlpool.Session, method killMethod, s statement, listed time.Time) (bool, error) {
	if method != byQueryID {
		since := time.Since(listed)
		now, err := runningStatements(ctx, db, " AND ID = ?", s.id)
		// The same text that is younger than it should be is another run of it. TIME is in whole seconds.
		if again := cmp.Or(now...); err != nil || again.text != s.text || again.age < max(s.age, s.age+since-time.Second) {
			return false, err
		}
	}
	if s.waitsForLock() {
		return false, nil
	}
	err := db.Exec(ctx, method.command(s))
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch e.Number {
		case 1094, 1957: // It has gone.
			return false, nil
		case 1095:
			return false, triage.Refuse("cure.no.system-user", triage.Name(s.user), triage.Name(conn.QuoteAccount(db.Account)))
		case 1370:
			return false, triage.Refuse("cure.no.grant", triage.Name("GRANT EXECUTE ON PROCEDURE "+conn.RDSKillQuery+" TO "+conn.QuoteAccount(db.Account)))
		}
	}
	return err == nil, err
}
