// Package keylog counts the key events of every Redis node, by key and by family.
package keylog

import (
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// The memory of keys has two generations. The older is dropped when the newer reaches any of these limits.
	generationSpan  = 30 * time.Second
	generationKeys  = 10_000
	generationBytes = 1 << 20
	// The events of further keys in one interval go uncounted.
	maxActiveKeys  = 30_000
	maxActiveBytes = 4 << 20
	// maxObserved keys of one interval teach the families. A mass expiry has nothing more to teach.
	maxObserved = 2000

	// echoSpan is how far apart the two streams may report one expiry: as a change, and as an expiry.
	echoSpan = int64(50 * time.Millisecond)
	// repeatSpan is how soon a second change of a key marks it as a counter's or a queue's.
	repeatSpan = int64(2 * time.Second)
)

// Log is fed by the streams, and emptied by the poller. Times in it are Unix nanoseconds.
type Log struct {
	// Families learns from the events, and from whatever else shows it keys.
	Families keyname.Learner
	// Changes and Misses time the two kinds of stream.
	Changes, Misses Coverage

	mu           sync.Mutex
	newer, older map[string]*record
	newerSince   int64
	newerBytes   int
	active       []*record // the keys with an event in this interval
	activeBytes  int
	// The misses that our own lookups are about to cause, in this interval and the one before: an event may come after its poll has ended.
	ownMisses, ownBefore map[string]int

	usage familyUsage
}

// record is what is remembered of one key.
type record struct {
	key       string
	changedAt [3]int64  // its latest changes, newest first
	now       *activity // nil without an event in this interval
	fate      *fate     // nil while only changes have been heard, as of every key without miss events
}

// fate is how a key was lost, and who has missed it since.
type fate struct {
	absence absence // the one that lasts, if any
	loss    triage.Loss
	lostAt  int64
	echoDue bool // the change that its expiry or eviction also is has not been heard yet
}

// openFate returns the key's fate, which begins with its latest change.
func (k *record) openFate() *fate {
	if k.fate == nil {
		k.fate = &fate{lostAt: k.changedAt[0]}
		if k.changedAt[0] != 0 {
			k.fate.loss = triage.LostToChange
		}
	}
	return k.fate
}

// absence runs from a key's first miss to its fill.
type absence struct {
	misses, recent int
	first, filled  int64
	loss           triage.Loss
}

// activity is one key's events in one interval.
type activity struct {
	key              string
	changes, repeats int
	times            [4]int64 // of the first changes
	before           int64    // the latest change of an earlier interval
	changedAt        [3]int64 // as the interval ended

	misses, expired, evicted int
	absence                  absence // the one with the most misses
}

func (a *activity) keepWorst(other absence) {
	if other.misses > a.absence.misses {
		a.absence = other
	}
}

// New returns an empty log.
func New() *Log {
	return &Log{newer: map[string]*record{}, ownMisses: map[string]int{}, ownBefore: map[string]int{}}
}

// touch returns the key's record, which has an activity. It keeps no reference to key.
func (l *Log) touch(key []byte, at int64) *record {
	k := l.newer[string(key)]
	if k == nil {
		k = l.older[string(key)]
		if k == nil {
			k = &record{key: string(key)}
		}
		delete(l.older, k.key)
		if len(l.newer) >= generationKeys || l.newerBytes >= generationBytes {
			l.age(at)
		}
		l.newer[k.key] = k
		l.newerBytes += len(key)
	}
	if k.now == nil {
		k.now = &activity{key: k.key, before: k.changedAt[0]}
		if k.fate != nil {
			k.fate.absence.recent = 0
		}
		if len(l.active) < maxActiveKeys && l.activeBytes < maxActiveBytes {
			l.active, l.activeBytes = append(l.active, k), l.activeBytes+len(key)
		} else {
			delete(l.newer, k.key) // nothing would end its activity
		}
	}
	return k
}

func (l *Log) age(now int64) {
	l.older = l.newer
	l.newer = map[string]*record{}
	l.newerSince = now
	l.newerBytes = 0
}

// Changed counts a write, a delete, a new TTL, an expiry or an eviction: tracking does not say which.
func (l *Log) Changed(key []byte, at int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := l.touch(key, at)
	now := k.now
	if now.changes < len(now.times) {
		now.times[now.changes] = at
	}
	now.changes++
	if at-k.changedAt[0] < repeatSpan {
		now.repeats++
	}
	k.changedAt = [3]int64{at, k.changedAt[0], k.changedAt[1]}
	if k.fate != nil {
		k.fate.change(at, now)
	}
}

// change is the echo of a loss, the fill that ends an absence, or else a loss.
func (f *fate) change(at int64, now *activity) {
	echo := f.echoDue && at-f.lostAt < echoSpan
	f.echoDue = false
	switch {
	case echo:
	case f.absence.misses > 0:
		f.absence.filled = at
		now.keepWorst(f.absence)
		f.absence, f.loss = absence{}, ""
	default:
		f.loss, f.lostAt = triage.LostToChange, at
	}
}

// Lost counts an expiry or an eviction.
func (l *Log) Lost(key []byte, how triage.Loss, at int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := l.touch(key, at)
	f := k.openFate()
	echoed := f.loss == triage.LostToChange && at-f.lostAt < echoSpan
	*f = fate{loss: how, lostAt: at, echoDue: !echoed}
	if how == triage.LostToExpiry {
		k.now.expired++
	} else {
		k.now.evicted++
	}
}

// Missed counts a lookup that found no key.
func (l *Log) Missed(key []byte, at int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, expected := range [...]map[string]int{l.ownBefore, l.ownMisses} {
		if own := expected[string(key)]; own > 0 {
			expected[string(key)] = own - 1
			return
		}
	}
	k := l.touch(key, at)
	f := k.openFate()
	if f.absence.misses == 0 {
		f.absence.first, f.absence.loss = at, f.loss
	}
	f.absence.misses++
	f.absence.recent++
	k.now.misses++
}

// ExpectOwn leaves out the next n misses of a key, which we are about to look up. Take back those that were hits with a negative n.
func (l *Log) ExpectOwn(key string, n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ownMisses[key] += n
}

// Interval is the events between two polls. A part is nil if nobody listened for it.
type Interval struct {
	Patterns keyname.Set
	Writes   *triage.Writes
	Misses   *triage.KeyMisses
}

// Take ends the interval. MySQL has lately served dbReads a second, which bounds how busy a cache's family can be.
func (l *Log) Take(now time.Time, dbReads triage.Value) Interval {
	keys := l.takeActivity(now.UnixNano())
	changeSpan, prefixes := l.Changes.take(now)
	missSpan, _ := l.Misses.take(now)
	for i := 0; i < len(keys); i += 1 + len(keys)/maxObserved {
		l.Families.Observe(keys[i].key)
	}
	result := Interval{Patterns: l.Families.Learn()}
	families := groupByFamily(keys, result.Patterns)
	if changeSpan > 0 {
		result.Writes = countWrites(families)
		result.Writes.Span, result.Writes.Prefixes = changeSpan, prefixes
		l.usage.note(families, result.Writes, dbReads, now)
	}
	if missSpan > 0 {
		result.Misses = countMisses(families)
		result.Misses.Span = missSpan
	}
	return result
}

// takeActivity is all that holds up the streams, so it does no more than hand over.
func (l *Log) takeActivity(now int64) []*activity {
	l.mu.Lock()
	defer l.mu.Unlock()
	keys := make([]*activity, len(l.active))
	for i, k := range l.active {
		k.now.changedAt = k.changedAt
		if k.fate != nil {
			k.now.keepWorst(k.fate.absence)
		}
		keys[i], k.now = k.now, nil
	}
	l.active, l.activeBytes = nil, 0
	l.ownBefore, l.ownMisses = l.ownMisses, l.ownBefore
	clear(l.ownMisses)
	if time.Duration(now-l.newerSince).Abs() >= generationSpan {
		l.age(now)
	}
	return keys
}

// family is the active keys of one pattern, in the order of their first events.
type family struct {
	pattern string
	keys    []*activity
}

func groupByFamily(keys []*activity, patterns keyname.Set) (families []family) {
	places := map[string]int{}
	for _, k := range keys {
		pattern, _ := patterns.Of(k.key)
		at, seen := places[pattern]
		if !seen {
			at = len(families)
			places[pattern] = at
			families = append(families, family{pattern: pattern})
		}
		families[at].keys = append(families[at].keys, k)
	}
	return families
}
