package detect

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cachetriage/cachetriage/internal/triage"
)

// families holds how each family of keys is usually written.
type families struct {
	usual   *table[family]
	edited  *table[int] // in how many calm polls a key was written again and again
	lessons int
	heard   [][]string     // for each of the latest lessons, the prefixes listened to; none means all
	survey  *triage.Survey // the latest
}

type family struct {
	example  string
	distinct level // keys written a second
	peak     level // writes a second to its busiest key
	rest     level // the same, leaving out the keys that are often edited
}

const (
	maxFamilies = 96
	maxEdited   = 128
)

func newFamilies() families {
	return families{usual: newTable[family](maxFamilies), edited: newTable[int](maxEdited)}
}

func (f *families) note(detail *triage.Detail) {
	if detail.Survey != nil {
		f.survey = detail.Survey
	}
}

func (f *families) learn(w *triage.Writes, step time.Duration) {
	if w == nil || w.Span <= 0 {
		return
	}
	for _, fw := range w.Families {
		f.usual.touch(fw.Family, func(l *family) {
			for range f.timesHeard(fw.Example) {
				l.distinct.add(0, step)
				l.peak.add(0, step)
				l.rest.add(0, step)
			}
		}).example = fw.Example
	}
	peaks, rests := map[string]int{}, map[string]int{}
	for _, k := range w.Top {
		pattern, _ := triage.FamilyOf(k.Key)
		peaks[pattern] = max(peaks[pattern], k.Events)
		if k.Events >= 4 && f.holdsRows(pattern) {
			*f.edited.touch(k.Key, nil)++
		}
		if !f.oftenEdited(k.Key) {
			rests[pattern] = max(rests[pattern], k.Events)
		}
	}
	for pattern, l := range f.usual.all() {
		fw, written := find(w.Families, func(fw triage.FamilyWrites) bool { return fw.Family == pattern })
		if !written && !covers(w.Prefixes, l.example) {
			continue // unheard is not quiet
		}
		l.distinct.add(float64(fw.Distinct)/w.Span.Seconds(), step)
		l.peak.add(float64(peaks[pattern])/w.Span.Seconds(), step)
		l.rest.add(float64(rests[pattern])/w.Span.Seconds(), step)
	}
	f.lessons++
	f.heard = append(f.heard[max(0, len(f.heard)-anchorPolls+1):], w.Prefixes)
}

// oftenEdited reports whether the key has a habit of being rewritten, which makes a stampede's signature by chance.
func (f *families) oftenEdited(key string) bool {
	polls := f.edited.get(key)
	return polls != nil && *polls >= 3
}

func covers(prefixes []string, key string) bool {
	return len(prefixes) == 0 || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
}

func (f *families) timesHeard(key string) (n int) {
	for _, prefixes := range f.heard {
		if covers(prefixes, key) {
			n++
		}
	}
	return n
}

// unheard reports whether narrowing has kept the key's family from being learned.
func (f *families) unheard(pattern, key string) bool {
	return max(f.of(pattern).peak.seen, f.timesHeard(key)) < min(len(f.heard), familyLessons-1)
}

func (f *families) of(pattern string) family {
	if l := f.usual.get(pattern); l != nil {
		return *l
	}
	return family{}
}

// churns reports whether the family is counters, queues or the like: some key of it is always being rewritten.
func (f *families) churns(pattern string) bool {
	l := f.of(pattern)
	surveyed, _ := f.surveyed(pattern)
	return l.peak.median >= 5 && surveyed.Keys < 60*l.distinct.median
}

// State that lives only in Redis goes by much the same names everywhere.
var notRows = []string{"session", "sessions", "sess", "token", "tokens", "login", "lock", "locks", "ratelimit", "captcha", "nonce"}

// holdsRows reports whether the family could be a cache of a table.
func (f *families) holdsRows(pattern string) bool {
	return !f.churns(pattern) && !slices.ContainsFunc(words(pattern), func(w string) bool { return slices.Contains(notRows, w) })
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) })
}

// refills is the most keys a second that the caches of tables are usually given.
func (f *families) refills() triage.Value {
	total := triage.Value{OK: f.lessons > 0}
	for pattern, l := range f.usual.all() {
		if f.holdsRows(pattern) {
			total.V += l.distinct.median
		}
	}
	return total
}

func (f *families) surveyed(pattern string) (triage.Family, bool) {
	if f.survey == nil {
		return triage.Family{}, false
	}
	return find(f.survey.Families, func(s triage.Family) bool { return s.Pattern == pattern })
}

// cached lists the families that could be copies of rows, largest first.
func (f *families) cached() []triage.Family {
	var list []triage.Family
	if f.survey != nil {
		list = slices.Clone(f.survey.Families)
	}
	for pattern, l := range f.usual.all() {
		if _, ok := f.surveyed(pattern); !ok {
			list = append(list, triage.Family{Pattern: pattern, Example: l.example, Keys: l.distinct.median})
		}
	}
	list = slices.DeleteFunc(list, func(s triage.Family) bool { return !f.holdsRows(s.Pattern) || !strings.Contains(s.Pattern, "*") })
	slices.SortStableFunc(list, func(a, b triage.Family) int { return cmp.Compare(b.Keys, a.Keys) })
	return list
}

// forTable guesses the family that caches a table: by its name, or because it is most of the cache.
func (f *families) forTable(table string) (triage.Family, bool) {
	list := f.cached()
	if named, ok := find(list, func(s triage.Family) bool { return namesAgree(s.Pattern, table) }); ok {
		return named, true
	}
	if len(list) == 1 || len(list) > 1 && list[0].Keys >= 5*list[1].Keys {
		return list[0], true
	}
	return triage.Family{}, false
}

// namesAgree reports whether a pattern and a table share a word, as product:* and t_products do.
func namesAgree(pattern, table string) bool {
	for _, a := range words(pattern) {
		for _, b := range words(table) {
			a, b := strings.TrimRight(a, "siey"), strings.TrimRight(b, "siey")
			if min(len(a), len(b)) >= 3 && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
				return true
			}
		}
	}
	return false
}

// risen adds to scores how many more keys of each family than usual were written in this poll.
func (f *families) risen(w *triage.Writes, scores *table[float64]) {
	if w == nil {
		return
	}
	for _, fw := range w.Families {
		usual := f.of(fw.Family).distinct
		if more := float64(fw.Distinct) - (1.5*usual.median+3*usual.spread+3)*w.Span.Seconds(); more > 0 && f.holdsRows(fw.Family) {
			*scores.touch(fw.Family, nil) += more
		}
	}
}
