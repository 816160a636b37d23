package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

// The tables, columns and variables whose values let someone in have one of secretParts anywhere in their name, or one of secretWords as a word.
var (
	secretParts = strings.Fields(`passw passphrase passcode secret token session credential authentication apikey api_key accesskey access_key
		privatekey private_key authkey auth_key license_key activation_key cardn card_n`)
	secretWords = strings.Fields(`pass pw pwd pin otp totp salt nonce jwt cvv ssn`)
)

// IsSecretName reports whether the values of a table, column or variable of this name let someone in.
func IsSecretName(name string) bool {
	lower := strings.ToLower(name)
	if slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(lower, part) }) {
		return true
	}
	isLower := func(i int) bool { return name[i] >= 'a' && name[i] <= 'z' }
	isUpper := func(i int) bool { return name[i] >= 'A' && name[i] <= 'Z' }
	from := 0
	for i := range len(name) + 1 {
		letter := i < len(name) && (isLower(i) || isUpper(i))
		if letter && (i == from || isLower(i) || isUpper(i-1)) {
			continue
		}
		if slices.Contains(secretWords, strings.ToLower(name[from:i])) {
			return true
		}
		from = i
		if !letter {
			from++
		}
	}
	return false
}

// Applications hand these a password in clear, to compare it with a column of any name.
var hashes = []string{"MD5", "SHA1", "SHA2"}

// private is true of all but a single read that calls only known functions and compares nothing with a secret column.
func (s scanned) private() bool {
	if !s.selects() || s.several || s.executable {
		return true
	}
	inList := []bool{false} // for each open bracket, whether we are between SELECT and FROM
	for i, t := range s.tokens {
		depth := len(inList) - 1
		switch {
		case t.is("("):
			if s.callsUnknown(i) || s.hashesValue(i) {
				return true
			}
			inList = append(inList, false)
		case t.is(")") && depth > 0:
			inList = inList[:depth]
		case t.is("SELECT"), t.is("FROM"):
			inList[depth] = t.is("SELECT")
		case s.writes(i):
			return true
		case namesSecret(t) && !(inList[depth] && s.standsAlone(i)):
			return true
		}
	}
	return false
}

func namesSecret(t token) bool {
	// Under ANSI_QUOTES, "password" is a column.
	mayBeName := t.kind == name || t.raw[0] == '"' || t.kind == value && mayClose.MatchString(t.raw)
	return mayBeName && IsSecretName(t.text)
}

func (ts tokens) hashesValue(bracket int) bool {
	if !slices.Contains(hashes, strings.ToUpper(ts.get(bracket-1).text)) {
		return false
	}
	for _, t := range ts[bracket:] {
		if t.kind == value || t.is(")") {
			return t.kind == value
		}
	}
	return false
}

// writes finds the write that may follow a WITH.
func (ts tokens) writes(i int) bool {
	t := ts[i]
	return t.is("INSERT") || t.is("DELETE") || t.is("UPDATE") && !ts.get(i-1).is("FOR") || t.is("REPLACE") && !ts.get(i+1).is("(")
}

// standsAlone reports whether token i is in a select item of names only, such
// as u.password AS pw. An ORM lists every column so, and gives nothing away.
func (ts tokens) standsAlone(i int) bool {
	inItem := func(t token) bool { return t.kind == name || t.is(".") || t.is("AS") }
	from, to := i-1, i+1
	for inItem(ts.get(from)) {
		from--
	}
	for inItem(ts.get(to)) {
		to++
	}
	before, after := ts.get(from), ts.get(to)
	return (before.is("SELECT") || before.is("DISTINCT") || before.is(",")) && (after.is(",") || after.is("FROM") || after.text == "..." || to == len(ts))
}

// mayClose matches a \' that would end its string if the sender has NO_BACKSLASH_ESCAPES on.
var mayClose = regexp.MustCompile(`\\['"][\s,)]`)

// trusted leaves out what follows such a quote, since what looks like a name there may be the inside of a string.
func (ts tokens) trusted() tokens {
	for i, t := range ts {
		if t.kind == value && mayClose.MatchString(t.raw) {
			return ts[:i+1]
		}
	}
	return ts
}

// HasPrivateValues reports whether Keep would take a value or a comment out of text. It is false for a shape.
func HasPrivateValues(text string) bool {
	s := scan(text)
	hasValue := slices.ContainsFunc(s.tokens, func(t token) bool { return t.kind == value })
	return (hasValue || strings.Contains(text, "/*")) && s.private()
}

// Literals returns every value in a statement, unquoted. Unlike SQL.Values, it leaves out none.
func Literals(text string) (all []string) {
	for _, t := range scan(text).tokens {
		if t.kind == value {
			all = append(all, t.text)
		}
	}
	return all
}
