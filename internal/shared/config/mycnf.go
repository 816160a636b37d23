package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

const (
	// maxIncludeDepth is the mysql client's own limit.
	maxIncludeDepth = 10
	// maxOptionFiles ends a folder whose files all include it again.
	maxOptionFiles = 200
)

// clientGroups are what the mysql and mariadb clients read, and a group of our own.
var clientGroups = []string{"client", "mysql", "client-server", "client-mariadb", "mariadb-client", "cachetriage"}

// optionFiles gathers the client options of a my.cnf and of what it includes. The last value wins.
type optionFiles struct {
	conn.MySQLOptions
	warnings []string
	files    int
	unobeyed []unobeyedOption
}

// unobeyedOption is an option that speaks of TLS and that this tool does not have, such as ssl-crl.
type unobeyedOption struct{ name, place string }

func (u unobeyedOption) String() string {
	return fmt.Sprintf("%s: this tool cannot obey the TLS option %.40q", u.place, u.name)
}

func (o *optionFiles) read(name string, depth int) error {
	o.files++
	if depth > maxIncludeDepth || o.files > maxOptionFiles {
		return fmt.Errorf("%s: too many !include steps; check that no file includes itself", name)
	}
	// Anyone could point such a file at a server of their own, so the mysql client skips it too.
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o002 != 0 {
		o.warnings = append(o.warnings, fmt.Sprintf("%s is ignored, since anyone may write to it; run chmod 600 on it", name))
		return nil
	}
	content, err := readText(name, maxFile)
	if err != nil {
		return err
	}
	return o.parse(name, content, depth)
}

func (o *optionFiles) parse(name, content string, depth int) error {
	var group string
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content), "\n") {
		var problem string
		place := fmt.Sprintf("%s line %d", name, i+1)
		line = strings.TrimSpace(line)
		switch {
		case line == "", line[0] == '#', line[0] == ';':
		case line[0] == '!':
			if err := o.include(line, filepath.Dir(name), depth+1); err != nil {
				return err
			}
		case line[0] == '[':
			inside, _, closed := strings.Cut(line[1:], "]")
			group = strings.ToLower(strings.TrimSpace(inside))
			if !closed || group == "" {
				problem = "a group is written [client], with both brackets"
			}
		case group == "":
			problem = "this option is in no group; put [client] on a line above it"
		case slices.Contains(clientGroups, group):
			if err := o.set(cutOption(line), place); err != nil {
				problem = err.Error()
			}
		}
		if problem != "" {
			return fmt.Errorf("%s: %s", place, problem)
		}
	}
	return nil
}

// include passes over what is missing or not ours to read, as a server's own files often are.
func (o *optionFiles) include(line, dir string, depth int) error {
	directive := strings.Fields(line)[0]
	target := resolve(strings.TrimSpace(line[len(directive):]), dir)
	var names []string
	switch directive {
	case "!include":
		names = []string{target}
	case "!includedir":
		entries, _ := os.ReadDir(target)
		for _, e := range entries {
			if filepath.Ext(e.Name()) == ".cnf" {
				names = append(names, filepath.Join(target, e.Name()))
			}
		}
	}
	for _, name := range names {
		err := o.read(name, depth)
		if err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission) {
			return err
		}
	}
	return nil
}

var optionEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ", `\"`, `"`, `\'`, `'`, `\\`, `\`)

// fileOption is a line of an option file. A bare name is a switch that is on.
type fileOption struct {
	name, value string
	on          bool
}

// withoutComment cuts a line at the first # outside quotes.
func withoutComment(line string) string {
	var quote rune
	escaped := false
	for i, r := range line {
		if quote == 0 && r == '#' {
			return line[:i]
		}
		if (r == '"' || r == '\'') && !escaped {
			switch quote {
			case 0:
				quote = r
			case r:
				quote = 0
			}
		}
		escaped = quote != 0 && r == '\\' && !escaped
	}
	return line
}

// cutOption reads name[=value]. Matching quotes come off the value.
func cutOption(line string) fileOption {
	name, value, hasValue := strings.Cut(withoutComment(line), "=")
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	value = strings.TrimSpace(value)
	if n := len(value); n > 1 && (value[0] == '"' || value[0] == '\'') && value[n-1] == value[0] {
		value = value[1 : n-1]
	}
	on := !hasValue || !slices.Contains([]string{"", "0", "off", "false"}, strings.ToLower(value))
	name = strings.TrimPrefix(name, "loose-")
	for _, prefix := range []string{"skip-", "disable-"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && conn.SpeaksOfTLS(rest) {
			name, on = rest, !on
		}
	}
	return fileOption{name, optionEscapes.Replace(value), on}
}

func (o *optionFiles) set(option fileOption, place string) error {
	if conn.SpeaksOfTLS(option.name) {
		return o.setTLS(option, place)
	}
	switch value := option.value; option.name {
	case "user":
		o.User = value
	case "password":
		o.Password = value
	case "host":
		o.Host = value
	case "port":
		o.Port = value
	case "socket":
		o.Socket = resolve(value, "")
	case "database":
		o.Database = value
	case "protocol":
		o.TCPOnly = strings.EqualFold(value, "tcp")
	case "enable-cleartext-plugin":
		o.Cleartext = option.on
	}
	return nil
}

func (o *optionFiles) setTLS(option fileOption, place string) error {
	switch value := option.value; option.name {
	case "ssl-ca":
		o.TLS.CA = resolve(value, "")
	case "ssl-cert":
		o.TLS.Cert = resolve(value, "")
	case "ssl-key":
		o.TLS.Key = resolve(value, "")
	case "ssl-mode":
		if err := oneOf(&o.SSLMode, sslModes...)(value); err != nil {
			return fmt.Errorf("ssl-mode %w", err)
		}
	case "tls-version":
		o.TLSVersions = value
	case "ssl", "enable-ssl":
		o.RequireTLS = option.on
		o.switchMode("disabled", !option.on)
	case "ssl-verify-server-cert":
		o.switchMode("verify_identity", option.on)
	case "secure-auth": // about the hashing of passwords
	default:
		o.unobeyed = slices.DeleteFunc(o.unobeyed, func(u unobeyedOption) bool { return u.name == option.name })
		if option.on {
			o.unobeyed = append(o.unobeyed, unobeyedOption{option.name, place})
		}
	}
	return nil
}

// switchMode sets a mode, or takes it back if it is the one that was set.
func (o *optionFiles) switchMode(mode string, on bool) {
	if on {
		o.SSLMode = mode
	} else if o.SSLMode == mode {
		o.SSLMode = ""
	}
}
