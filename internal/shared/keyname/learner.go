package keyname

import (
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

const (
	// Past maxFamilies, those unseen for longest are dropped, and their keys are guessed at.
	maxFamilies = 192
	// A family is forgotten after this many polls without a key, an hour by default. Past deploys then do not add up to a varying prefix.
	forgetAfter = 3600
	// sharedBy is the bits, of 64, that a family's keys must set for it to count as shared: some 19 keys.
	sharedBy = 16
	// openEnded is the bits, of 512, that a star's values must set to be more than a list of names: some 150 values.
	openEnded = 128
	// The samples' sizes. The loose one is mined for as long as keys come, so it is the smaller.
	unknownKeys, looseKeys = 4096, 1024
	// Each poll, a loose family gives this many new keys to be mined for narrower families.
	recheckKeys = 64
	// minNarrower keys make such a family, since they have one already.
	minNarrower = 16
)

// Learner learns families from the keys that it is shown: a part is variable when it is seen to vary. Only distinct
// keys count, so a hot key is one key. The same calls give the same Sets. It holds at most 192 families and 2 MB of
// keys. The zero value is ready, and safe for concurrent use.
type Learner struct {
	mu       sync.Mutex
	poll     int
	set      Set
	families []*learned // in the order of set until the next Learn
	unknown  sample     // keys of no family
	loose    sample     // keys of loose families
}

// learned is a family and what has been seen of it.
type learned struct {
	Pattern
	seen      int // the poll of its latest key
	rechecked int // keys given to Learner.loose in this poll
	keys      uint64
	values    [maxStars]valueBits // of the stars for text
	noted     progress            // when it was last published
}

// valueBits counts distinct values roughly, by the bits that their hashes set.
type valueBits [8]uint64

func (v *valueBits) add(value string) {
	h := xxhash.Sum64String(value)
	v[h>>6%uint64(len(v))] |= 1 << (h % 64)
}

func (v *valueBits) fill() {
	for i := range v {
		v[i] = math.MaxUint64
	}
}

func (v *valueBits) count() (n int) {
	for _, w := range v {
		n += bits.OnesCount64(w)
	}
	return n
}

// Observe notes a key, and answers as the latest Set does. It copies what it keeps.
func (l *Learner) Observe(key string) (pattern, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m, ok := l.set.find(key)
	if !ok {
		l.unknown.add(key, unknownKeys)
		return l.set.guess(key)
	}
	l.note(key, &m)
	return l.set[m.family].Glob, m.id(l.set)
}

func (l *Learner) note(key string, m *match) {
	l.count(key, m)
	f := l.families[m.family]
	f.seen = l.poll
	if f.isLoose() && f.rechecked < recheckKeys && l.loose.add(key, looseKeys) {
		f.rechecked++
	}
}

func (l *Learner) count(key string, m *match) {
	f := l.families[m.family]
	f.keys |= 1 << (xxhash.Sum64String(key) % 64)
	for star := range len(f.Stars) {
		if f.Stars[star] == starText {
			f.values[star].add(m.value(star))
		}
	}
}

// Learn ends a poll, and returns the families. It returns the same slice for as long as none changes.
// A family keeps its pattern until it is forgotten, or turns out to be part of a wider one.
func (l *Learner) Learn() Set {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.poll++
	for _, t := range l.unknown.mine(l.poll, restPolls) {
		l.add(t.family())
	}
	for _, t := range l.loose.mine(l.poll, longestLooseRest) {
		if len(t.keys) >= minNarrower {
			l.add(t.family())
		}
	}
	if l.publish() {
		l.unknown.drop(l.placed)
		l.loose.drop(func(key string) bool {
			m, ok := l.set.find(key)
			if ok {
				l.count(key, &m)
			}
			return !ok || !l.set[m.family].isLoose()
		})
		l.publish() // those keys may have made a family shared
	}
	l.unknown.makeRoom(unknownKeys)
	l.loose.makeRoom(looseKeys)
	for _, f := range l.families {
		f.rechecked = 0
	}
	return l.set
}

// isLoose reports whether a star takes letters, and so may take the keys of another family: app:* takes app:item_7.
func (f Pattern) isLoose() bool {
	return strings.ContainsRune(f.Stars, starID) || strings.ContainsRune(f.Stars, starText)
}

// placed counts a waiting key for its family, if it now has one.
func (l *Learner) placed(key string) bool {
	m, ok := l.set.find(key)
	if ok {
		l.note(key, &m)
	}
	return ok
}

// add takes in a family, or widens the stars of the one that has its pattern.
func (l *Learner) add(f Pattern) *learned {
	i := slices.IndexFunc(l.families, func(known *learned) bool { return known.Glob == f.Glob })
	if i < 0 {
		l.families = append(l.families, &learned{Pattern: f, seen: l.poll})
		return l.families[len(l.families)-1]
	}
	known := l.families[i]
	stars := []byte(known.Stars)
	for star := range stars {
		stars[star] = max(stars[star], f.Stars[star])
	}
	known.Stars = string(stars)
	return known
}

// publish makes a new Set if the families have changed, and reports whether they have.
func (l *Learner) publish() bool {
	l.families = slices.DeleteFunc(l.families, func(f *learned) bool { return l.poll-f.seen > forgetAfter })
	if !l.changed() {
		return false
	}
	for l.merge() {
	}
	slices.SortStableFunc(l.families, func(a, b *learned) int { return b.seen - a.seen })
	l.families = slices.Delete(l.families, min(len(l.families), maxFamilies), len(l.families))
	slices.SortFunc(l.families, func(a, b *learned) int { return moreSpecific(a.Pattern, b.Pattern) })
	next := make(Set, len(l.families))
	covered := l.covered()
	for i, f := range l.families {
		f.noted = f.progress()
		f.Shared = f.noted.shared && !covered[f]
		next[i] = f.Pattern
	}
	if slices.Equal(next, l.set) {
		return false
	}
	l.set = next
	return true
}

// progress is what merging and redaction ask of the keys that a family has had.
type progress struct {
	shared    bool
	openEnded [maxStars]bool
}

func (f *learned) progress() progress {
	p := progress{shared: bits.OnesCount64(f.keys) >= sharedBy}
	for star := range len(f.Stars) {
		p.openEnded[star] = f.values[star].count() >= openEnded
	}
	return p
}

func (l *Learner) changed() bool {
	return !slices.EqualFunc(l.families, l.set, func(f *learned, published Pattern) bool { return f.Pattern == published && f.noted == f.progress() })
}
