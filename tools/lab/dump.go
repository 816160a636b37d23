package lab

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// dump returns the statements that make a small database's tables and rows again, on MySQL or MariaDB.
// The packages that start no service have no mysqldump.
func dump(ctx context.Context, db *sql.DB, database string) ([]byte, error) {
	tables, err := selectAll(ctx, db, "SHOW TABLES FROM "+database)
	if err != nil {
		return nil, err
	}
	var statements []string
	for _, table := range tables {
		name := fmt.Sprintf("%s.`%s`", database, table[0].String)
		definition, err := selectAll(ctx, db, "SHOW CREATE TABLE "+name)
		if err != nil {
			return nil, err
		}
		rows, err := selectAll(ctx, db, "SELECT * FROM "+name)
		if err != nil {
			return nil, err
		}
		// The servers do not know each other's collations.
		statements = append(statements, strings.ReplaceAll(definition[0][1].String, "utf8mb4_0900_ai_ci", "utf8mb4_general_ci"))
		for _, row := range rows {
			statements = append(statements, "INSERT INTO "+name+" VALUES ("+literals(row)+")")
		}
	}
	return []byte(strings.Join(statements, ";\n")), nil
}

func literals(row []sql.NullString) string {
	values := make([]string, len(row))
	for i, value := range row {
		values[i] = "NULL"
		if value.Valid {
			values[i] = fmt.Sprintf("UNHEX('%x')", value.String)
		}
	}
	return strings.Join(values, ",")
}

func selectAll(ctx context.Context, db *sql.DB, query string) (all [][]sql.NullString, err error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		row, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		all, err = append(all, row), rows.Scan(into...)
	}
	if err != nil {
		return nil, err
	}
	return all, rows.Err()
}
