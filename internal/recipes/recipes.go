// Package recipes holds the lasting, application-side fixes for cache faults. Each is working Go
// that the sample shop runs, and Render prints that same source, or its Java counterpart, with an
// incident's names and numbers filled in. The package also defines the bloom filter's stored format.
package recipes

import (
	"slices"
	"time"
)

// Kind names a recipe.
type Kind string

// The recipes. Each is also the name of its source files.
const (
	KindValidate     Kind = "validate"
	KindNull         Kind = "null"
	KindFilter       Kind = "filter"
	KindLock         Kind = "lock"
	KindSingleflight Kind = "singleflight"
	KindLogical      Kind = "logical"
	KindJitter       Kind = "jitter"
	KindLocal        Kind = "local"
	KindBreaker      Kind = "breaker"
)

// Kinds lists every recipe.
func Kinds() []Kind {
	return slices.Concat(For("penetration", ""), For("breakdown", ""), For("avalanche", ""))
}

// For lists the recipes that fit a finding's kind and cause, as the JSON spells them, in the order to try them.
func For(kind, cause string) []Kind {
	switch kind {
	case "penetration":
		return []Kind{KindValidate, KindFilter, KindNull}
	case "breakdown":
		return []Kind{KindLock, KindSingleflight, KindLogical}
	case "avalanche":
		if cause == "" || cause == "mass-expiry" {
			return []Kind{KindJitter, KindLocal, KindBreaker}
		}
		return []Kind{KindLocal, KindBreaker} // No TTL helps a key that is lost early.
	case "expiry-wave":
		return []Kind{KindJitter}
	case "database":
		return []Kind{KindBreaker}
	}
	return nil
}

// Language is a language that Render prints.
type Language string

// The languages. The Java is for Spring Data Redis.
const (
	Go   Language = "go"
	Java Language = "java"
)

// Params are an incident's names and numbers. The text may be any bytes; a zero field gets a usual value.
type Params struct {
	Key        string        // the family, as "product:{id}"; without {id}, the id follows it
	Query      string        // the statement that rebuilds one key
	TTL        time.Duration // of the family's keys
	Rebuild    time.Duration // the longest rebuild seen
	UsualReads float64       // database reads a second when calm
	LargestID  int64         // in the table now
	Null       string        // the null marker
	Bloom      string        // the filter's key
}
