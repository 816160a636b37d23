// Package commandlog reads the lines of MONITOR as they arrive, and tallies them by key and by family. It keeps no value.
package commandlog

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A count fades by e in fading, so that after window it is as good as gone.
	fading = 20 * time.Second
	window = 3 * fading
	// leastHot reads, faded, tell a key that is read often from one that happened to be heard.
	leastHot = 2
	// tardy is how long a line may wait to be read, on a link that is sound.
	tardy = int64(200 * time.Millisecond)

	maxFamilies  = 48
	maxStampedes = 8
)

// Log is the feeds of every node. The zero value is ready, and safe for concurrent use.
type Log struct {
	mu           sync.Mutex
	feeds        []*Feed
	usages       map[string]*usage // by family
	began, taken time.Time
	capturing    bool
}

// Open adds a node's feed.
func (l *Log) Open() *Feed {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := newFeed()
	if l.capturing {
		f.capture = newCapture()
	}
	l.feeds = append(l.feeds, f)
	return f
}

// Close forgets a feed, and with the last one all that was learnt.
func (l *Log) Close(f *Feed) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.feeds = slices.DeleteFunc(l.feeds, func(open *Feed) bool { return open == f })
	if len(l.feeds) == 0 {
		l.usages = nil
		l.began = time.Time{}
	}
}

// Unheard is what the feeds leave out.
type Unheard struct {
	Primary bool // one has no feed
	Replica bool // one serves reads, or may
}

// interval is what the feeds have to say when an interval ends.
type interval struct {
	triage.Commands
	from, to int64
	patterns keyname.Set
	fade     float64
	records  int // that each feed may keep

	families map[string]*familySum
	whole    bool
	anyHeard bool
}

// Take ends the interval. It returns nil until something has been listened to.
func (l *Log) Take(now time.Time, patterns keyname.Set, unheard Unheard) *triage.Commands {
	l.mu.Lock()
	defer l.mu.Unlock()
	span := max(0, now.Sub(l.taken))
	if l.taken.IsZero() {
		span = 0
	}
	l.taken = now
	if len(l.feeds) == 0 {
		return nil
	}
	l.began = cmp.Or(l.began, now.Add(-span))
	sum := interval{
		Commands: triage.Commands{Span: span, Heard: span, Window: min(window, now.Sub(l.began))},
		from:     now.Add(-span).UnixNano(), to: now.UnixNano(), patterns: patterns,
		fade: math.Exp(-span.Seconds() / fading.Seconds()), records: max(leastRecords, maxRecords/len(l.feeds)),
		families: map[string]*familySum{}, whole: !unheard.Primary,
	}
	for _, f := range l.feeds {
		f.take(&sum)
	}
	if !sum.anyHeard {
		return nil
	}
	if unheard.Primary {
		sum.Heard = 0
	}
	sum.Families = l.judgeFamilies(&sum, unheard.Replica)
	l.order(&sum.Commands, patterns)
	return new(sum.Commands)
}

func (l *Log) judgeFamilies(sum *interval, readsElsewhere bool) (list []triage.FamilyCommands) {
	usages := make(map[string]*usage, len(sum.families))
	for name, family := range sum.families {
		u := cmp.Or(l.usages[name], &usage{})
		u.learn(&family.fresh, readsElsewhere)
		usages[name] = u
		list = append(list, family.shown(name, u.role, sum.whole, readsElsewhere))
	}
	l.usages = usages
	return list
}

// order sorts the lists that the feeds have joined, and cuts them to their limits.
func (l *Log) order(c *triage.Commands, patterns keyname.Set) {
	c.Hot = lists.MergeBy(c.Hot, func(k *triage.ReadKey) string { return k.Key }, func(into, k *triage.ReadKey) {
		into.Reads += k.Reads
	})
	slices.SortFunc(c.Hot, func(a, b triage.ReadKey) int { return cmp.Or(cmp.Compare(b.Reads, a.Reads), cmp.Compare(a.Key, b.Key)) })
	c.Hot = lists.First(c.Hot, triage.MaxReadKeys)
	for i, k := range c.Hot {
		if u := l.usageOf(k.Key, patterns); u.notCache() || u.oftenOverwritten() {
			c.Hot[i].Rebuild = 0
		}
	}

	slices.SortFunc(c.Families, func(a, b triage.FamilyCommands) int {
		return cmp.Or(cmp.Compare(b.Reads+b.Writes, a.Reads+a.Writes), cmp.Compare(a.Family, b.Family))
	})
	c.Families = lists.First(c.Families, maxFamilies)

	// The requests of one page may all read a session, and then all write it.
	c.Stampedes = slices.DeleteFunc(c.Stampedes, func(s triage.Stampede) bool {
		u := l.usageOf(s.Key, patterns)
		trickled := s.Last.Sub(s.Filled) > time.Duration(pause)
		return u.notCache() || u.oftenOverwritten() && trickled
	})
	slices.SortStableFunc(c.Stampedes, func(a, b triage.Stampede) int { return cmp.Compare(b.Writes, a.Writes) })
	c.Stampedes = lists.First(c.Stampedes, maxStampedes)

	slices.SortStableFunc(c.Removals, func(a, b triage.Removal) int { return b.At.Compare(a.At) })
	c.Removals = lists.First(c.Removals, maxRemovals)
}

// usageOf is that of the key's family. It is empty if the family has not been heard.
func (l *Log) usageOf(key string, patterns keyname.Set) *usage {
	family, _ := patterns.Of(key)
	return cmp.Or(l.usages[family], &usage{})
}

// take adds the feed's part of an interval. Its rates are scaled by the time for which this node was heard.
func (f *Feed) take(sum *interval) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fresh := f.fresh
	f.fresh = freshCounts{}
	f.heardLate += time.Duration(fresh.heard).Seconds()
	sum.Count += fresh.count
	sum.Skipped += fresh.skipped
	// Each poll's own INFO is a line, so even an idle node has one in every interval.
	unbroken := f.listening && f.since <= sum.from && f.at >= sum.from-tardy
	if !unbroken {
		sum.Heard = min(sum.Heard, time.Duration(fresh.heard))
	}
	sum.whole = sum.whole && unbroken && f.since <= f.judgedTo-fillWait
	if f.heardLate > 0 {
		sum.anyHeard = true
		f.takeKeys(sum)
		f.takeFamilies(sum)
		sum.Stampedes = append(sum.Stampedes, f.takeStampedes(sum.to)...)
		sum.Removals = append(sum.Removals, f.removals.take(sum.to)...)
	}
	f.heardLate *= sum.fade
	f.keys.limit = sum.records
	if lost := f.keys.age(sum.to, sum.fade); lost {
		f.since = f.at
	}
	if !slices.Equal(f.patterns, sum.patterns) {
		f.patterns = sum.patterns
		for _, k := range f.keys.all {
			k.family = ""
		}
	}
}

func (f *Feed) takeKeys(sum *interval) {
	f.hot = f.hot[:0]
	for _, k := range f.keys.all {
		if due := k.readAt + fillWait; k.readCount == 1 && !k.written && f.judgedTo < due && due <= f.at {
			f.familyOf(k)[unfilled]++
		}
		if k.lateReads >= leastHot {
			f.hot = withHottest(f.hot, k)
		}
	}
	f.judgedTo = f.at
	for _, k := range f.hot {
		f.keys.settle(k)
		shown := triage.ReadKey{Key: k.key, Reads: k.lateReads / f.heardLate, Rebuild: k.rebuild}
		if k.checked != 0 {
			shown.Checked = timeOf(k.checked)
			shown.Absent = k.absent
		}
		if k.checked != 0 && !k.absent {
			shown.Expires = timeOf(k.goneAt)
		}
		sum.Hot = append(sum.Hot, shown)
	}
}

// withHottest keeps the most read records in order. Of thousands, nearly all are turned away by one comparison.
func withHottest(hot []*record, k *record) []*record {
	if len(hot) == triage.MaxReadKeys && k.lateReads < hot[len(hot)-1].lateReads {
		return hot
	}
	place, _ := slices.BinarySearchFunc(hot, k, func(a, b *record) int {
		return cmp.Or(cmp.Compare(b.lateReads, a.lateReads), cmp.Compare(a.key, b.key))
	})
	hot = slices.Insert(hot, place, k)
	return hot[:min(len(hot), triage.MaxReadKeys)]
}

func (f *Feed) takeFamilies(sum *interval) {
	for name, family := range f.families {
		family.late.add(&family.fresh, 1)
		total := cmp.Or(sum.families[name], &familySum{})
		sum.families[name] = total
		total.fresh.add(&family.fresh, 1)
		total.late.add(&family.late, 1)
		total.rates.add(&family.late, 1/f.heardLate)
		family.fresh = counts{}
		family.late.scale(sum.fade)
	}
	f.pruneFamilies()
}
