package mitigate

import (
	"regexp"
	"slices"
	"strings"
)

// statement is SQL read strictly enough to decide what may be run or killed: whatever is in doubt is not a read.
type statement struct {
	text         string // without comments or a final semicolon
	read         bool   // one SELECT that locks, assigns and exports nothing
	placeholders int
	// opaque says that it calls a function that may write, or picks its rows by a variable.
	opaque bool
}

// harmless are the built-in functions and keywords that may stand before a bracket in a plain read.
var harmless = strings.Fields(`ABS AGAINST ALL AND ANY ANY_VALUE AS AVG BENCHMARK BETWEEN BIN_TO_UUID BINARY BY CASE CAST CEIL CEILING CHAR
	CHAR_LENGTH COALESCE CONCAT CONCAT_WS CONVERT CONVERT_TZ COUNT CRC32 CURDATE CURRENT_DATE CURRENT_TIMESTAMP DATE DATE_ADD DATE_FORMAT
	DATE_SUB DATEDIFF DAY DECIMAL DENSE_RANK DISTINCT ELSE EXISTS EXTRACT FIELD FIND_IN_SET FLOOR FORMAT FROM FROM_UNIXTIME GREATEST GROUP_CONCAT
	HAVING HEX HOUR IF IFNULL IN INDEX INSTR ISNULL JOIN JSON_ARRAY JSON_ARRAYAGG JSON_CONTAINS JSON_EXTRACT JSON_LENGTH JSON_OBJECT
	JSON_OBJECTAGG JSON_UNQUOTE JSON_VALUE KEY LAG LEAD LEAST LEFT LENGTH LIKE LOCATE LOWER LPAD MATCH MAX MD5 MIN MOD MONTH NOT NOW NULLIF
	ON OR OVER POW POWER RAND RANK REPEAT REPLACE RIGHT ROUND ROW ROW_NUMBER SELECT SHA1 SHA2 SLEEP SQRT STDDEV SUBSTR SUBSTRING SUBSTRING_INDEX SUM THEN
	TIMESTAMPDIFF TRIM TRUNCATE UNHEX UNION UNIX_TIMESTAMP UPPER USING UTC_TIMESTAMP UUID_TO_BIN WHEN WHERE YEAR`)

var (
	// A quoted token ends at the first quote that no backslash or second quote escapes.
	sqlToken = regexp.MustCompile("(?s)^(?:\\s+|/\\*.*?\\*/|(?:#|--\\s)[^\\n]*|'(?:[^'\\\\]|\\\\.|'')*'|\"(?:[^\"\\\\]|\\\\.|\"\")*\"|`(?:[^`]|``)*`|[\\w$[:^ascii:]]+|:=|/\\*|.)")
	notRead  = []string{"INTO", "UPDATE", "DELETE", "INSERT", "LOCK", "PROCEDURE", "NEXTVAL", "SETVAL", "GET_LOCK", "RELEASE_LOCK", ":=", ";", "/*", "'", `"`, "`"}
)

func inspect(text string) statement {
	var s statement
	var kept strings.Builder
	var words []string
	doubt := false
	for rest := strings.TrimRight(text, "; \t\r\n"); rest != ""; {
		token := sqlToken.FindString(rest)
		rest = rest[len(token):]
		comment := len(token) > 2 && (token[:2] == "/*" || token[:2] == "--") || token[0] == '#'
		if comment || strings.TrimSpace(token) == "" {
			// The server runs what stands in these comments.
			doubt = doubt || strings.HasPrefix(token, "/*!") || strings.HasPrefix(token, "/*M!")
			if !strings.HasSuffix(kept.String(), " ") {
				kept.WriteByte(' ')
			}
			continue
		}
		// Where such a string ends depends on the sender's sql_mode.
		s.opaque = s.opaque || strings.Contains(token, `\`+token[:1])
		kept.WriteString(token)
		words = append(words, strings.ToUpper(token))
	}
	s.text = strings.TrimSpace(kept.String())

	where, before := false, ""
	for i, word := range words {
		switch {
		case word == "?":
			s.placeholders++
		case slices.Contains(notRead, word), word == "SHARE" && before == "FOR", word == "FOR" && before == "VALUE":
			doubt = true
		case word == "WHERE":
			where = true
		case word == "@":
			s.opaque = s.opaque || where
		case word == "(" && before != "" && !strings.ContainsAny(before[:1], "(,=<>+-*/%|&!"):
			s.opaque = s.opaque || !slices.Contains(harmless, before) || i > 1 && words[i-2] == "."
		}
		before = word
	}
	verb := first(slices.DeleteFunc(words, func(word string) bool { return word == "(" }))
	s.read = !doubt && (verb == "SELECT" || verb == "WITH")
	return s
}

// plain reports whether killing the statement can lose nothing but its answer, and its text says which rows it wants.
func (s statement) plain() bool { return s.read && !s.opaque && s.placeholders == 0 }
