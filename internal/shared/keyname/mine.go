package keyname

import (
	"slices"
	"strings"
)

// How many different values show that a part varies.
const (
	minIDs = 3 // numbers, codes or addresses
	// Applications have a few fixed names side by side, as in config:mail and config:site.
	minWords = 12
	// A value that this many keys share is fixed, as the prefix of one deploy is, until merging finds it to be one of many.
	minSharing = 8
)

// cursor is a key that has been read up to a point, with the values that its stars took.
type cursor struct {
	key    string
	at     int
	values [maxStars]shortSpan
}

// shortSpan lies within MaxKey. Mining copies each cursor many times, so their size is most of its cost.
type shortSpan struct{ from, to uint16 }

func (c cursor) value(star int) string { return c.key[c.values[star].from:c.values[star].to] }

// segment is what is left of the segment that c is in.
func (c cursor) segment() string { return c.key[c.at:segmentEnd(c.key, c.at)] }

// prefix is the pattern so far.
type prefix struct {
	glob  string
	stars int
}

func (p prefix) with(literal string) prefix { return prefix{p.glob + Quote(literal), p.stars} }

// template is a whole pattern, and the keys that gave it.
type template struct {
	prefix
	keys []cursor
}

// branch is the keys whose next token is the same.
type branch struct {
	token string // empty at the end of the key
	class class
	keys  []cursor
}

// mine finds the patterns in a sample of distinct keys, whatever their order.
//
// It walks the keys together, token by token, as log-template miners do (Drain: He et al., ICWS 2017). Where
// they part into many branches of few keys each, it puts a star and walks on with all those keys as one.
// The star stays only in the patterns whose own keys had enough different values for it.
func mine(keys []string) []template {
	var java []cursor
	plain := make([]cursor, 0, len(keys))
	for _, key := range slices.Sorted(slices.Values(keys)) {
		if body, wrapped := Unwrap(key); wrapped {
			java = append(java, cursor{key: body})
		} else {
			plain = append(plain, cursor{key: key})
		}
	}
	return append(prefix{}.mine(plain), prefix{glob: JavaGlob}.mine(java)...)
}

func (p prefix) mine(keys []cursor) []template {
	if len(keys) < minIDs {
		return nil
	}
	branches := branch{keys: keys}.split()
	for len(branches) == 1 && branches[0].token != "" && !p.counts(branches) { // a long fixed stretch, such as SQL
		p = p.with(branches[0].token)
		branches = branches[0].advanced().split()
	}
	found := p.vary(p.unshared(branches))
	taken := keysOf(found)
	for _, b := range branches {
		b.keys = without(b.keys, taken)
		if b.token != "" {
			found = append(found, p.with(b.token).mine(b.advanced().keys)...)
		} else if t := (template{p, b.keys}); t.isSpecific() {
			found = append(found, t)
		}
	}
	return found
}

func (b branch) split() []branch {
	var branches []branch
	index := map[string]int{}
	i := 0
	for _, c := range b.keys {
		next := branch{}
		if c.at < len(c.key) {
			var end int
			end, next.class = tokenAt(c.key, c.at)
			next.token = c.key[c.at:end]
		}
		if len(branches) == 0 || branches[i].token != next.token {
			var known bool
			i, known = index[next.token]
			if !known {
				i, index[next.token] = len(branches), len(branches)
				branches = append(branches, next)
			}
		}
		branches[i].keys = append(branches[i].keys, c)
	}
	return branches
}

// advanced moves the branch's own cursors past its token.
func (b branch) advanced() branch {
	for i := range b.keys {
		b.keys[i].at += len(b.token)
	}
	return b
}

// counts reports whether the numbers here follow a star and are more than one constant. They are
// then a page, a size or a time, as in rate:*:1767225600, however many keys share each.
func (p prefix) counts(branches []branch) bool {
	numbers := 0
	for _, b := range branches {
		if b.class == number {
			numbers++
			if p.stars > 0 && (numbers > 1 || len(b.token) > 3) {
				return true
			}
		}
	}
	return false
}

// unshared returns the branches that may be values of one varying part.
func (p prefix) unshared(branches []branch) []branch {
	var few, phrases []branch
	total, counts := 0, p.counts(branches)
	for _, b := range branches {
		switch {
		case b.class == separator:
			continue
		case len(b.keys) < minSharing || counts && b.class == number:
			few = append(few, b)
		case b.opensPhrases():
			phrases = append(phrases, b)
		default:
			continue
		}
		total += len(b.keys)
	}
	// Many slugs begin with "the", but not a quarter of them. Many addresses may begin with "info", but not nearly all.
	return append(few, slices.DeleteFunc(phrases, func(b branch) bool {
		if rest := b.keys[0].segment()[len(b.token):]; strings.Contains(rest, "@") && rest[0] != '_' {
			return 10*len(b.keys) >= 9*total
		}
		return 4*len(b.keys) >= total
	})...)
}

// opensPhrases reports whether, in most keys, more words follow the token in its segment.
func (b branch) opensPhrases() bool {
	n := 0
	for _, c := range b.keys {
		c.at += len(b.token)
		if strings.Trim(outline(c), "#-_. ") != "" {
			n++
		}
	}
	return 2*n > len(b.keys)
}

// outline is the rest of c's segment, with # for each id.
func outline(c cursor) string {
	var b strings.Builder
	for at := c.at; at < len(c.key); {
		end, class := tokenAt(c.key, at)
		switch {
		case class == separator:
			return b.String()
		case class.isID():
			b.WriteByte('#')
		default:
			b.WriteString(c.key[at:end])
		}
		at = end
	}
	return b.String()
}

func keysOf(templates []template) map[string]bool {
	keys := map[string]bool{}
	for _, t := range templates {
		for _, c := range t.keys {
			keys[c.key] = true
		}
	}
	return keys
}

func without(keys []cursor, taken map[string]bool) []cursor {
	return slices.DeleteFunc(keys, func(c cursor) bool { return taken[c.key] })
}

// isSpecific rules out a single key, and a pattern such as *:* of words, which would take in every family to come.
func (t template) isSpecific() bool {
	if t.stars == 0 || len(t.keys) < minIDs {
		return false
	}
	glob, _ := Unwrap(t.glob)
	return len(words(glob)) > 0 || !strings.ContainsRune(t.family().Stars, starText)
}

// family gives each star the narrowest meaning that fits, and takes the last of those that vary most for the id.
func (t template) family() Pattern {
	f := Pattern{Glob: t.glob}
	most := 0
	for star := range t.stars {
		kind, values := byte(starNumber), map[string]bool{}
		for _, c := range t.keys {
			kind, values[c.value(star)] = max(kind, starFor(c.value(star))), true
		}
		f.Stars += string(kind)
		if 5*len(values) >= 4*most {
			f.ID, most = star, max(most, len(values))
		}
	}
	return f
}

func starFor(value string) byte {
	end, c := tokenAt(value, 0)
	switch {
	case segmentEnd(value, 0) < len(value):
		return starRest
	case end < len(value) || !c.isID():
		return starText
	case c == code:
		return starID
	}
	return starNumber
}
