package conn

import (
	"regexp"
	"slices"
	"strings"
)

// Rights is what SHOW GRANTS says of an account, which includes what its active roles give.
// The zero value may do nothing. It keeps no text: on MariaDB a line holds the password's hash.
type Rights struct {
	all, process, super, connectionAdmin bool // on the whole server
	// EXECUTE on the procedure of RDS: granted on it or its schema, or on everything and perhaps revoked for its schema.
	executeRDSKill, executeAll, executeRevoked bool
}

// grantLine splits "GRANT PROCESS, SELECT ON *.* TO ..." into its verb, its privileges and their object.
// Privileges are bare words, so the line of a role or of single columns does not match, whatever its names say.
var grantLine = regexp.MustCompile(`^(GRANT|REVOKE) ([A-Z0-9_, ]+?) ON (.+?) (?:TO|FROM) `)

// Add takes in one line of SHOW GRANTS.
func (r *Rights) Add(line string) {
	m := grantLine.FindStringSubmatch(line)
	if m == nil {
		return
	}
	verb, object := m[1], m[3]
	privileges := strings.Split(strings.ReplaceAll(m[2], ", ", ","), ",")
	has := func(name string) bool { return slices.Contains(privileges, name) }
	all := has("ALL PRIVILEGES")
	execute := all || has("EXECUTE")
	// Names are in backticks, or in double quotes under ANSI_QUOTES.
	switch name := strings.NewReplacer("`", "", `"`, "").Replace(object); {
	case verb == "REVOKE":
		r.executeRevoked = r.executeRevoked || execute && name == "mysql.*"
	case object == "*.*":
		r.all = r.all || all
		r.process = r.process || has("PROCESS")
		r.super = r.super || has("SUPER")
		r.connectionAdmin = r.connectionAdmin || has("CONNECTION_ADMIN") || has("CONNECTION ADMIN")
		r.executeAll = r.executeAll || execute
	case name == "mysql.*" || name == "PROCEDURE "+RDSKillQuery:
		r.executeRDSKill = r.executeRDSKill || execute
	}
}

// SeesOthers reports whether the process list shows the account other users' statements.
func (r *Rights) SeesOthers() bool { return r.all || r.process }

// ProcessGrant spells the grant that lets an account see other users' statements.
// Here and below, account is user@host, as CURRENT_USER() gives it.
func ProcessGrant(account string) string { return grantStatement("PROCESS ON *.*", account) }

// SelectGrant spells the grant that lets an account read an object that is written as in SQL, such as performance_schema.*.
func SelectGrant(account, object string) string { return grantStatement("SELECT ON "+object, account) }

func grantStatement(what, account string) string {
	return "GRANT " + what + " TO " + QuoteAccount(account)
}

// QuoteAccount spells user@host as 'user'@'host'. A user's name may hold an @ itself.
func QuoteAccount(account string) string {
	escape := strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace
	at := strings.LastIndexByte(account, '@')
	if at < 0 {
		return "'" + escape(account) + "'"
	}
	return "'" + escape(account[:at]) + "'@'" + escape(account[at+1:]) + "'"
}
