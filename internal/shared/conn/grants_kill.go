package conn

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// RDSKillQuery is the procedure that stands in for KILL QUERY on Amazon RDS and Aurora. It takes a connection's id.
const RDSKillQuery = "mysql.rds_kill_query"

// KillRight says how an account can end other users' statements. Its own need no grant.
type KillRight struct {
	// Grant is the statement that the account lacks, spelt for its server. It is empty if the account may kill.
	Grant string
	// ByProcedure says to CALL RDSKillQuery, since KILL QUERY would be refused.
	ByProcedure bool
}

// RightToKill asks the server. It sends only SHOW statements, which do not count as reads.
func RightToKill(ctx context.Context, db *Pinned) (KillRight, error) {
	lines, err := readColumn(ctx, db, "SHOW GRANTS", 0)
	if err != nil {
		return KillRight{}, err
	}
	var rights Rights
	for _, line := range lines {
		rights.Add(line)
	}
	if rights.all || rights.connectionAdmin || rights.super && superKills(db) {
		return KillRight{}, nil
	}
	switch rds, err := onRDS(ctx, db); {
	case err != nil:
		return KillRight{}, err
	case rds && (rights.executeRDSKill || rights.executeAll && !rights.executeRevoked):
		return KillRight{ByProcedure: true}, nil
	case rds:
		return KillRight{ByProcedure: true, Grant: grantStatement("EXECUTE ON PROCEDURE "+RDSKillQuery, db.Account)}, nil
	}
	privilege, err := killPrivilege(ctx, db)
	return KillRight{Grant: grantStatement(privilege+" ON *.*", db.Account)}, err
}

// superKills is false from MariaDB 11 on, where SUPER no longer includes the finer privileges.
func superKills(db *Pinned) bool {
	digits, _, _ := strings.Cut(strings.TrimPrefix(db.Version, "5.5.5-"), ".")
	major, _ := strconv.Atoi(digits)
	return !db.MariaDB || major < 11
}

// onRDS looks for the procedure. An account with no right on it cannot see it, so the server's own folder counts too.
func onRDS(ctx context.Context, db *Pinned) (bool, error) {
	found, err := readColumn(ctx, db, "SHOW PROCEDURE STATUS WHERE Db = 'mysql' AND Name = 'rds_kill_query'", 0)
	if err != nil || len(found) > 0 {
		return len(found) > 0, err
	}
	basedir, err := readColumn(ctx, db, "SHOW GLOBAL VARIABLES LIKE 'basedir'", 1)
	return len(basedir) > 0 && strings.HasPrefix(basedir[0], "/rdsdbbin/"), err
}

// killPrivilege is the least that this server offers: CONNECTION_ADMIN on MySQL 8, CONNECTION ADMIN on MariaDB 10.5, SUPER before them.
func killPrivilege(ctx context.Context, db *Pinned) (string, error) {
	names, err := readColumn(ctx, db, "SHOW PRIVILEGES", 0)
	for _, name := range names {
		name = strings.ToUpper(name)
		if name == "CONNECTION_ADMIN" || name == "CONNECTION ADMIN" {
			return name, nil
		}
	}
	return "SUPER", err
}

// readColumn returns one column of a statement's rows.
func readColumn(ctx context.Context, db *Pinned, statement string, column int) ([]string, error) {
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil || column >= len(names) {
		return nil, err
	}
	var value sql.NullString
	cells := make([]any, len(names))
	for i := range cells {
		cells[i] = new(sql.RawBytes)
	}
	cells[column] = &value
	var values []string
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		values = append(values, value.String)
	}
	return values, rows.Err()
}
