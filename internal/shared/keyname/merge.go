package keyname

import (
	"slices"
	"strings"
)

// How many families that differ in one token are one family, although each has many keys.
const (
	mergeCounts  = 2 // a number after a star
	mergeNumbers = 8
	mergeCodes   = 16 // deploys within an hour or so are fewer
	mergeWords   = 64
)

// gap is a pattern with one token or star left out.
type gap struct{ before, after string }

// filler is a family, seen from one of its gaps.
type filler struct {
	*learned
	token string
	class class
	star  int // how many stars come before the gap
}

// gaps lists, for each gap, the families that have a token in it, and the one that has a star.
func (l *Learner) gaps() (order []gap, fixed map[gap][]filler, starred map[gap]filler) {
	fixed, starred = map[gap][]filler{}, map[gap]filler{}
	for _, f := range l.families {
		body, _ := Unwrap(f.Glob)
		for at, star := len(f.Glob)-len(body), 0; at < len(f.Glob); {
			end, class := tokenAt(f.Glob, at)
			g, token := gap{f.Glob[:at], f.Glob[end:]}, f.Glob[at:end]
			switch {
			case token == `\`:
				end++
			case token == "*":
				starred[g] = filler{f, token, class, star}
				star++
			case class >= word && !strings.HasPrefix(g.after, "*"):
				if fixed[g] == nil {
					order = append(order, g)
				}
				fixed[g] = append(fixed[g], filler{f, token, class, star})
			}
			at = end
		}
	}
	return order, fixed, starred
}

// merge joins families that are one but for a value, as user:7:post:* is with user:*:post:*. It reports whether it did.
func (l *Learner) merge() bool {
	order, fixed, starred := l.gaps()
	gone := map[*learned]bool{}
	for _, g := range order {
		wider, exists := starred[g]
		fillers := slices.DeleteFunc(fixed[g], func(f filler) bool { return gone[f.learned] || f.isName() })
		switch {
		case exists && gone[wider.learned], len(fillers) == 0:
			continue
		case exists && !wider.progress().openEnded[wider.star]:
			// So far its words may be a list of names, each a family.
			fillers = slices.DeleteFunc(fillers, func(f filler) bool { return f.class == word })
		case !exists:
			fillers = tooMany(fillers, g)
		}
		for _, f := range fillers {
			l.absorb(f, g)
			gone[f.learned] = true
		}
	}
	l.families = slices.DeleteFunc(l.families, func(f *learned) bool { return gone[f] })
	return len(gone) > 0
}

// isName picks out the fixed names that stand beside varying ones, such as user:lock:* beside user:alice:*.
func (f filler) isName() bool { return f.class == word && (isCommon(f.token) || Guarded(f.token)) }

// tooMany returns the fillers of a class that has too many to be fixed.
func tooMany(fillers []filler, g gap) []filler {
	limits := [...]int{word: mergeWords, number: mergeNumbers, code: mergeCodes}
	if fillers[0].star > 0 {
		limits[number] = mergeCounts
	}
	var counts [len(limits)]int
	for _, f := range fillers {
		counts[f.class]++
	}
	if len(fillers) >= mergeWords && len(words(g.before+" "+g.after)) == 0 {
		counts[word] = 0 // product:*, user:* and their like never become *:*
	}
	return slices.DeleteFunc(fillers, func(f filler) bool { return counts[f.class] < limits[f.class] || len(f.Stars) == maxStars })
}

func (l *Learner) absorb(f filler, g gap) {
	wider := Pattern{Glob: g.before + "*" + g.after, Stars: f.Stars[:f.star] + string(starFor(f.token)) + f.Stars[f.star:], ID: f.ID}
	if f.ID >= f.star {
		wider.ID++
	}
	into := l.add(wider)
	into.seen, into.keys = max(into.seen, f.seen), into.keys|f.keys
	if f.class == word {
		into.values[f.star].fill() // or its words would be mined apart again
	}
}

// covered is the families with a word where another family has a star for text. The word may be someone's name.
func (l *Learner) covered() map[*learned]bool {
	_, fixed, starred := l.gaps()
	covered := map[*learned]bool{}
	for g := range starred {
		for _, f := range fixed[g] {
			covered[f.learned] = covered[f.learned] || !f.isName()
		}
	}
	return covered
}
