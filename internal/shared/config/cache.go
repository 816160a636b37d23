package config

import (
	"net/url"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

// placeholder stands for the id in a key or a URL.
const placeholder = "{id}"

// The encodings of a cached row.
const (
	EncodingJSON   = "json"
	EncodingHash   = "hash"
	EncodingString = "string"
)

// Cache is a [[cache]] entry: a family of keys, described to the cures that need it.
type Cache struct {
	Key      string // with one {id}, such as "product:{id}"
	TTL      time.Duration
	Query    string  // a SELECT with one ?, for the id
	Encoding string  // of Query's row; EncodingJSON unless the file says otherwise
	URL      string  // with {id}: a page that makes the application fill the key
	IDs      string  // a SELECT of every id
	Null     *string // the application's marker for "no such row", which may be ""; nil if it has none
	Bloom    string  // the key of the application's filter
}

// KeyFor returns the key of id.
func (c Cache) KeyFor(id string) string { return strings.Replace(c.Key, placeholder, id, 1) }

// URLFor returns the page of id, which stays one value wherever in the URL it stands.
func (c Cache) URLFor(id string) string {
	return strings.ReplaceAll(c.URL, placeholder, strings.ReplaceAll(url.QueryEscape(id), "+", "%20"))
}

// ID returns the id in key, if key is of this family. An id never holds a
// separator, so product:7:lock is not of the family product:{id}.
func (c Cache) ID(key string) (string, bool) {
	prefix, suffix, _ := strings.Cut(c.Key, placeholder)
	id, hasPrefix := strings.CutPrefix(key, prefix)
	id, hasSuffix := strings.CutSuffix(id, suffix)
	separators := ":"
	if n := len(prefix); n > 0 && strings.ContainsAny(prefix[n-1:], "/|#.") {
		separators += prefix[n-1:]
	}
	if !hasPrefix || !hasSuffix || id == "" || strings.ContainsAny(id, separators) {
		return "", false
	}
	return id, true
}

// Glob returns a SCAN pattern that matches the family, and more: check each key with ID.
func (c Cache) Glob() string { return strings.Replace(keyname.Quote(c.Key), placeholder, "*", 1) }

// CacheOf returns the first family that key is of, and the id in key.
func (c *Config) CacheOf(key string) (Cache, string, bool) {
	for _, family := range c.Caches {
		if id, ok := family.ID(key); ok {
			return family, id, true
		}
	}
	return Cache{}, "", false
}

// CacheNamed returns the family that the user wrote as "product:{id}" or "product:*".
func (c *Config) CacheNamed(pattern string) (Cache, bool) {
	for _, family := range c.Caches {
		if pattern == family.Key || pattern == family.KeyFor("*") || pattern == family.Glob() {
			return family, true
		}
	}
	return Cache{}, false
}
