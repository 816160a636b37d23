package sqltext

import (
	"slices"
	"strings"
)

type kind uint8

const (
	symbol kind = iota
	keyword
	name
	value
	placeholder
)

type token struct {
	kind kind
	text string // unquoted; a keyword or a function in capitals
	raw  string // as written
	at   int    // where raw begins
}

func (t token) end() int { return t.at + len(t.raw) }

// is reports whether t is this keyword or symbol, and not a name or a string that spells it.
func (t token) is(text string) bool { return t.text == text && (t.kind == symbol || t.kind == keyword) }

// tokens is a statement without its comments, spaces and semicolons.
type tokens []token

// get returns an empty symbol past either end, so that callers can look around freely.
func (ts tokens) get(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// selects reports whether the statement begins as a query does.
func (ts tokens) selects() bool {
	verb := ts.get(slices.IndexFunc(ts, func(t token) bool { return !t.is("(") }))
	return verb.is("SELECT") || verb.is("WITH")
}

// scanned is a text's tokens, and what makes them less than the whole truth.
type scanned struct {
	tokens
	several    bool // something follows a semicolon
	executable bool // has a /*! comment, whose contents the server runs
	unclosed   bool // ends inside a quote or a comment
	// escapedQuote says that a string has \' in it. Where it ends depends on the sender's sql_mode.
	escapedQuote bool
}

// A digest spells these in capitals, whatever the application wrote. Sorted.
var keywords = strings.Fields(`ALL AND AS ASC BETWEEN BY CASE CROSS DELETE DESC DISTINCT ELSE END EXISTS FALSE FOR FORCE
	FROM GROUP HAVING IN INDEX INNER INSERT INTERVAL INTO IS JOIN LEFT LIKE LIMIT LOCK NOT NULL OFFSET ON OR ORDER OUTER
	REPLACE RIGHT SELECT SET SHARE THEN TRUE UNION UPDATE USING VALUES WHEN WHERE WITH`)

// scan follows MySQL's rules, which general SQL lexers do not: for them --1 begins a comment, and would hide a FOR UPDATE.
func scan(text string) scanned { return scanInto(make(tokens, 0, 32), text) }

// scanInto overwrites room.
func scanInto(room tokens, text string) scanned {
	s := scanned{tokens: room[:0]}
	ended := false
	for at := 0; at < len(text); {
		if n := s.skip(text[at:]); n > 0 {
			ended = ended || text[at] == ';'
			at += n
			continue
		}
		t, n := s.read(text[at:])
		t.raw, t.at = text[at:at+n], at
		s.add(t)
		s.several = s.several || ended
		at += n
	}
	return s
}

// skip returns the length of the space, semicolon or comment that text begins with.
func (s *scanned) skip(text string) int {
	switch {
	case text[0] <= ' ' || text[0] == ';':
		return 1
	case strings.HasPrefix(text, "/*"):
		_, rest, closed := strings.Cut(text[2:], "*/")
		s.unclosed = s.unclosed || !closed
		s.executable = s.executable || strings.HasPrefix(text, "/*!") || strings.HasPrefix(text, "/*M!")
		return len(text) - len(rest)
	case text[0] == '#' || len(text) > 2 && text[:2] == "--" && text[2] <= ' ':
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	}
	return 0
}

// read returns the token that text begins with, and its length.
func (s *scanned) read(text string) (token, int) {
	switch c := text[0]; {
	case c == '`':
		return s.readQuoted(name, text)
	case c == '\'' || c == '"':
		return s.readQuoted(value, text)
	case c == '?':
		return token{kind: placeholder, text: "?"}, 1
	case strings.HasPrefix(text, "..."):
		return token{kind: placeholder, text: "..."}, 3
	case isDigit(c) || c == '-' && len(text) > 1 && isDigit(text[1]) && s.awaitsValue():
		n := 1 + wordLen(text[1:], true)
		return token{kind: value, text: text[:n]}, n
	case wordLen(text, false) > 0:
		return s.readWord(text)
	}
	n := max(1, len(text)-len(strings.TrimLeft(text, "<>=!")))
	return token{kind: symbol, text: strings.Replace(text[:n], "<>", "!=", 1)}, n
}

func (s *scanned) readWord(text string) (token, int) {
	n := wordLen(text, false)
	if strings.HasPrefix(text[n:], "'") && (n == 1 || text[0] == '_') { // x'…' and _utf8mb4'…' are one value
		t, quoted := s.readQuoted(value, text[n:])
		return t, n + quoted
	}
	upper := strings.ToUpper(text[:n])
	if _, found := slices.BinarySearch(keywords, upper); found {
		return token{kind: keyword, text: upper}, n
	}
	return token{kind: name, text: text[:n]}, n
}

// readQuoted reads to the end of text if the quote never closes.
func (s *scanned) readQuoted(k kind, text string) (token, int) {
	var b strings.Builder
	quote := text[0]
	for i := 1; i < len(text); i++ {
		more := i+1 < len(text)
		switch {
		case text[i] == '\\' && quote != '`' && more:
			i++
			s.escapedQuote = s.escapedQuote || text[i] == quote
		case text[i] == quote && more && text[i+1] == quote:
			i++
		case text[i] == quote:
			return token{kind: k, text: b.String()}, i + 1
		}
		b.WriteByte(text[i])
	}
	s.unclosed = true
	return token{kind: k, text: b.String()}, len(text)
}

func (s *scanned) add(t token) {
	last := len(s.tokens) - 1
	if before := s.get(last - 1).text; t.is("(") && s.get(last).kind == name && before != "INTO" && before != "." {
		s.tokens[last].text = strings.ToUpper(s.tokens[last].text) // a function, which digests spell either way
	}
	s.tokens = append(s.tokens, t)
}

// awaitsValue tells the minus of a negative number from a subtraction.
func (s *scanned) awaitsValue() bool {
	last := s.get(len(s.tokens) - 1)
	return last.kind == keyword || last.kind == symbol && last.text != ")"
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func wordLen(s string, dots bool) int {
	for i := range len(s) {
		c := s[i]
		inWord := isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80 || dots && c == '.'
		if !inWord {
			return i
		}
	}
	return len(s)
}
