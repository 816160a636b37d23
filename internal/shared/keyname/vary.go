package keyname

import (
	"slices"
	"strings"
)

// vary tries a star in the place of the branches' tokens, and returns the patterns in which it holds.
func (p prefix) vary(branches []branch) []template {
	var numbers, others []cursor
	for _, b := range branches {
		if b.class == number {
			numbers = append(numbers, b.keys...)
		} else {
			others = append(others, b.keys...)
		}
	}
	keys := slices.Concat(numbers, others)
	if len(keys) < minIDs {
		return nil
	}
	if p.stars == maxStars-1 {
		return p.star(keys, minWords, func(c cursor) int { return len(c.key) })
	}
	var found []template
	if need, ok := phrasesIn(others); ok {
		suffix := commonSuffix(keys)
		found = p.star(keys, need, func(c cursor) int { return segmentEnd(c.key, c.at) - len(suffix) })
		found = slices.DeleteFunc(found, func(t template) bool { return t.family().Stars[p.stars] < starText || t.beginsAlike(p.stars) })
		keys = without(keys, keysOf(found))
	}
	found = append(found, p.stems(keys)...)
	keys = without(keys, keysOf(found))
	return append(found, p.star(keys, minWords, func(c cursor) int {
		end, _ := tokenAt(c.key, c.at)
		return end
	})...)
}

// star lets a star take each key up to end. A pattern keeps its ids if they are
// several, and its other values if there are minOthers and few keys to each.
func (p prefix) star(keys []cursor, minOthers int, end func(cursor) int) []template {
	past := slices.Clone(keys)
	for i, c := range past {
		past[i].at = end(c)
		past[i].values[p.stars] = shortSpan{uint16(c.at), uint16(past[i].at)}
	}
	isOther := func(c cursor) bool { return starFor(c.value(p.stars)) > starID }
	enough := func(keys []cursor) []cursor {
		others := slices.DeleteFunc(slices.Clone(keys), func(c cursor) bool { return !isOther(c) })
		if n := distinct(others, p.stars); n >= minOthers && 3*n >= len(others) {
			return keys
		}
		keys = slices.DeleteFunc(keys, isOther)
		if distinct(keys, p.stars) >= minIDs || p.counts(starts(keys, p.stars).split()) {
			return keys
		}
		return nil
	}
	if distinct(past, p.stars) < minOthers {
		past = enough(past)
	}
	var found []template
	for _, t := range (prefix{p.glob + "*", p.stars + 1}).mine(past) {
		t.keys = enough(t.keys)
		if t.isSpecific() {
			found = append(found, t)
		}
	}
	return found
}

// beginsAlike reports whether nearly all of a star's values have the same first token, which is then part of the name.
func (t template) beginsAlike(star int) bool {
	return slices.ContainsFunc(starts(t.keys, star).split(), func(b branch) bool { return 10*len(b.keys) >= 9*len(t.keys) })
}

// starts puts the cursors back to where a star began.
func starts(keys []cursor, star int) branch {
	b := branch{keys: slices.Clone(keys)}
	for i := range b.keys {
		b.keys[i].at = int(b.keys[i].values[star].from)
	}
	return b
}

func distinct(keys []cursor, star int) int {
	values := map[string]bool{}
	for _, c := range keys {
		values[c.value(star)] = true
	}
	return len(values)
}

// phrasesIn reports whether the value here is several tokens, as e-mail addresses, slugs and
// tokens with dashes are, and how many different ones it takes to be sure.
func phrasesIn(keys []cursor) (need int, ok bool) {
	addresses := 0
	outlines, lengths, firstLengths := map[string]int{}, map[int]bool{}, map[int]bool{}
	for _, c := range keys {
		segment := c.segment()
		if strings.Contains(segment, "@") {
			addresses++
		}
		lengths[len(segment)] = true
		first, _ := tokenAt(c.key, c.at)
		firstLengths[first-c.at] = true
		c.at = first
		outlines[outline(c)]++
	}
	unique := 0
	for _, n := range outlines {
		if n == 1 {
			unique++
		}
	}
	switch {
	case 2*addresses > len(keys), len(lengths) == 1 && len(firstLengths) >= minIDs:
		return minIDs, true
	case 4*unique > len(keys), len(outlines) >= 4*minWords:
		return minWords, true
	}
	return 0, false
}

// commonSuffix is the fixed end of the keys' segments, such as .html. The domain of an address is not one.
func commonSuffix(keys []cursor) string {
	suffix := keys[0].segment()
	joiners := "_-. "
	if strings.Contains(suffix, "@") {
		suffix, joiners = suffix[strings.LastIndexByte(suffix, '@'):], "_"
	}
	for _, c := range keys {
		segment := c.segment()[1:] // the star takes something
		for !strings.HasSuffix(segment, suffix) {
			suffix = suffix[1:]
		}
	}
	if i := strings.IndexAny(suffix, joiners); i >= 0 {
		return suffix[i:]
	}
	return ""
}

// stems finds the names that run into their ids with nothing between, as in item7 and cache5f3a9c.
func (p prefix) stems(keys []cursor) []template {
	var order []string
	groups := map[string][]cursor{}
	for _, c := range keys {
		if stem := likelyStem(c); stem != "" {
			if groups[stem] == nil {
				order = append(order, stem)
			}
			groups[stem] = append(groups[stem], c)
		}
	}
	var found []template
	for _, stem := range order {
		group := branch{token: commonLetters(groups[stem]), keys: groups[stem]}
		// Among many hashes or tokens, a few begin alike by chance.
		unlikely := len(group.token) >= 4 || len(group.token) == 3 && len(group.keys) >= minSharing
		isName := 4*len(group.keys) >= len(keys) || unlikely && strings.Trim(group.token, "abcdefABCDEF") != ""
		if len(group.keys) >= minIDs && isName {
			found = append(found, p.with(group.token).mine(group.advanced().keys)...)
		}
	}
	return found
}

// likelyStem is the letters before a code's number or, if letters and digits are mixed, its first three.
func likelyStem(c cursor) string {
	end, class := tokenAt(c.key, c.at)
	token := c.key[c.at:end]
	letters := leadingLetters(token)
	switch {
	case class != code || strings.Contains(token, "-"):
	case len(letters) < len(token) && strings.Trim(token[len(letters):], "0123456789") == "":
		return letters
	case len(letters) >= 3:
		return letters[:3]
	}
	return ""
}

func leadingLetters(s string) string {
	n := 0
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	return s[:n]
}

func commonLetters(keys []cursor) string {
	common := leadingLetters(keys[0].key[keys[0].at:])
	for _, c := range keys {
		for !strings.HasPrefix(c.key[c.at:], common) {
			common = common[:len(common)-1]
		}
	}
	return common
}
