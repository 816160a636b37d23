package mitigate

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/triage"
)

const sqlName = "(?:`[^`]+`|[\\w$]+)"

var (
	fromTable   = regexp.MustCompile(`(?i)\bFROM\s+(` + sqlName + `(?:\.` + sqlName + `)?)`)
	boundColumn = regexp.MustCompile("`?([\\w$]+)`?\\s*=\\s*\\?")
	// unnamedItem is a function call in a select list, after the first item, that has no alias.
	unnamedItem = regexp.MustCompile(`(?i),\s*\w+\([^()]*\)(\s*,|\s+FROM\b)`)
	urlID       = regexp.MustCompile(`([/=])\d+($|[/&.?])`)
	wordsOf     = regexp.MustCompile(`[A-Za-z_]\w*`)
	// selectedColumn is the one column of a SELECT of ids.
	selectedColumn = regexp.MustCompile(`(?i)^\s*SELECT\s+(` + sqlName + `)\s+FROM\b`)
)

// draftQuery turns the statement that the application was seen to run into a recipe. What it cannot
// fill in stays a ?, for the operator. A column without a name is no field of a cached row, and is left out.
func draftQuery(q triage.Query) string {
	draft := q.Shape
	if q.Column != "" && q.Example != "" && len(q.Example) < triage.MaxSQL {
		id := regexp.MustCompile("(?i)(\\b" + regexp.QuoteMeta(q.Column) + "`?\\s*=\\s*)(?:'[^']*'|-?\\d+|\\?)")
		if example := inspect(q.Example).text; len(id.FindAllString(example, 2)) == 1 {
			draft = id.ReplaceAllString(example, "$1?")
		}
	}
	if strings.HasSuffix(draft, " LIMIT ?") {
		draft = strings.TrimSuffix(draft, "?") + "1"
	}
	if from := fromTable.FindStringIndex(draft); from != nil {
		draft = unnamedItem.ReplaceAllString(draft[:from[1]], "$1") + draft[from[1]:]
	}
	return draft
}

// draftIDs proposes the SELECT of every id, from the family's recipe or the finding's query.
func draftIDs(f family, q triage.Query) string {
	if f.IDs != "" {
		return f.IDs
	}
	table, column := source(f.Query)
	if table == "" || column == "" {
		if table, _ = source(cmp.Or(q.Example, q.Shape)); table == "" || q.Column == "" {
			return ""
		}
		column = q.Column
	}
	return "SELECT " + column + " FROM " + table
}

// source returns the table that a recipe reads, as it is written there, and the column that it binds.
func source(query string) (table, column string) {
	if m := fromTable.FindStringSubmatch(query); m != nil {
		table = m[1]
	}
	if m := boundColumn.FindStringSubmatch(query); m != nil {
		column = m[1]
	}
	return table, column
}

// draftURL proposes the probe's page, with its number as the id.
func draftURL(probe string) string {
	u, err := url.Parse(probe)
	if err != nil || u.Host == "" || len(urlID.FindAllString(u.RequestURI(), 2)) != 1 {
		return ""
	}
	return u.Scheme + "://" + u.Host + urlID.ReplaceAllString(u.RequestURI(), "${1}"+idMark+"$2")
}

// missingTests lists the names in the application's WHERE clause that a recipe never mentions.
func missingTests(seen, recipe string) []string {
	_, where, _ := strings.Cut(seen, " WHERE ")
	have := wordsOf.FindAllString(strings.ToLower(recipe), -1)
	return distinct(slices.DeleteFunc(wordsOf.FindAllString(where, -1), func(word string) bool {
		// A shape spells keywords and functions in capitals; an alias is short.
		return word == strings.ToUpper(word) || len(word) < 3 || slices.Contains(have, strings.ToLower(word))
	}))
}
