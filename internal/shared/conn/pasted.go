package conn

import (
	"errors"
	"regexp"
	"strings"
)

// An address is often pasted from an application's settings, with what stood around it, or with
// one separator wrong. This file takes off the first and refuses the second: a wrong separator
// puts the password into a name, and names are printed.

var (
	errQuote     = errors.New("the address has a quote at one end only; remove it")
	errPrefix    = errors.New("something stands before the address; give the address alone")
	errMisplaced = errors.New("options begin with ? and are joined by &, and the login is user:password@; percent-encode any punctuation that belongs to a name")
)

var (
	// beforeURL is a setting's name before any URL, as in `export STORE=` or `"url": `.
	beforeURL = regexp.MustCompile(`^(?:export\s+|-\s+)?(?:"[\w.-]+"|[\w.-]+)(?:\s*=\s*|:\s+)(["']?[\w+.:-]+://)`)
	// beforeDSN goes by the name, since a DSN can look like anything, a password included.
	beforeDSN = regexp.MustCompile(`(?i)^(?:export\s+)?[\w.-]*(?:url|uri|dsn)\s*=\s*(.)`)
	// strayScheme is a URL's start where a login should be.
	strayScheme = regexp.MustCompile(`(?i)^[^:]*(?:mysql2?|mariadb|rediss?|valkeys?)://`)
	// passwordOption is password=, pwd= or the like.
	passwordOption = regexp.MustCompile(`(?i)(?:pass(?:word|wd)?|pwd)\s*=`)
	// nameForm is a user's, a database's or a primary's name as typed.
	nameForm = regexp.MustCompile(`^[\pL\pN\pM_$.@%+#~*\\-]*$`)
)

var quotePairs = [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"<", ">"}}

// unwrap returns the address without the quotes around it and the setting's name before it.
func unwrap(address string) (string, error) {
	if len(address) > maxAddress {
		return "", errTooLong
	}
	address = dropName(unquote(dropName(strings.TrimSpace(address))))
	address = unquote(address)
	if strings.ContainsAny(address[:min(len(address), 1)], "\"'`") {
		return "", errQuote
	}
	if scheme, _ := cutScheme(address); scheme == "" && strayScheme.MatchString(address) {
		return "", errPrefix
	}
	return address, nil
}

func dropName(s string) string {
	for _, form := range []*regexp.Regexp{beforeURL, beforeDSN} {
		if at := form.FindStringSubmatchIndex(s); at != nil {
			return s[at[2]:]
		}
	}
	return s
}

func unquote(s string) string {
	for _, pair := range quotePairs {
		inside, opens := strings.CutPrefix(strings.TrimRight(s, ",;"), pair[0])
		if inside, closes := strings.CutSuffix(inside, pair[1]); opens && closes {
			return strings.TrimSpace(inside)
		}
	}
	return s
}

// checkName refuses a name, as typed, that more than the name may have run into.
func checkName(typed string) error {
	switch {
	case strings.HasSuffix(typed, `"`) || strings.HasSuffix(typed, "'"):
		return errQuote
	case !nameForm.MatchString(typed) || strings.Contains(unescape(typed), "="):
		return errMisplaced
	}
	return nil
}

// checkPath does the same for a path, which may hold spaces and most punctuation.
func checkPath(path string) error {
	if passwordOption.MatchString(unescape(path)) {
		return errMisplaced
	}
	return nil
}
