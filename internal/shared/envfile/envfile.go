// Package envfile finds the servers in an application's .env, as Laravel, Symfony, Rails and Django
// projects write it. The file holds secrets, so a message names its variables and never quotes a value.
package envfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/sirupsen/logrus"
)

// The library logs the name of a variable that is not set, which may be a piece of a password.
func init() { logrus.SetOutput(io.Discard) }

// These private characters carry a $ past the library, which would take it for a variable.
const (
	literalDollar = "\uE000"
	unsetDollar   = "\uE001" // begins a ${NAME} that nothing sets
)

var (
	assignment  = regexp.MustCompile(`^\s*(?:export\s+)?([\w.-]+)\s*=(\s*)(.*)`)
	dollar      = regexp.MustCompile(`\\.|\$\{\w+(?:\}|(?::?-|:=)[^}]*\})|\$\w*`)
	withDefault = regexp.MustCompile(`^(\$\{\w+:?)[-=](.*)`)
	errorLine   = regexp.MustCompile(`^line \d+`)
)

// Settings are the variables of one or more files.
type Settings struct {
	values map[string]string
	dir    string // of the last file, for a relative path
}

// Add lays a file over those that were added before. dir is its folder.
func (s *Settings) Add(content, dir string) error {
	if s.values == nil {
		s.values = map[string]string{}
	}
	assigned := map[string]bool{}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content), "\n")
	for i, line := range lines {
		if m := assignment.FindStringSubmatch(line); m != nil {
			lines[i] = m[1] + "=" + s.protect(m[2], m[3], assigned)
			assigned[m[1]] = true
		}
	}
	values, err := dotenv.UnmarshalWithLookup(strings.Join(lines, "\n")+"\n", func(name string) (string, bool) {
		if assigned[name] {
			return "", false // The library then looks in the file.
		}
		return s.outside(name)
	})
	if err != nil {
		return unreadable(err)
	}
	for name, value := range values {
		s.values[name] = strings.ReplaceAll(value, literalDollar, "$")
	}
	s.dir = dir
	return nil
}

// unreadable keeps only the line's number, since the library quotes the line.
func unreadable(err error) error {
	line := errorLine.FindString(err.Error())
	switch {
	case strings.HasPrefix(err.Error(), line+": unterminated"):
		return errors.New("a quote is never closed")
	case line == "":
		return errors.New("a ${…} is not well formed; put a value that holds one in single quotes")
	}
	return fmt.Errorf("%s is not NAME=value; check that this is a .env file, and that the quotes above it are closed", line)
}

// outside looks in the earlier files, and then in the environment.
func (s *Settings) outside(name string) (string, bool) {
	if value, ok := s.values[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

// protect keeps a $ that names no variable, as Laravel and Django do: it is part of a password.
func (s *Settings) protect(space, value string, assigned map[string]bool) string {
	switch {
	case space != "" && strings.HasPrefix(value, "#"):
		return ""
	case strings.HasPrefix(value, "'"):
		return value
	case !strings.HasPrefix(value, `"`):
		value = strings.ReplaceAll(value, "\t#", " #")
	}
	return s.protectDollars(value, assigned)
}

func (s *Settings) protectDollars(value string, assigned map[string]bool) string {
	return dollar.ReplaceAllStringFunc(value, func(found string) string {
		if m := withDefault.FindStringSubmatch(found); m != nil { // Symfony also spells it ${NAME:=default}.
			return m[1] + "-" + s.protectDollars(m[2], assigned)
		}
		name := strings.Trim(found, "${}")
		_, inEarlierFile := s.values[name]
		_, isOutside := s.outside(name)
		switch braced := strings.HasPrefix(found, "${"); {
		case found == `\$`:
			return literalDollar
		case found[0] == '\\', assigned[name], inEarlierFile, braced && isOutside:
			return found
		case braced:
			return unsetDollar + found[1:]
		}
		return literalDollar + found[1:]
	})
}

// variable is one that is set. The zero one is not.
type variable struct{ name, value string }

// reading is one search for a server. It keeps the first problem, so that the search reads straight through.
type reading struct {
	*Settings
	err      error
	warnings []string
}

func (r *reading) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// first returns the first of these that is set. Laravel spells an unset one as null.
func (r *reading) first(names ...string) variable {
	for _, name := range names {
		value := r.values[name]
		if slices.Contains([]string{"", "null", "(null)", "(empty)"}, strings.ToLower(value)) {
			continue
		}
		if strings.Contains(value, unsetDollar) {
			r.fail("%s uses a ${…} that is set neither above it nor in the environment; export that variable", name)
		}
		return variable{name, value}
	}
	return variable{}
}

// agreed is first for names that mean the same.
func (r *reading) agreed(names ...string) variable {
	taken := r.first(names...)
	for _, name := range names {
		if other := r.first(name); other.value != "" && other.value != taken.value {
			r.fail("%s and %s disagree, so it is not known which the application uses", taken.name, name)
		}
	}
	return taken
}

func (r *reading) isLaravel() bool {
	return r.first("CACHE_STORE", "CACHE_DRIVER", "REDIS_CLIENT").value != "" || strings.HasPrefix(r.values["APP_KEY"], "base64:")
}

func prefixed(prefix string, names ...string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = prefix + name
	}
	return all
}
