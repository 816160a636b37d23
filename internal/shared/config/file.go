package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// fileVersion is the format that this release reads. A file without a version is of version 1.
const fileVersion = "1"

// section is the top level of a file, or one [[stack]] entry.
type section struct {
	file     string
	line     int              // of its [[stack]]; 0 for the top level
	found    map[string]given // by key
	families [][]entry        // each begins with its [[cache]] line
}

func (s *section) given(of setting) given { return s.found[of.key()] }

// readFile returns the top level of the file and its [[stack]] entries. With no name it returns an empty top level.
func readFile(name string) (top *section, stacks []*section, err error) {
	top = &section{file: name, found: map[string]given{}}
	if name == "" {
		return top, nil, nil
	}
	content, err := readText(name, maxFile)
	if err != nil {
		return nil, nil, fmt.Errorf("--config: %w", err)
	}
	stacks, err = parseFile(content, top)
	if err != nil {
		return nil, nil, fmt.Errorf("%s line %w", name, err)
	}
	return top, stacks, nil
}

// parseFile fills top. An error begins with the line.
func parseFile(content string, top *section) (stacks []*section, err error) {
	entries, err := parseTOML(content)
	if err != nil {
		return nil, err
	}
	// First, since a newer file's other keys would be called misspelt.
	for _, e := range entries {
		if e.key == "version" && !slices.Equal(e.values, []string{fileVersion}) {
			return nil, fmt.Errorf("%d: this release reads only version = %s; upgrade cachetriage", e.line, fileVersion)
		}
	}
	table := new(Config).settings()
	for _, e := range entries {
		inner, inStack := strings.CutPrefix(e.key, "stack.")
		switch {
		case e.key == "version":
		case e.key == "stack" && e.opens:
			stacks = append(stacks, &section{file: top.file, line: e.line, found: map[string]given{}})
		case inStack && len(stacks) > 0:
			e.key = inner
			err = stacks[len(stacks)-1].add(table, e)
		case inStack, e.key == "stack":
			err = fmt.Errorf(`%d: begin each stack with [[stack]], in double brackets, and then name = "..."`, e.line)
		default:
			err = top.add(table, e)
		}
		if err != nil {
			return nil, err
		}
	}
	return stacks, checkStacks(top, stacks)
}

// add takes one entry. An error begins with the line.
func (s *section) add(table []setting, e entry) error {
	inFamily := strings.HasPrefix(e.key, "cache.")
	switch {
	case e.key == "cache" && e.opens:
		s.families = append(s.families, []entry{e})
		return nil
	case inFamily && len(s.families) > 0:
		s.families[len(s.families)-1] = append(s.families[len(s.families)-1], e)
		return nil
	case inFamily, e.key == "cache":
		return fmt.Errorf("%d: begin each family of keys with %s, in double brackets", e.line, s.cacheHeader())
	case e.key == "headers":
		e.key = "header"
	}
	if _, err := lookUp(table, e); err != nil {
		return err
	}
	if _, twice := s.found[e.key]; twice {
		return fmt.Errorf("%d: %s is given twice", e.line, e.key)
	}
	s.found[e.key] = given{values: e.values, origin: fmt.Sprintf("%s line %d: %s", s.file, e.line, e.key), dir: filepath.Dir(s.file), line: e.line}
	return nil
}

func (s *section) cacheHeader() string {
	if s.line == 0 {
		return "[[cache]]"
	}
	return "[[stack.cache]]"
}

// describeApplication gives c the section's families of keys, and checks its flag for shedding.
func (s *section) describeApplication(c *Config) error {
	if value, ok := s.found["shed.value"]; ok && len(s.found["shed.key"].values) == 0 {
		return fmt.Errorf("%s needs shed.key, the Redis key that the application reads", value.origin)
	}
	for _, family := range s.families {
		if err := c.addCache(family[0].line, family[1:]); err != nil {
			return fmt.Errorf("%s line %w", s.file, err)
		}
	}
	return nil
}

// lookUp returns the setting that e gives, or the likeliest reason why there is none.
func lookUp(table []setting, e entry) (setting, error) {
	var keys []string
	for _, s := range table {
		keys = append(keys, s.key())
		switch {
		case s.key() != e.key || e.opens:
		case e.array && s.form != list:
			return s, fmt.Errorf("%d: %s takes one value, not a list", e.line, e.key)
		default:
			return s, nil
		}
	}
	hint := "cachetriage --help lists the settings"
	outer, inner, nested := strings.Cut(e.key, ".")
	isTopLevel := func(s setting) bool { return s.key() == inner || strings.HasPrefix(inner, "shed.") }
	switch near := NearestSpelling(e.key, append(keys, "cache", "stack")); {
	case e.key == "shed":
		hint = `write shed = { key = "flags:degrade", value = "1" }`
	case nested && slices.ContainsFunc(new(Config).settings(), isTopLevel):
		hint = fmt.Sprintf("move %s to the top of the file, above any line in [brackets], or to just below its [[stack]]", inner)
	case slices.Contains(keys, outer) && (nested || e.opens):
		hint = fmt.Sprintf(`write %s = "..." at the top of the file, not as a table`, outer)
	case near != "":
		hint = "did you mean " + strings.TrimPrefix(near, "cache.") + "?"
	case outer == "cache":
		hint = "a [[cache]] entry has key, ttl, query, encoding, url, ids, null and bloom"
	}
	return setting{}, fmt.Errorf("%d: unknown key %.60q; %s", e.line, strings.TrimPrefix(e.key, "cache."), hint)
}
