package score

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// familyMark judges the families that the sightings name.
func (f Fault) familyMark(seen []sighting) Mark {
	ever := func(holds func(families []string) bool) bool {
		return slices.ContainsFunc(seen, func(s sighting) bool { return holds(s.Families) })
	}
	switch {
	case f.Unlinked:
		return mark(true, len(seen) > 0 && !ever(func(families []string) bool { return len(families) > 0 }))
	case len(f.Examples) > 0:
		return mark(true, ever(func(families []string) bool {
			return !slices.ContainsFunc(f.Examples, func(key Bytes) bool { return !covered(key, families) })
		}))
	default:
		return mark(f.Family != "", ever(func(families []string) bool { return slices.Contains(families, string(f.Family)) }))
	}
}

// covered reports whether a family's pattern matches the key. One without a word, such as *:*, says nothing and does not count.
func covered(key Bytes, families []string) bool {
	return slices.ContainsFunc(families, func(pattern string) bool {
		return strings.ContainsFunc(pattern, unicode.IsLetter) && matchStars(pattern, string(key))
	})
}

var unescape = strings.NewReplacer(`\\`, `\`, `\?`, `?`, `\[`, `[`, `\]`, `]`)

// matchStars takes * for any text, and all else for itself, less a glob's escapes. Keys need not be UTF-8, which rules out regexp.
func matchStars(pattern, key string) bool {
	if body, java := keyname.Unwrap(key); java && strings.HasPrefix(pattern, keyname.JavaGlob) {
		pattern, key = pattern[len(keyname.JavaGlob):], body
	}
	parts := strings.Split(pattern, "*")
	for i, part := range parts {
		parts[i] = unescape.Replace(part)
	}
	if len(parts) == 1 {
		return parts[0] == key
	}
	rest, ok := strings.CutPrefix(key, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// idsMark judges the absent ids that the sightings name. To name none is no mistake, as a server may not show them.
func (f Fault) idsMark(seen []sighting) Mark {
	var ids []string
	for _, s := range seen {
		ids = append(ids, s.IDs...)
	}
	return mark(f.IDs != "" && len(ids) > 0, !slices.ContainsFunc(ids, func(id string) bool {
		matched, _ := regexp.MatchString(f.IDs, id)
		return !matched
	}))
}

func (f Fault) readBy(q triage.Query) bool {
	return q.Table == f.Table || strings.Contains(q.Shape, f.Table)
}

// invented returns the keys that findings name, although no client ever did.
func (t Truth) invented(frames []triage.Frame) (keys []string) {
	for _, frame := range frames {
		for _, f := range frame.Verdict.Findings {
			for _, key := range f.Keys {
				if t.Keys.Lacks(key) && !slices.Contains(keys, key) {
					keys = append(keys, key)
				}
			}
		}
	}
	return keys
}
