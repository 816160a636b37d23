package conn

import (
	"fmt"
	"slices"
	"strings"
)

// PasswordSource gives a password that may change while the program runs, such as a cloud
// token that is good for 15 minutes. It is asked for each new connection, from any goroutine.
type PasswordSource interface {
	Current() string
}

// login is a user and a password. It prints as the user alone.
type login struct {
	user, password string
	source         PasswordSource // of a newer password; may be nil
	// decoded records that percent-decoding changed the password, which is the
	// likely reason if the server then refuses it.
	decoded bool
	// loneWord records a URL's word@host, where redis-cli would read the word as the password.
	loneWord bool
	places   string // where its password can be given, if not in the usual ones
	envFile  string // the file that gave the address, if one did
}

func (l login) String() string { return l.user }

// cutLogin splits at the last @, so that a password typed raw may hold any
// character. net/url would split such a password and dial a piece of it.
func cutLogin(s string) (userinfo, rest string, err error) {
	at := strings.LastIndexByte(s, '@')
	switch isPath := strings.HasPrefix(s, "/"); {
	case at < 0:
		return "", s, nil
	case isPath && (strings.HasPrefix(s, "//") || strings.ContainsAny(s[:at], ":：")):
		return "", "", errMisplaced // a login after a slash too many, or after a lost scheme
	case isPath:
		return "", s, nil
	case optionForm.MatchString(s[:at]) || passwordOption.MatchString(s[:at]):
		return "", "", errAmbiguous
	}
	return s[:at], s[at+1:], nil
}

// parseLogin reads user[:password], which is percent-encoded in a URL and literal in a DSN.
func parseLogin(userinfo string, inURL bool) (login, error) {
	user, password, hasPassword := strings.Cut(userinfo, ":")
	l := login{user: user, password: password, loneWord: user != "" && !hasPassword}
	if inURL {
		l.user, l.password = unescape(user), unescape(password)
		l.decoded = l.password != password
	}
	// user%3Apassword is a login that was encoded whole.
	if strings.Contains(strings.ToUpper(user), "%3A") && (!hasPassword || !inURL) {
		return login{}, errMisplaced
	}
	return l, checkName(user)
}

// orElse supplies the password if the address gave none.
func (l login) orElse(password string, source PasswordSource) login {
	if l.password == "" {
		l.password, l.source = password, source
	}
	return l
}

// current is the password to log in with now.
func (l login) current() string {
	if l.source == nil {
		return l.password
	}
	return l.source.Current()
}

// refusedFromFile names no flag for a password, since the file's password would beat it.
func (l login) refusedFromFile(flag string) string {
	if l.current() == "" {
		return fmt.Sprintf("user %q needs a password, and %s gives none; add it there, or name the server with %s", l.user, l.envFile, flag)
	}
	return fmt.Sprintf("the password of user %q in %s was refused%s; check it there, and that the account may log in from this host, or give another with %s",
		l.user, l.envFile, l.hint(), flag)
}

// origin is added to advice about an address that the user did not type. An application's may work only inside its container.
func (l login) origin(kind Kind, flag string) string {
	if l.envFile == "" || !slices.Contains([]Kind{Refused, Unreachable, WrongServer, TLS}, kind) {
		return ""
	}
	return fmt.Sprintf(" (the address is from %s, and %s takes its place)", l.envFile, flag)
}

// hint is added to a refusal when the password may not be what the user thinks they gave.
func (l login) hint() string {
	switch password := l.current(); {
	case password != strings.TrimSpace(password):
		return " (the password given begins or ends with a space or a line end)"
	case l.decoded:
		return " (in a URL, a % that is part of the password is written %25)"
	}
	return ""
}
