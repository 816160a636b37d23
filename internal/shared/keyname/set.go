package keyname

import (
	"cmp"
	"slices"
	"strings"
)

// What a star of a pattern stands for, narrowest first. Recordings hold these letters.
const (
	starNumber = 'a'
	starID     = 'b' // one token that is a number or a code
	starText   = 'c' // anything up to a separator
	starRest   = 'd' // anything, to the end of the key
)

const maxStars = 6

// Pattern is a learned family. Recordings hold it.
type Pattern struct {
	Glob string // a Redis glob, whose only wildcard is *, after any JavaGlob
	// Stars has a letter for each star, which narrows it: post:* of numbers holds neither post:list nor post:7:lock.
	Stars  string
	ID     int  // which star is the id
	Shared bool // many keys were seen to share its fixed parts, so redaction may show them
}

// Set is the families known at one time, most specific first. It is never
// changed once made. Where it knows nothing, as the nil Set does, it answers as Guess does.
type Set []Pattern

// Of returns the pattern of key's family, and the id in key. It allocates nothing if the family is known.
func (s Set) Of(key string) (pattern, id string) {
	if m, ok := s.find(key); ok {
		return s[m.family].Glob, m.id(s)
	}
	return s.guess(key)
}

func (s Set) guess(key string) (pattern, id string) {
	pattern, id = Guess(key)
	if s.Knows(pattern) && isWord(id, true) { // a fixed name beside the ids, as product:list is
		body, java := Unwrap(key)
		if java {
			return JavaGlob + Quote(body), ""
		}
		return Quote(body), ""
	}
	return pattern, id
}

// Knows reports whether pattern is that of a learned family.
func (s Set) Knows(pattern string) bool {
	return slices.ContainsFunc(s, func(f Pattern) bool { return f.Glob == pattern })
}

// Has reports whether key is of the family. Redis matches more: site:* also finds the keys of site:query-*.
func (s Set) Has(pattern, key string) bool {
	own, _ := s.Of(key)
	return own == pattern
}

// WithID returns the key that is like example but for its id.
func (s Set) WithID(example, id string) (string, bool) {
	if m, ok := s.find(example); ok && m.id(s) != "" {
		// A statement may spell more of the key than varies: old-9.html, for url:old-*.html.
		if _, wider := Guess(example); len(wider) > len(m.id(s)) && strings.Contains(wider, m.id(s)) {
			if key, _ := WithID(example, id); s.Has(s[m.family].Glob, key) && s.matches(key) && id != m.id(s) {
				return key, true
			}
		}
		return replaced(m.body, m.java, m.values[s[m.family].ID], id), true
	}
	if _, own := s.guess(example); own == "" {
		return "", false
	}
	return WithID(example, id)
}

// HasID reports whether one of a statement's values is the id in key: the part that varies, or the whole of its segment.
func (s Set) HasID(key string, values []string) bool {
	_, id := s.Of(key)
	_, wider := Guess(key)
	return id != "" && (slices.Contains(values, id) || strings.Contains(wider, id) && slices.Contains(values, wider))
}

func (s Set) matches(key string) bool {
	_, ok := s.find(key)
	return ok
}

// match is a key taken apart by its family's pattern.
type match struct {
	family int // index in the Set
	body   string
	java   bool
	values [maxStars]span
}

func (m *match) value(star int) string { return m.body[m.values[star].from:m.values[star].to] }

func (m *match) id(s Set) string {
	if star := s[m.family].ID; star >= 0 && star < maxStars {
		return m.value(star)
	}
	return ""
}

func (s Set) find(key string) (m match, ok bool) {
	m.body, m.java = Unwrap(key)
	for i := range s {
		if p := s[i].Glob; p == "" || key == "" || p[0] != key[0] && p[0] != '*' && p[0] != '\\' {
			continue // most fail at once
		}
		if glob, java := Unwrap(s[i].Glob); java == m.java && m.fits(glob, s[i].Stars) {
			m.family = i
			return m, true
		}
	}
	return m, false
}

// fits never goes back over a star, so that no key can make it slow.
func (m *match) fits(glob, stars string) bool {
	at, glob, ok := literalAt(m.body, 0, glob)
	star := 0
	for ; ok && glob != ""; star++ {
		if at == len(m.body) || star >= min(len(stars), maxStars) {
			return false
		}
		from := at
		var to int
		to, at, glob, ok = starAt(m.body, at, stars[star], glob[1:])
		m.values[star] = span{from, to}
	}
	clear(m.values[star:])
	return ok && at == len(m.body)
}

// starAt matches a star and the fixed text after it. It returns where each ends, and the glob that is left.
func starAt(key string, at int, star byte, glob string) (valueEnd, end int, rest string, ok bool) {
	if star == starRest {
		return len(key), len(key), glob, true
	}
	for at < len(key) {
		var c class
		at, c = tokenAt(key, at)
		if c == separator || star == starNumber && c != number || star == starID && !c.isID() {
			break
		}
		end, rest, ok = literalAt(key, at, glob)
		if ok && (rest != "" || end == len(key)) {
			return at, end, rest, true
		}
		if star != starText {
			break
		}
	}
	return 0, 0, "", false
}

// literalAt matches glob up to its next star.
func literalAt(key string, at int, glob string) (end int, rest string, ok bool) {
	i := 0
	for ; i < len(glob) && glob[i] != '*'; i, at = i+1, at+1 {
		if glob[i] == '\\' && i+1 < len(glob) {
			i++
		}
		if at == len(key) || key[at] != glob[i] {
			return 0, "", false
		}
	}
	return at, glob[i:], true
}

func moreSpecific(a, b Pattern) int {
	fixed := func(f Pattern) int { return len(f.Glob) - len(f.Stars) }
	return cmp.Or(cmp.Compare(fixed(b), fixed(a)), strings.Compare(a.Stars, b.Stars), strings.Compare(a.Glob, b.Glob))
}
