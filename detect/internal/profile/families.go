package profile

import (
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	maxFamilies    = 128
	leastKeysInUse = 20
	// linkedAbove is how closely a family's events must follow a statement's calls for the one to be filled by the other.
	linkedAbove = 0.6
	// nameBonus is what a shared word adds to that. Names break ties; they do not make a link of a family that has its own life.
	nameBonus = 0.6
)

// Family is what the keys of one pattern usually do.
type Family struct {
	Pattern, Example string
	// InUse says that it has more than the few keys which a standby release or a health check leaves. Since is from when, by the readings' clock.
	InUse           bool
	Since           time.Duration
	Written, Missed signal.Level // distinct keys changed, and misses, a second
	// Busiest is how often its busiest key is written in a second, and Repeats its third busiest. That is high for counters and queues.
	Busiest, Repeats signal.Level

	cache bool
	// holdsValues says that one of its keys has been seen, and was no list or stream.
	holdsValues bool
	fills       []fillLesson // until it is known for a cache
}

// Family returns what is usual for a pattern, or nil if it was not seen in calm.
func (p *Profile) Family(pattern string) *Family { return p.families.Get(pattern) }

// Families lists those that were seen in calm.
func (p *Profile) Families() (list []*Family) {
	for _, f := range p.families.All() {
		list = append(list, f)
	}
	return list
}

// Survey returns the latest survey, or nil.
func (p *Profile) Survey() *triage.Survey { return p.survey }

// Surveyed returns the latest survey's entry for a pattern.
func (p *Profile) Surveyed(pattern string) (f triage.Family) {
	if p.survey != nil {
		if i := slices.IndexFunc(p.survey.Families, func(f triage.Family) bool { return f.Pattern == pattern }); i >= 0 {
			return p.survey.Families[i]
		}
	}
	return f
}

// Follow keeps up with the survey and with the patterns, which change as they are learned. Call it for every reading, calm or not.
func (p *Profile) Follow(r *signal.Reading) {
	if r.Detail.Survey != nil {
		p.survey = r.Detail.Survey
	}
	p.noteTypes(&r.Detail)
	if r.Detail.Patterns == nil {
		return
	}
	for old, f := range p.families.All() {
		pattern, _ := r.Detail.Patterns.Of(f.Example)
		if pattern == old {
			continue
		}
		p.families.Remove(old)
		if now := p.families.Touch(pattern, maxFamilies); !now.InUse || f.InUse && f.Since < now.Since {
			*now, now.Pattern = *f, pattern
		}
	}
}

func (p *Profile) touchFamily(pattern, example string) *Family {
	f := p.families.Touch(pattern, maxFamilies)
	if f.Pattern == "" {
		f.Pattern, f.Example = pattern, example
		for range min(p.familyLessons, int(LearnFor/lesson)) {
			f.Written.Learn(0, p.traffic(), lesson)
		}
	}
	return f
}

func (p *Profile) learnFamilies(w signal.Window, span time.Duration) {
	now := w.Newest()
	if p.survey != nil {
		for _, f := range p.survey.Families {
			pattern, _ := now.Detail.Patterns.Of(f.Example)
			p.touchFamily(pattern, f.Example)
		}
	}
	heard := map[string]signal.FamilyRates{}
	for _, f := range w.Families() {
		p.touchFamily(f.Pattern, f.Example)
		heard[f.Pattern] = f
	}
	writes := now.Detail.Writes
	for pattern, f := range p.families.All() {
		if writes != nil && Covers(writes, f.Example) {
			f.Written.Learn(heard[pattern].Written.V, p.traffic(), span)
			p.learnFills(f, w, heard[pattern].Written)
			f.Busiest.Learn(nthBusiest(1, writes, pattern, now.Detail.Patterns), 0, span)
			f.Repeats.Learn(nthBusiest(3, writes, pattern, now.Detail.Patterns), 0, span)
		}
		if now.Detail.Misses != nil {
			f.Missed.Learn(heard[pattern].Missed.V, p.traffic(), span)
		}
		if !f.InUse && (f.Written.Median() > 0 || p.Surveyed(pattern).Keys >= leastKeysInUse) {
			f.InUse, f.Since = true, now.Clock
		}
	}
	if writes != nil {
		p.familyLessons++
	}
}

// Covers reports whether the key was listened for.
func Covers(writes *triage.Writes, key string) bool {
	return len(writes.Prefixes) == 0 || slices.ContainsFunc(writes.Prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
}

func nthBusiest(n int, writes *triage.Writes, pattern string, patterns keyname.Set) float64 {
	seen := 0
	for _, k := range writes.Top {
		if patterns.Has(pattern, k.Key) {
			if seen++; seen == n {
				return float64(k.Events) / writes.Span.Seconds()
			}
		}
	}
	return 0
}

// Filled returns the family that a statement fills: the one whose events followed its calls in calm. It is nil if none did.
func (p *Profile) Filled(shape string) (best *Family) {
	calls, table, most := p.Statement(shape).Calls.Lessons(), sqltext.Parse(shape).Table, 0.0
	if !p.CountsStatements() {
		calls = p.levels[signal.Misses].Lessons()
	}
	for pattern, f := range p.families.All() {
		score := max(0, signal.Correlation(calls, f.Written.Lessons()), signal.Correlation(calls, f.Missed.Lessons()))
		if keyname.NamesTable(pattern, table) {
			score += nameBonus
		}
		if score >= linkedAbove && score > most && !keyname.GuardedAfter(pattern, table) {
			best, most = f, score
		}
	}
	return best
}

// HoldsRows reports whether a family may be copies of rows. A lock's or a login's is not, unless it follows MySQL's reads.
func (p *Profile) HoldsRows(pattern string) bool {
	const surelyLinked = 0.9
	f := p.families.Get(pattern)
	return !keyname.Guarded(pattern) || f != nil && len(f.Written.Lessons()) >= 30 && signal.Correlation(p.levels[signal.Reads].Lessons(), f.Written.Lessons()) >= surelyLinked
}
