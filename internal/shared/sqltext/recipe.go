package sqltext

import (
	"slices"
	"strings"
)

// Source returns the table that a query reads, as it is written there, with
// any schema and quotes, and the first column that it compares with a ?.
func Source(query string) (table, column string) {
	ts := scan(query).tokens
	if i := ts.table(); i >= 0 {
		table = ts[i].raw
		if ts[i-1].is(".") {
			table = ts[i-2].raw + "." + table
		}
	}
	for i, t := range ts {
		if t.kind == name && ts.get(i+1).is("=") && ts.get(i+2).raw == "?" {
			return table, t.text
		}
	}
	return table, ""
}

// OnlyColumn returns the column of "SELECT column FROM …" as it is written, and "" for any other statement.
func OnlyColumn(query string) string {
	if ts := scan(query).tokens; ts.get(0).is("SELECT") && ts.get(1).kind == name && ts.get(2).is("FROM") {
		return ts[1].raw
	}
	return ""
}

// Recipe turns a statement that the application was seen to run into a query with a ? for
// the id in column. Without a whole example it starts from the shape, whose other ?s are
// left for the operator. A call without an alias is no field of a cached row, and is left out.
func Recipe(shape, example, column string) string {
	ts, ok := scan(example).bound(column)
	if !ok || len(example) >= MaxText {
		ts = scan(shape).tokens
	}
	if last := len(ts) - 1; ts.get(last).raw == "?" && ts.get(last-1).is("LIMIT") {
		ts = ts.replaced(last, last+1, "1")
	}
	for i := ts.table(); i > 0; i-- {
		if n := ts[i:].unnamedCall(); n > 0 {
			ts = ts.replaced(i, i+n, "")
		}
	}
	return ts.written()
}

// Selecting returns the query with another list of columns.
func Selecting(query, columns string) string {
	ts := scan(query).tokens
	if from := slices.IndexFunc(ts, func(t token) bool { return t.is("FROM") }); from > 0 {
		return "SELECT " + columns + " " + ts[from:].written()
	}
	return query
}

// bound puts a ? for the value that column is compared with, if there is just one.
func (ts tokens) bound(column string) (tokens, bool) {
	var found []int
	for i, t := range ts {
		if id := ts.get(i + 2); t.kind == name && strings.EqualFold(t.text, column) && ts.get(i+1).is("=") && (id.kind == value || id.raw == "?") {
			found = append(found, i+2)
		}
	}
	if len(found) != 1 {
		return nil, false
	}
	return ts.replaced(found[0], found[0]+1, "?"), true
}

// replaced puts raw in the place of ts[from:to], and keeps the gaps on either side.
func (ts tokens) replaced(from, to int, raw string) tokens {
	with := token{kind: placeholder, text: raw, raw: raw, at: ts[from].at}
	shift := with.end() - ts[to-1].end()
	for i := to; i < len(ts); i++ {
		ts[i].at += shift
	}
	if raw == "" {
		return slices.Delete(ts, from, to)
	}
	return slices.Replace(ts, from, to, with)
}

// unnamedCall is the length of the ", f(…)" that ts begins with, if that is a whole select item, or 0.
func (ts tokens) unnamedCall() int {
	if !ts.get(0).is(",") || ts.get(1).kind != name || !ts.get(2).is("(") {
		return 0
	}
	end := 3 + slices.IndexFunc(ts[3:], func(t token) bool { return t.is("(") || t.is(")") })
	if after := ts.get(end + 1); ts[end].is(")") && (after.is(",") || after.is("FROM")) {
		return end + 1
	}
	return 0
}

// MissingTests lists the columns that the conditions of seen test, and those of recipe do not.
func MissingTests(seen, recipe string) []string {
	have := scan(recipe).testedColumns()
	return slices.DeleteFunc(scan(seen).testedColumns(), func(column string) bool {
		return slices.ContainsFunc(have, func(h string) bool { return strings.EqualFold(h, column) })
	})
}

// testedColumns lists the columns in the WHERE, ON and HAVING clauses, each once.
func (ts tokens) testedColumns() (columns []string) {
	inCondition := false
	var outer []bool // inCondition, outside each open bracket
	for i, t := range ts {
		isColumn := t.kind == name && !ts.get(i+1).is("(") && !ts.get(i+1).is(".")
		switch {
		case t.is("("):
			outer = append(outer, inCondition)
		case t.is(")") && len(outer) > 0:
			inCondition, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case slices.ContainsFunc([]string{"WHERE", "ON", "HAVING"}, t.is):
			inCondition = true
		case slices.ContainsFunc([]string{"SELECT", "JOIN", "GROUP", "ORDER", "LIMIT", "FOR", "LOCK"}, t.is):
			inCondition = false
		case inCondition && isColumn && !slices.Contains(columns, t.text):
			columns = append(columns, t.text)
		}
	}
	return columns
}
