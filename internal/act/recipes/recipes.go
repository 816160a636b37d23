// Package recipes holds the lasting, application-side fixes for cache faults. Those in Go are working code
// that the sample shop runs. Render prints that same source, or the text for Java, a framework or nginx, with
// an incident's names and numbers filled in. The package also defines the bloom filter's stored format.
package recipes

import (
	"net/netip"
	"regexp"
	"strconv"
	"time"
)

// Kind names a recipe.
type Kind string

// The recipes. Each is also the name of its source files.
const (
	KindValidate     Kind = "validate"
	KindNull         Kind = "null"
	KindFilter       Kind = "filter"
	KindRateLimit    Kind = "ratelimit"
	KindLock         Kind = "lock"
	KindSingleflight Kind = "singleflight"
	KindLogical      Kind = "logical"
	KindJitter       Kind = "jitter"
	KindLocal        Kind = "local"
	KindBreaker      Kind = "breaker"
	KindTimeout      Kind = "timeout"
)

// Kinds lists every recipe.
func Kinds() []Kind {
	return []Kind{
		KindValidate, KindFilter, KindNull, KindRateLimit, KindLock, KindSingleflight, KindLogical,
		KindJitter, KindLocal, KindBreaker, KindTimeout,
	}
}

// Storage is how a family's rows lie in Redis.
type Storage string

// The storages.
const (
	InStrings    Storage = ""
	InHashes     Storage = "hashes"     // one for each row
	InSerialised Storage = "serialised" // strings, whose keys Java has serialised
	InOther      Storage = "other"
)

// IDForm is how a family's ids are spelt.
type IDForm string

// The forms.
const (
	Numbers IDForm = "number"
	UUIDs   IDForm = "uuid"
	AnyText IDForm = "text"
)

// FormOf returns the form whose check would let id pass, or AnyText.
func FormOf(id string) IDForm {
	if n, err := strconv.ParseInt(id, 10, 64); err == nil && n > 0 && strconv.FormatInt(n, 10) == id {
		return Numbers
	}
	if regexp.MustCompile(uuidForm).MatchString(id) {
		return UUIDs
	}
	return AnyText
}

// Params are an incident's names and numbers. The text may be any bytes; a zero field gets a usual value.
type Params struct {
	Key     string // the family, as "product:{id}"; without {id}, the id follows it
	Storage Storage
	IDs     IDForm
	Query   string        // the statement that rebuilds one key
	TTL     time.Duration // of the family's keys
	Rebuild time.Duration // the longest rebuild seen
	Null    string        // the null marker
	Bloom   string        // the filter's key
	// Rate is how many a second may pass: reads of MySQL for a breaker, one client's requests for nginx.
	Rate int
	Path string // the URLs that nginx limits, as "/products/"
	// Proxies pass visitors on to nginx. It takes every private address for one too.
	Proxies []netip.Addr
}

// Misfit says why a recipe would do harm to a family.
type Misfit string

func (m Misfit) Error() string { return "the recipe does not fit the family: " + string(m) }

// The misfits.
const (
	MisfitType       Misfit = "type"       // it would write strings over another type
	MisfitMarker     Misfit = "marker"     // it would write a text of its own where no text belongs
	MisfitSerialised Misfit = "serialised" // it would name other keys than Java does
	MisfitIDs        Misfit = "ids"        // it would refuse real ids
	MisfitPath       Misfit = "path"       // nginx would read the path as something else
)

// Fits returns a Misfit if the fix must not be used on p's family.
func (f Fix) Fits(p Params) error {
	plain := f.Target == Go || f.Target == Java
	switch {
	case f.Target == Nginx:
		if p.Path != PathPrefix(p.Path) && p.Path != "" {
			return MisfitPath
		}
	case p.Storage == InOther, p.Storage == InHashes && !plain:
		return MisfitType
	case p.Storage == InSerialised && f.Target != Java && f.Target != Spring:
		return MisfitSerialised
	case p.Storage != InStrings && plain && f.Kind == KindNull:
		return MisfitMarker
	case f.Kind == KindValidate && p.IDs == AnyText:
		return MisfitIDs
	}
	return nil
}
