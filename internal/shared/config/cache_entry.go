package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
)

// addCache reads the [[cache]] entry that begins at line. An error begins with a line.
func (c *Config) addCache(line int, entries []entry) error {
	family := Cache{Encoding: EncodingJSON}
	for _, e := range entries {
		s, err := lookUp(family.settings(), e)
		if err != nil {
			return err
		}
		if err := s.set(e.values[0]); err != nil {
			return fmt.Errorf("%d: %s %w", e.line, strings.TrimPrefix(e.key, "cache."), err)
		}
	}
	if family.Key == "" {
		return fmt.Errorf(`%d: this [[cache]] entry needs a key, such as key = "product:{id}"`, line)
	}
	if _, twice := c.CacheNamed(family.Key); twice {
		return fmt.Errorf("%d: an earlier [[cache]] entry has the same key; merge the two", line)
	}
	c.Caches = append(c.Caches, family)
	return nil
}

func (c *Cache) settings() []setting {
	return []setting{
		{name: "cache.key", help: "Required. The key, with `{id}` once. An id cannot contain `:`", set: func(v string) error {
			c.Key = v
			if strings.Count(v, placeholder) != 1 || v == placeholder {
				return errors.New(`must hold {id} once, beside some fixed text, such as "product:{id}"`)
			}
			return nil
		}},
		{name: "cache.ttl", help: "The TTL that the application gives these keys", set: duration(&c.TTL, time.Second, forever)},
		{name: "cache.query", help: "One `SELECT` with one `?`, which reads the row of an id", set: query(&c.Query, 1, "must be one SELECT with one ?, which stands for the id")},
		{name: "cache.encoding", help: "How the row is stored: `json` (the default), `hash` or `string`", set: func(v string) error {
			if v == "" {
				return nil
			}
			return oneOf(&c.Encoding, EncodingJSON, EncodingHash, EncodingString)(v)
		}},
		{name: "cache.url", help: "In place of `query`: a page, with `{id}`, that makes the application fill the key", set: func(v string) error {
			if !strings.Contains(v, placeholder) {
				return errors.New(`must hold {id}, such as "http://shop/product/{id}"`)
			}
			return webURL(&c.URL)(v)
		}},
		{name: "cache.ids", help: "One `SELECT` of every id", set: query(&c.IDs, 0, `must be one SELECT of every id, without ?, such as "SELECT id FROM products"`)},
		{name: "cache.null", help: "The application's marker for a row that does not exist", set: func(v string) error { c.Null = &v; return nil }},
		{name: "cache.bloom", help: "The key of the application's bloom filter", set: text(&c.Bloom)},
	}
}

// query catches slips early. It is not what keeps a cure from writing: its session is read-only.
func query(to *string, parameters int, rule string) func(string) error {
	return func(v string) error {
		v = strings.TrimRight(strings.TrimSpace(v), "; \t\r\n")
		if found := sqltext.Inspect(v); !found.Select || found.Placeholders != parameters {
			return errors.New(rule)
		}
		*to = v
		return nil
	}
}
