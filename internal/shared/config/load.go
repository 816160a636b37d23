package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// maxValues bounds a repeated setting. A cluster is one value, whatever its size.
const maxValues = 256

// These stand outside the table, since they have no key.
var (
	configSetting = setting{name: "config", group: Servers, form: path, help: "settings `FILE` (default ~/.config/cachetriage/config.toml)"}
	stackSetting  = setting{name: "stack", group: Servers, form: single, help: "`NAME` of the one [[stack]] of that file to use"}
)

// given is what one source says about one setting.
type given struct {
	values []string
	origin string // begins an error: the flag, the variable, or the file's line and key
	dir    string // what a relative path is relative to; "" for the working folder
	line   int    // in the file
}

// source returns what it says about a setting; no values if nothing.
type source func(setting) given

// Load gathers the settings from parsed flags, the environment and the config file.
// If the file has several stacks and --stack picks none, they are in the result's Stacks.
func Load(flags *pflag.FlagSet) (*Config, error) {
	fromFlags := func(s setting) given { return given{values: flagValues(flags, s.name), origin: "--" + s.name} }
	top, stacks, err := readFile(findFile(fromFlags(configSetting), fromEnvironment(configSetting)))
	if err != nil {
		return nil, err
	}
	l := loader{top: top, stacks: stacks, outside: []source{fromEnvironment, fromFlags}}
	return l.load()
}

// gather lays the sources over the defaults, and takes the application's families of keys from own.
func gather(own *section, weakestFirst []source) (*Config, error) {
	c := &Config{File: own.file, Interval: defaultInterval, Shed: Shed{Value: "1"}}
	if err := own.describeApplication(c); err != nil {
		return nil, err
	}
	for i, src := range weakestFirst {
		for _, s := range c.settings() {
			if overridden(s, weakestFirst[i+1:]) {
				continue
			}
			if err := src(s).apply(s); err != nil {
				return nil, err
			}
		}
	}
	c.env.rank(weakestFirst)
	return c, nil
}

func overridden(s setting, stronger []source) bool {
	for _, src := range stronger {
		if len(src(s).values) > 0 {
			return true
		}
	}
	return false
}

func (g given) apply(s setting) error {
	if len(g.values) > maxValues {
		return fmt.Errorf("%s has more than %d values", g.origin, maxValues)
	}
	for _, v := range g.values {
		if s.form == path {
			v = resolve(v, g.dir)
		}
		if err := s.set(v); err != nil {
			return fmt.Errorf("%s %w", g.origin, err)
		}
	}
	return nil
}

// nextURL finds where a second server begins in a variable. A space or a comma
// alone does not split, since a password or a list of sentinels may hold one.
var nextURL = regexp.MustCompile(`[ \t,]+((?:redis|valkey|mysql|mariadb|unix)[a-z+-]*://)`)

// fromEnvironment takes an empty variable as unset, as containers often leave them.
func fromEnvironment(s setting) given {
	g := given{origin: s.variable()}
	value := os.Getenv(g.origin)
	switch {
	case value == "":
	case s.form == list:
		g.values = strings.FieldsFunc(nextURL.ReplaceAllString(value, "\n$1"), func(r rune) bool { return r == '\n' || r == '\r' })
	default:
		g.values = []string{value}
	}
	return g
}

// resolve expands ~/, which no shell does in --flag=~/x, a variable or a file.
func resolve(name, dir string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if name == "" || dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// findFile returns the file that was named, or else the default one if it exists, or else "".
func findFile(strongestFirst ...given) string {
	for _, g := range strongestFirst {
		if len(g.values) > 0 {
			return resolve(g.values[0], "")
		}
	}
	// macOS has a folder of its own, but people who live in a terminal use ~/.config there too.
	native, _ := os.UserConfigDir()
	xdg := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(xdg) {
		xdg = resolve("~/.config", "")
	}
	for _, dir := range []string{xdg, native} {
		name := filepath.Join(dir, "cachetriage", "config.toml")
		if filepath.IsAbs(name) && exists(name) {
			return name
		}
	}
	return ""
}

// exists is false too behind a folder that may not be entered, as under sudo -u.
func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// cause strips the operation and the path, which the caller has named already.
func cause(err error) error {
	if e, ok := errors.AsType[*os.PathError](err); ok {
		return e.Err
	}
	return err
}
