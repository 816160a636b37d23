package sqltext

import "regexp"

var (
	// MariaDB's SET STATEMENT ... FOR is only a prefix to another statement.
	wrapsAnother = regexp.MustCompile(`(?i)^SET STATEMENT |\bFROM\b`)
	setUp        = regexp.MustCompile(`(?i)^(SET|USE|BEGIN|START TRANSACTION|RESET CONNECTION)\b|^(ROLLBACK|SELECT \?( AS \S+)?)$|^SELECT (@@|(VERSION|DATABASE|SCHEMA) ?\()`)
)

// SetsUp reports whether a shape only prepares or tests a connection, as drivers and pools do: it touches no table.
func SetsUp(shape string) bool { return setUp.MatchString(shape) && !wrapsAnother.MatchString(shape) }
