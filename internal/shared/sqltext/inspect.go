package sqltext

import (
	"slices"
	"strconv"
	"strings"
)

// Inspection is SQL read strictly enough to decide what may be run or killed: whatever is in doubt is not a read.
type Inspection struct {
	Text   string // without comments or a final semicolon
	Select bool   // one statement, which begins with SELECT or WITH
	// Read says that it is one SELECT that locks, assigns and exports nothing, and
	// does not end inside a quote or a comment. The caller must know that it was not cut elsewhere.
	Read bool
	// Opaque says that it calls a function that may write, or picks its rows by a variable.
	Opaque       bool
	Placeholders int
}

// Plain reports whether killing the statement can lose nothing but its answer, and its text says which rows it wants.
func (in Inspection) Plain() bool { return in.Read && !in.Opaque && in.Placeholders == 0 }

// harmless are the built-in functions and keywords that may stand before a bracket in a plain read.
var harmless = strings.Fields(`ABS AGAINST ALL AND ANY ANY_VALUE AS AVG BENCHMARK BETWEEN BIN_TO_UUID BINARY BY CASE CAST CEIL CEILING CHAR
	CHAR_LENGTH COALESCE CONCAT CONCAT_WS CONVERT CONVERT_TZ COUNT CRC32 CURDATE CURRENT_DATE CURRENT_TIMESTAMP DATE DATE_ADD DATE_FORMAT
	DATE_SUB DATEDIFF DAY DECIMAL DENSE_RANK DISTINCT ELSE EXISTS EXTRACT FIELD FIND_IN_SET FLOOR FORMAT FROM FROM_UNIXTIME GREATEST GROUP_CONCAT
	HAVING HEX HOUR IF IFNULL IN INDEX INSTR ISNULL JOIN JSON_ARRAY JSON_ARRAYAGG JSON_CONTAINS JSON_EXTRACT JSON_LENGTH JSON_OBJECT
	JSON_OBJECTAGG JSON_UNQUOTE JSON_VALUE KEY LAG LEAD LEAST LEFT LENGTH LIKE LOCATE LOWER LPAD MATCH MAX MD5 MIN MOD MONTH NOT NOW NULLIF
	ON OR OVER POW POWER RAND RANK REPEAT REPLACE RIGHT ROUND ROW ROW_NUMBER SELECT SHA1 SHA2 SLEEP SQRT STDDEV SUBSTR SUBSTRING SUBSTRING_INDEX SUM THEN
	TIMESTAMPDIFF TRIM TRUNCATE UNHEX UNION UNIX_TIMESTAMP UPPER USING UTC_TIMESTAMP UUID_TO_BIN WHEN WHERE YEAR`)

var notInRead = []string{"INTO", "UPDATE", "DELETE", "INSERT", "LOCK", "PROCEDURE", "NEXTVAL", "SETVAL", "GET_LOCK", "RELEASE_LOCK"}

// Inspect reads all of text, however long.
func Inspect(text string) Inspection {
	s := scan(text)
	in := Inspection{Text: s.written(), Select: s.selects() && !s.several, Opaque: s.escapedQuote}
	in.Read = in.Select && !s.executable && !s.unclosed
	where := false
	for i, t := range s.tokens {
		switch {
		case t.raw == "?":
			in.Placeholders++
		case s.spoilsRead(i):
			in.Read = false
		case t.is("WHERE"):
			where = true
		case t.is("@") && where, t.is("(") && s.callsUnknown(i):
			in.Opaque = true
		}
	}
	return in
}

func (ts tokens) spoilsRead(i int) bool {
	t := ts[i]
	word, before := strings.ToUpper(t.raw), strings.ToUpper(ts.get(i-1).raw)
	switch {
	case slices.Contains(notInRead, word), before == "FOR" && word == "SHARE", before == "VALUE" && word == "FOR":
		return true
	case before == ":" && word[0] == '=', word == "...": // an assignment; the server's mark of a cut
		return true
	case t.kind == value && t.raw == t.text && strings.Contains(word, "."):
		_, err := strconv.ParseFloat(strings.TrimSuffix(word, "E"), 64) // the server reads 1.INTO as two words
		return err != nil
	}
	return false
}

// callsUnknown reports whether this bracket opens the arguments of a function that is not known to be harmless.
func (ts tokens) callsUnknown(bracket int) bool {
	before := ts.get(bracket - 1)
	if before.raw == "" || before.kind == symbol && strings.ContainsAny(before.raw[:1], "(,=<>+-*/%|&!") {
		return false
	}
	return !slices.Contains(harmless, strings.ToUpper(before.raw)) || ts.get(bracket-2).is(".")
}

// written joins the tokens as they were written, with one space for each gap.
func (ts tokens) written() string {
	var b strings.Builder
	for i, t := range ts {
		if i > 0 && t.at > ts[i-1].end() {
			b.WriteByte(' ')
		}
		b.WriteString(t.raw)
	}
	return b.String()
}
