package keyname

import (
	"regexp"
	"strings"
)

var (
	// webURL takes a URL apart: its scheme, a login, its host, its path, and its query or fragment.
	webURL = regexp.MustCompile(`(?i)(https?://)([^\s/?#]*@)?([^\s/?#]*)([^\s?#]*)(\S*)`)
	// A queryValue runs to the next &. A bare token has no name before it.
	queryValue = regexp.MustCompile(`([?&#])([^=&#]*=)?([^&#]*)`)
	nonBlank   = regexp.MustCompile(`\S+`)
	// errorFigures are a code, a count or a server's address, with the punctuation round them.
	errorFigures = regexp.MustCompile(`^\(?(\d{1,5}|((\d{1,3}(\.\d{1,3}){3}|\[[0-9a-f:]+\])(:\d{1,5})?(->)?){1,2})\)?[:,;.]?$`)
	// errorWords are those of servers and networks that are not spelt as English is.
	errorWords = regexp.MustCompile(`^(WRONGPASS|WRONGTYPE|NOAUTH|NOPERM|MISCONF|CLUSTERDOWN|MASTERDOWN|READONLY|x509|HTTPS?|maxclients|maxmemory)[:,;.]?$`)
)

// IsNumber reports whether s is as short a number as a row's id, and so too short to be a token.
func IsNumber(s string) bool { return s != "" && len(s) <= 12 && countDigits(s) == len(s) }

// PlainURLs cuts each URL in a text down to its host, the plain words and numbers of its path, and the names in its query.
func PlainURLs(text string) string {
	return cutURLs(text, func(segment string) string {
		if IsNumber(segment) {
			return segment
		}
		return Plain(segment)
	})
}

// RedactURLs is PlainURLs without the numbers.
func RedactURLs(text string) string {
	return cutURLs(text, func(segment string) string {
		if IsNumber(segment) {
			return "*"
		}
		return Plain(segment)
	})
}

func cutURLs(text string, show func(segment string) string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return webURL.ReplaceAllStringFunc(text, func(address string) string {
		m := webURL.FindStringSubmatch(address)
		scheme, login, host := m[1], m[2], m[3]
		path, query := strings.Split(m[4], "/"), m[5]
		if login != "" {
			login = "***@"
		}
		for i, segment := range path {
			path[i] = show(segment)
		}
		return scheme + login + host + strings.Join(path, "/") + queryValue.ReplaceAllStringFunc(query, hideValue)
	})
}

func hideValue(parameter string) string {
	m := queryValue.FindStringSubmatch(parameter)
	lead, name, value := m[1], m[2], m[3]
	if value != "" && value != "{id}" {
		value = "*"
	}
	return lead + Plain(name) + value
}

// PlainProse leaves of an error's text its plain words, its codes and its servers' addresses.
func PlainProse(text string) string {
	return nonBlank.ReplaceAllStringFunc(text, func(field string) string {
		switch {
		case errorFigures.MatchString(field), errorWords.MatchString(field):
			return field
		case webURL.FindString(field) == field:
			return RedactURLs(field)
		}
		return Plain(RedactURLs(field))
	})
}
