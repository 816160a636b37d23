package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// fileVersion is the format that this release reads. A file without a version is of version 1.
const fileVersion = "1"

// readFile reads c.File, if there is one, keeps its [[cache]] entries and returns the rest.
func (c *Config) readFile() (source, error) {
	found := map[string]given{}
	if c.File != "" {
		content, err := readText(c.File, maxFile)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		if err := c.parseFile(content, found); err != nil {
			return nil, fmt.Errorf("%s line %w", c.File, err)
		}
	}
	return func(s setting) given { return found[s.key()] }, nil
}

// parseFile fills found, by key. An error begins with the line.
func (c *Config) parseFile(content string, found map[string]given) error {
	entries, err := parseTOML(content)
	if err != nil {
		return err
	}
	// First, since a newer file's other keys would be called misspelt.
	for _, e := range entries {
		if e.key == "version" && !slices.Equal(e.values, []string{fileVersion}) {
			return fmt.Errorf("%d: this release reads only version = %s; upgrade cachetriage", e.line, fileVersion)
		}
	}
	var families [][]entry // each begins with its [[cache]] line
	table := c.settings()
	for _, e := range entries {
		switch {
		case e.key == "version":
		case e.key == "cache" && e.opens:
			families = append(families, []entry{e})
		case strings.HasPrefix(e.key, "cache.") && len(families) > 0:
			families[len(families)-1] = append(families[len(families)-1], e)
		case e.key == "cache", strings.HasPrefix(e.key, "cache."):
			return fmt.Errorf("%d: begin each family of keys with [[cache]], in double brackets", e.line)
		default:
			if e.key == "headers" {
				e.key = "header"
			}
			if _, err := lookUp(table, e); err != nil {
				return err
			}
			if _, twice := found[e.key]; twice {
				return fmt.Errorf("%d: %s is given twice", e.line, e.key)
			}
			found[e.key] = given{values: e.values, origin: fmt.Sprintf("%s line %d: %s", c.File, e.line, e.key), dir: filepath.Dir(c.File)}
		}
	}
	if value, ok := found["shed.value"]; ok && len(found["shed.key"].values) == 0 {
		return fmt.Errorf("%s needs shed.key, the Redis key that the application reads", strings.TrimPrefix(value.origin, c.File+" line "))
	}
	for _, family := range families {
		if err := c.addCache(family[0].line, family[1:]); err != nil {
			return err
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
	switch near := NearestSpelling(e.key, append(keys, "cache")); {
	case e.key == "shed":
		hint = `write shed = { key = "flags:degrade", value = "1" }`
	case nested && slices.ContainsFunc(new(Config).settings(), isTopLevel):
		hint = fmt.Sprintf("move %s to the top of the file, above any line in [brackets]", inner)
	case slices.Contains(keys, outer) && (nested || e.opens):
		hint = fmt.Sprintf(`write %s = "..." at the top of the file, not as a table`, outer)
	case near != "":
		hint = "did you mean " + strings.TrimPrefix(near, "cache.") + "?"
	case outer == "cache":
		hint = "a [[cache]] entry has key, ttl, query, encoding, url, ids, null and bloom"
	}
	return setting{}, fmt.Errorf("%d: unknown key %.60q; %s", e.line, strings.TrimPrefix(e.key, "cache."), hint)
}
