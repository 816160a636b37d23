package config

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// AppReads reports whether the config says that the application reads what a cure
// would write for one of these families. If they are not known, any family counts.
func (c *Config) AppReads(action triage.Action, families []string) bool {
	if action == triage.Shed {
		return c.Shed.Key != ""
	}
	entries := c.Caches
	if len(families) > 0 {
		entries = nil
	}
	for _, family := range families {
		body, _ := keyname.Unwrap(family)
		for _, name := range []string{family, body} {
			named, _ := c.CacheNamed(name)
			matched, _, _ := c.CacheOf(name)
			entries = append(entries, named, matched)
		}
	}
	return slices.ContainsFunc(entries, func(e Cache) bool {
		return action == triage.Bloom && e.Bloom != "" || action == triage.Null && e.Null != nil
	})
}
