package stats

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// MaxCells is the most columns that are kept of a row.
const MaxCells = 8

// Querier is a connection to MySQL.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// EachRow reads one result through cells, which are good until use returns. Columns names the cells of
// a SHOW statement, whose columns differ by server. Without it they come in order.
func EachRow(rows *sql.Rows, columns []string, cells []sql.RawBytes, use func([]sql.RawBytes)) error {
	sent, err := rows.Columns()
	if err != nil {
		return err
	}
	clear(cells)
	dest := make([]any, len(sent))
	for i, name := range sent {
		cell := i
		if columns != nil {
			cell = slices.IndexFunc(columns, func(wanted string) bool { return strings.EqualFold(wanted, name) })
		}
		if cell >= 0 && cell < len(cells) {
			dest[i] = &cells[cell]
		} else {
			dest[i] = new(sql.RawBytes) // read and dropped
		}
	}
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		use(cells)
	}
	return rows.Err()
}

func cellsOf(row []sql.NullString) []sql.RawBytes {
	return lists.Map(row, func(cell sql.NullString) sql.RawBytes { return sql.RawBytes(cell.String) })
}

// ask sends one statement by itself, where the poller would put it in a batch.
func ask(ctx context.Context, db Querier, query string, columns []string, use func([]sql.RawBytes), args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return EachRow(rows, columns, make([]sql.RawBytes, MaxCells), use)
}
