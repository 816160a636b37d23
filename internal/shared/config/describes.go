package config

import "github.com/cachetriage/cachetriage/internal/shared/keyname"

// Describes reports whether a [[cache]] entry is for this key or pattern.
func (c *Config) Describes(keyOrPattern string) bool {
	body, _ := keyname.Unwrap(keyOrPattern)
	for _, name := range []string{keyOrPattern, body} {
		if _, _, ok := c.CacheOf(name); ok {
			return true
		}
		if _, ok := c.CacheNamed(name); ok {
			return true
		}
	}
	return false
}
