// Package sqltext reads MySQL statements, whole or cut short. Parse names a
// statement and says how much of it may be kept, Inspect decides whether it is
// safe to run or kill, and the rest turns an application's query into a cure's.
package sqltext

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

// MaxText is the most of a statement's text that is kept.
const MaxText = 2048

const maxValues = 16

// SQL is a statement taken apart, as far as naming it needs. No field holds a secret.
// It is no basis for deciding that a statement is harmless: Inspect is.
type SQL struct {
	// Shape has ? for each value and no comments. A statement's text, its
	// prepared form and the server's digest of it all have the same shape.
	Shape string
	// Private says that the values may be secrets or row data. Text is then the shape, and there are no Values.
	Private bool
	Text    string   // what may be shown and stored
	Values  []string // the first 16, unquoted, without those of LIMIT; none for a ?
	Columns []string // what each of Values is compared with, or ""
	// Call is alike for statements of one shape and the same values, private or not. It means nothing to another process.
	Call   uint64
	Table  string // the first one read
	Column string // the likeliest id column of the WHERE clause, by its name
	Select bool

	equals [maxValues]bool // which of Values pick rows by = or IN, as an id does and a time does not
}

var callSeed = maphash.MakeSeed()

// tokenRooms spare Parse most of its garbage, since a large server has it read hundreds of statements a second.
var tokenRooms = sync.Pool{New: func() any { return new(tokens) }}

// Parse accepts any text, cut short or not, and reads the first MaxText bytes.
func Parse(text string) SQL {
	text = text[:min(len(text), MaxText)]
	room := tokenRooms.Get().(*tokens)
	defer tokenRooms.Put(room)
	s := scanInto(*room, text)
	*room = s.tokens
	sql := SQL{Shape: s.shape(), Text: text, Select: s.selects(), Private: s.private(), Table: s.get(s.table()).text}
	sql.readValues(s.tokens)
	sql.Call = maphash.String(callSeed, sql.Shape+"\x00"+strings.Join(sql.Values, "\x00"))
	if sql.Private {
		sql.Shape = s.trusted().shape()
		sql.hideValues()
	}
	return sql
}

func (s *SQL) hideValues() {
	s.Private = true
	s.Text = s.Shape
	s.Values, s.Columns = nil, nil
}

// Keep returns what may be shown and stored of a statement: its text if it is
// a read that can carry no secret, and otherwise only its shape.
func Keep(text string) string { return Parse(text).Text }

func (s *SQL) readValues(ts tokens) {
	var column string
	var where, limit bool
	for i, t := range ts {
		switch t.kind {
		case keyword:
			where = where || t.is("WHERE")
			limit = t.is("LIMIT") || t.is("OFFSET")
			if !t.is("IN") {
				column = ""
			}
		case name:
			column = t.text
		case value, placeholder:
			if where && idLikeness(column) > idLikeness(s.Column) {
				s.Column = column
			}
			if t.kind == value && !limit && len(s.Values) < maxValues {
				s.equals[len(s.Values)] = where && (ts.get(i-1).is("=") || ts.get(i-2).is("IN"))
				s.Values, s.Columns = append(s.Values, t.text), append(s.Columns, column)
			}
		case symbol:
			if t.is("(") && ts.get(i-1).kind == name {
				column = ""
			}
		}
	}
}

// ID returns the value that Column is compared with.
func (s SQL) ID() (string, bool) {
	if i := slices.Index(s.Columns, s.Column); i >= 0 && s.Column != "" {
		return s.Values[i], true
	}
	return "", false
}

func idLikeness(column string) int {
	switch c := strings.ToLower(column); {
	case c == "":
		return 0
	case c == "id":
		return 4
	case strings.Contains(c, "tenant") || strings.Contains(c, "delet") || strings.HasPrefix(c, "is_") || c == "status":
		return 1
	case strings.HasSuffix(c, "id"):
		return 3
	}
	return 2
}

// table returns the index of the first table that is read, after any schema, or -1.
func (ts tokens) table() int {
	for i, t := range ts {
		if !t.is("FROM") {
			continue
		}
		i++
		if ts.get(i+1).is(".") && i+2 < len(ts) {
			i += 2
		}
		if ts.get(i).kind == name {
			return i
		}
	}
	return -1
}
