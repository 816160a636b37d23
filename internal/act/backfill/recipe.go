package backfill

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Recipe reads one id's row, and encodes it as the application would.
type Recipe struct {
	Query, Encoding string
	Table, Column   string
	Integer         bool // the id column's type
	// idAt is the id's place in the row, or -1 if the query leaves it out.
	idAt int
	// unchecked names the columns that were NULL in every row compared, so that nothing shows how the application
	// writes them. A row with a value in one is not cached, and is counted in leftOut.
	unchecked []string
	LeftOut   int
	columns   []string
	// ReadTime is that of the quickest read of a row so far.
	ReadTime time.Duration
}

// NewRecipe checks the query, and asks the server for the type of its id.
func NewRecipe(ctx context.Context, db *sqlpool.Session, query, encoding string) (*Recipe, error) {
	s := sqltext.Inspect(query)
	r := &Recipe{Query: s.Text, Encoding: encoding}
	r.Table, r.Column = sqltext.Source(s.Text)
	if !s.Read || s.Placeholders != 1 || r.Table == "" || r.Column == "" {
		return nil, triage.Refuse("cure.bad.query")
	}
	empty, err := db.Query(ctx, r.Query, nil)
	if err != nil {
		return nil, db.WithGrant(err, r.Table)
	}
	for _, c := range empty.Columns {
		r.columns = append(r.columns, c.Name())
	}
	r.idAt = slices.IndexFunc(empty.Columns, func(c *sql.ColumnType) bool { return strings.EqualFold(c.Name(), r.Column) })
	if encoding == config.EncodingString && len(empty.Columns) != 1 {
		return nil, triage.Refuse("cure.bad.one-column")
	}
	if r.idAt >= 0 {
		r.Integer = isInteger(empty.Columns[r.idAt])
		return r, nil
	}
	empty, err = db.Query(ctx, r.spellingQuery(), nil)
	if err != nil {
		return nil, triage.Refuse("cure.bad.id-column", triage.Name(r.Column))
	}
	r.Integer = isInteger(empty.Columns[0])
	return r, nil
}

func (r *Recipe) spellingQuery() string {
	return "SELECT " + sqlpool.QuoteName(r.Column) + " FROM " + r.Table + " WHERE " + sqlpool.QuoteName(r.Column) + " = ? LIMIT 1"
}

func isInteger(c *sql.ColumnType) bool { return strings.HasSuffix(c.DatabaseTypeName(), "INT") }

// Bind gives an id its column's type. It reports false for one that an integer column would round or trim to fit.
func Bind(id string, integer bool) (any, bool) {
	if !integer {
		return id, true
	}
	if n, err := strconv.ParseInt(id, 10, 64); err == nil && strconv.FormatInt(n, 10) == id {
		return n, true
	}
	if n, err := strconv.ParseUint(id, 10, 64); err == nil && strconv.FormatUint(n, 10) == id {
		return n, true
	}
	return id, false
}

// Read returns the value for id, or false unless exactly one row has that id, spelt byte for byte.
// The application would never invalidate product:007.
func (r *Recipe) Read(ctx context.Context, db *sqlpool.Session, id string) (keyspace.Value, bool, error) {
	bound, exact := Bind(id, r.Integer)
	if !exact {
		return keyspace.Value{}, false, nil
	}
	began := time.Now()
	found, err := db.Query(ctx, r.Query, bound)
	took := time.Since(began)
	r.ReadTime = min(cmp.Or(r.ReadTime, took), took)
	if err != nil || len(found.Rows) != 1 {
		return keyspace.Value{}, false, err
	}
	switch {
	case r.idAt >= 0:
		exact = found.Rows[0][r.idAt].String == id
	case !r.Integer:
		spelt, err := db.Query(ctx, r.spellingQuery(), bound)
		if err != nil {
			return keyspace.Value{}, false, err
		}
		exact = spelt.Scalar() == id
	}
	if !exact {
		return keyspace.Value{}, false, nil
	}
	for i, cell := range found.Rows[0] {
		if cell.Valid && slices.Contains(r.unchecked, found.Columns[i].Name()) {
			r.LeftOut++
			return keyspace.Value{}, false, nil
		}
	}
	return encode(r.Encoding, found.Columns, found.Rows[0])
}

func encode(encoding string, columns []*sql.ColumnType, row []sql.NullString) (keyspace.Value, bool, error) {
	switch encoding {
	case config.EncodingString:
		return keyspace.StringValue(row[0].String), row[0].Valid, nil
	case config.EncodingHash:
		v := keyspace.Value{Hash: true}
		for i, cell := range row {
			if cell.Valid {
				v.Parts = append(v.Parts, columns[i].Name(), cell.String)
			}
		}
		return v, len(v.Parts) > 0, nil
	}
	var fields []string
	for i, cell := range row {
		kind, text := strings.TrimPrefix(columns[i].DatabaseTypeName(), "UNSIGNED "), cell.String
		switch {
		case !cell.Valid:
			text = "null"
		case !utf8.ValidString(text):
			return keyspace.Value{}, false, triage.Refuse("cure.bad.binary-column", triage.Name(columns[i].Name()))
		case !json.Valid([]byte(text)) || !isInteger(columns[i]) && !slices.Contains([]string{"DECIMAL", "FLOAT", "DOUBLE", "YEAR", "JSON"}, kind):
			text = jsonString(text)
		}
		fields = append(fields, jsonString(columns[i].Name())+":"+text)
	}
	return keyspace.StringValue("{" + strings.Join(fields, ",") + "}"), true, nil
}

func jsonString(s string) string {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(s) // Any string encodes.
	return strings.TrimSpace(b.String())
}

// sameNumber holds for 19.9 and 19.90, and keeps every digit of a long id.
func sameNumber(a, b string) bool {
	x, _, errX := big.ParseFloat(a, 10, 256, big.ToNearestEven)
	y, _, errY := big.ParseFloat(b, 10, 256, big.ToNearestEven)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
