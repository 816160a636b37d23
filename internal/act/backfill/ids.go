package backfill

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// IDPage ids take a few milliseconds to read, so no statement holds up an ALTER and the reads queued behind it.
const IDPage = 10_000

// IDList is a SELECT of every id, which is read in pages by the id's index.
type IDList struct {
	Query   string
	Column  string // quoted
	Integer bool
	Binary  bool
	// Spelling, if set, is how the application writes a binary id: one of spellingNames.
	Spelling string
	Count    int // exact, unless counting would have taken more than a few seconds
}

// PlanIDs lists the field, checks the query and counts its ids.
func PlanIDs(ctx context.Context, p *cure.Planner, f cure.Family) (*IDList, error) {
	s := sqltext.Inspect(p.Text(cure.OptIDs, draftIDs(f, p.Query())))
	if s.Text == "" {
		return nil, triage.Refuse("cure.no.ids", triage.Pattern(f.Name()))
	}
	if !s.Read || s.Placeholders > 0 {
		return nil, triage.Refuse("cure.bad.ids")
	}
	l := &IDList{Query: s.Text}
	table, _ := sqltext.Source(l.Query)
	empty, err := p.DB.Query(ctx, "SELECT * FROM ("+l.Query+") ids LIMIT 0")
	if err != nil {
		return nil, p.DB.WithGrant(err, table)
	}
	if len(empty.Columns) != 1 {
		return nil, triage.Refuse("cure.bad.ids")
	}
	l.Column, l.Integer = sqlpool.QuoteName(empty.Columns[0].Name()), isInteger(empty.Columns[0])
	kind := empty.Columns[0].DatabaseTypeName()
	l.Binary = strings.HasSuffix(kind, "BINARY") || strings.HasSuffix(kind, "BLOB")

	statement, _ := l.page(nil, IDPage)
	explained, err := p.DB.Query(ctx, "EXPLAIN FORMAT=TRADITIONAL "+statement)
	if err != nil {
		explained = sqlpool.Result{} // A view needs a further grant to be explained.
	}
	estimate, sorts := 0, false
	for _, row := range explained.Rows {
		cell := func(name string) string {
			if i := slices.IndexFunc(explained.Columns, func(c *sql.ColumnType) bool { return c.Name() == name }); i >= 0 {
				return row[i].String
			}
			return ""
		}
		rows, _ := strconv.Atoi(cell("rows"))
		estimate, sorts = max(estimate, rows), sorts || strings.Contains(cell("Extra"), "filesort")
	}
	if sorts && estimate > 10*IDPage {
		return nil, triage.Refuse("cure.no.index", triage.Name(l.Column))
	}
	return l, l.countIDs(ctx, p.DB, table)
}

func (l *IDList) countIDs(ctx context.Context, db *sqlpool.Session, table string) error {
	const page = 10 * IDPage
	var after *string
	for began := time.Now(); time.Since(began) < 5*time.Second; {
		statement, args := l.page(after, page)
		r, err := db.Query(ctx, "SELECT COUNT(*), MAX("+l.Column+") FROM ("+statement+") page", args...)
		if err != nil {
			return err
		}
		n, _ := strconv.Atoi(r.Scalar())
		l.Count += n
		if n < page {
			return nil
		}
		after = &r.Rows[0][1].String
	}
	name := strings.Trim(table[strings.LastIndex(table, ".")+1:], "`")
	r, err := db.Query(ctx, "SELECT MAX(TABLE_ROWS) FROM information_schema.TABLES WHERE TABLE_NAME = ?", name)
	estimate, _ := strconv.Atoi(r.Scalar())
	l.Count = max(l.Count, estimate)
	return err
}

func (l *IDList) page(after *string, size int) (string, []any) {
	where, args := " IS NOT NULL", []any(nil)
	if after != nil {
		bound, _ := Bind(*after, l.Integer)
		where, args = " > ?", []any{bound}
	}
	return "SELECT " + l.Column + " FROM (" + l.Query + ") ids WHERE " + l.Column + where + " ORDER BY " + l.Column + " LIMIT " + strconv.Itoa(size), args
}

// Each hands over every id, a page at a time.
func (l *IDList) Each(ctx context.Context, db *sqlpool.Session, visit func(ids []string) error) error {
	for after := (*string)(nil); ; {
		statement, args := l.page(after, IDPage)
		r, err := db.Query(ctx, statement, args...)
		if err != nil {
			return err
		}
		ids := make([]string, len(r.Rows))
		for i, row := range r.Rows {
			ids[i] = SpellID(l.Spelling, row[0].String)
		}
		if err := visit(ids); err != nil || len(ids) < IDPage {
			return err
		}
		after = &r.Rows[IDPage-1][0].String
	}
}

// Has reports whether the table holds the id, byte for byte.
func (l *IDList) Has(ctx context.Context, db *sqlpool.Session, id string) (bool, error) {
	bound, _ := Bind(id, l.Integer)
	r, err := db.Query(ctx, "SELECT "+l.Column+" FROM ("+l.Query+") ids WHERE "+l.Column+" = ? LIMIT 1", bound)
	return len(r.Rows) > 0 && r.Scalar() == id, err
}

// SpellNone reports whether the family has live keys and none of them holds one of the ids, as when keys are hashes of a URL.
func (l *IDList) SpellNone(ctx context.Context, db *sqlpool.Session, f cure.Family, live []keyspace.Location) (bool, error) {
	for _, s := range live[:min(len(live), keysRead)] {
		if listed, err := l.Has(ctx, db, f.IDOf(s.Key)); listed || err != nil {
			return false, err
		}
	}
	return len(live) > 0, nil
}

// SpellingNames are the ways in which an application may write a binary id.
var SpellingNames = []string{"raw", "hex", "HEX", "uuid", "UUID"}

func SpellID(spelling, raw string) string {
	if spelling == "" || spelling == "raw" {
		return raw
	}
	id := hex.EncodeToString([]byte(raw))
	if strings.EqualFold(spelling, "uuid") && len(id) == 32 {
		id = id[:8] + "-" + id[8:12] + "-" + id[12:16] + "-" + id[16:20] + "-" + id[20:]
	}
	if spelling == strings.ToUpper(spelling) {
		return strings.ToUpper(id)
	}
	return id
}

// RawID undoes spellID, if the id is spelt that way.
func RawID(spelling, id string) string {
	if spelling == "raw" {
		return id
	}
	raw, _ := hex.DecodeString(strings.ReplaceAll(id, "-", ""))
	return string(raw)
}

// draftIDs proposes the SELECT of every id, from the family's recipe or the finding's query.
func draftIDs(f cure.Family, q triage.Query) string {
	if f.IDs != "" {
		return f.IDs
	}
	table, column := sqltext.Source(f.Query)
	if table == "" || column == "" {
		table, _ = sqltext.Source(cmp.Or(q.Example, q.Shape))
		if table == "" || q.Column == "" {
			return ""
		}
		column = q.Column
	}
	return "SELECT " + column + " FROM " + table
}
