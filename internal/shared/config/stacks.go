package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxStacks bounds a file's [[stack]] entries.
const maxStacks = 200

// StackName is the name, or "default" for the one stack of a user who gave none.
func (c *Config) StackName() string { return cmp.Or(c.Name, "default") }

// EachStack returns the settings of every stack, which are c's own if there is only one.
func (c *Config) EachStack() []*Config {
	if len(c.Stacks) == 0 {
		return []*Config{c}
	}
	return c.Stacks
}

// NeedOneStack returns an error that lists the stacks, if there are several.
func (c *Config) NeedOneStack() error {
	if len(c.Stacks) == 0 {
		return nil
	}
	return fmt.Errorf("which stack? add --stack NAME; %s has %s", c.File, listStacks(c.Stacks))
}

// loader turns a file's sections, the environment and the flags into one Config for each stack.
type loader struct {
	top     *section
	stacks  []*section
	outside []source // the environment and the flags, weakest first
}

func (l loader) load() (*Config, error) {
	picked := l.givenOutside(stackSetting)
	if len(l.stacks) == 0 {
		c, err := l.shared()
		if err == nil && len(picked.values) > 0 && !c.isCalled(picked.values[0]) {
			return nil, fmt.Errorf("%s picks a [[stack]] of the config file, and there is none; check --config", picked.origin)
		}
		return c, err
	}
	// The file alone decides the names, and is checked whole whichever stack is picked.
	written, err := l.asWritten()
	switch {
	case err != nil:
		return nil, err
	case len(picked.values) > 0:
		at := slices.IndexFunc(written, func(c *Config) bool { return c.isCalled(picked.values[0]) })
		if at < 0 {
			return nil, fmt.Errorf("%s names no stack of %s, which has %s", picked.origin, l.top.file, listStacks(written))
		}
		return l.stack(l.stacks[at], l.outside)
	case len(written) == 1:
		return l.stack(l.stacks[0], l.outside)
	}
	if err := l.refuseAmbiguous(written); err != nil {
		return nil, err
	}
	return l.several()
}

// givenOutside returns what the flags say of s, or else the environment.
func (l loader) givenOutside(s setting) given {
	for _, src := range slices.Backward(l.outside) {
		if g := src(s); len(g.values) > 0 {
			return g
		}
	}
	return given{}
}

func (l loader) shared() (*Config, error) {
	return gather(l.top, append([]source{l.top.given}, l.outside...))
}

func (l loader) stack(s *section, outside []source) (*Config, error) {
	c, err := gather(s, append([]source{l.top.defaultsFor(s), s.given}, outside...))
	if err != nil {
		return nil, err
	}
	c.Listed, c.Access.OwnLoginOnly = true, true
	return c, nil
}

// asWritten returns the stacks without the flags and the environment.
func (l loader) asWritten() (stacks []*Config, err error) {
	for _, s := range l.stacks {
		c, err := l.stack(s, nil)
		if err != nil {
			return nil, err
		}
		var fault string
		switch {
		case c.Name == "":
			fault = `this [[stack]] needs a name, such as name = "shop"`
		case slices.ContainsFunc(stacks, func(earlier *Config) bool { return earlier.isCalled(c.Name) }):
			fault = "an earlier [[stack]] has the same name; give each its own"
		case !c.HasServer():
			fault = "this [[stack]] names no server; give it redis, mysql or both"
		}
		if fault != "" {
			return nil, fmt.Errorf("%s line %d: %s", s.file, s.line, fault)
		}
		stacks = append(stacks, c)
	}
	return stacks, nil
}

// refuseAmbiguous refuses a flag or a variable that can be meant for only one of the stacks.
func (l loader) refuseAmbiguous(stacks []*Config) error {
	for _, s := range new(Config).settings() {
		if g := l.givenOutside(s); len(g.values) > 0 && s.scope() == ownOnly {
			return fmt.Errorf("%s is for one stack, and %s has %s; drop it, add --stack NAME, or leave the file out with --config /dev/null",
				g.origin, l.top.file, listStacks(stacks))
		}
	}
	return nil
}

func (l loader) several() (*Config, error) {
	all, err := l.shared()
	if err != nil {
		return nil, err
	}
	for _, s := range l.stacks {
		c, err := l.stack(s, l.outside)
		if err != nil {
			return nil, err
		}
		if c.Record != "" && c.Record == all.Record {
			c.Record = recordingOf(c.Name, c.Record)
		}
		all.Stacks = append(all.Stacks, c)
	}
	return all, nil
}

// isCalled ignores case and how accents are encoded, as people and some file systems do.
func (c *Config) isCalled(name string) bool {
	return strings.EqualFold(norm.NFC.String(c.StackName()), norm.NFC.String(strings.TrimSpace(name)))
}

// recordingOf turns run.ctr into run.shop.ctr, since a recording holds one stack.
func recordingOf(stack, path string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + "." + strings.NewReplacer("%", "%25", "/", "%2F").Replace(stack) + extension
}

func listStacks(stacks []*Config) string {
	names := make([]string, len(stacks))
	for i, c := range stacks {
		names[i] = c.Name
	}
	return strings.Join(names, ", ")
}
