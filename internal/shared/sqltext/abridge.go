package sqltext

import "strings"

const (
	// MaxRead is the most of a statement's text that a Learner reads.
	MaxRead = 32 << 10
	// minCut is less than the shape of any digest that a server cuts short at its default of 1,024 bytes.
	minCut = 200
	// keptItems of a long select list are enough to know the statement by.
	keptItems = 3
)

// parseLong parses text, without most of its select list if it would not fit in MaxText.
// If the statement is long enough for its digest to be cut, head is how its shape begins.
func parseLong(text string) (sql SQL, head string) {
	if len(text) <= MaxText {
		sql = Parse(text)
		if len(sql.Shape) < minCut {
			return sql, ""
		}
		return sql, sql.Shape
	}
	s := scan(text[:min(len(text), MaxRead)])
	from, to := s.selectListTail()
	if from < 0 {
		sql = Parse(text)
		return sql, sql.Shape
	}
	head = s.shape()
	sql = Parse(text[:s.tokens[from].end()] + " ... " + text[s.tokens[to].at:])
	if s.private() { // perhaps for something that was left out
		sql.hideValues()
	}
	return sql, strings.Clone(head[:min(len(head), MaxText)])
}

// selectListTail returns the comma after the first few items of the outermost select list, and the FROM that ends it; or -1.
func (ts tokens) selectListTail() (comma, from int) {
	comma = -1
	depth, items := 0, 0
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth > 0:
		case t.is(","):
			items++
			if items == keptItems {
				comma = i
			}
		case t.is("FROM") && ts.get(0).is("SELECT"):
			return comma, i
		}
	}
	return -1, -1
}
