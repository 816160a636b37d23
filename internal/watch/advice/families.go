package advice

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	maxEarnings = 24
	// leastWindow of listening gives sampled rates that are more than chance.
	leastWindow = 4 * time.Second
	// leastUse, in commands a second, leaves out a pattern that another has replaced.
	leastUse = 0.5
	// leastReads that were heard give a hit rate.
	leastReads = 100
	// leastLink of a family's events must be sure to come with a miss. In a cache half do: the others are expiries.
	leastLink = 0.1
	// The latest refills of a family are kept.
	maxRefills = 256
)

// families is how each family of keys is used.
type families struct {
	all     subjects[family]
	heardAt time.Duration // when commands last were
	misses  mean          // by Redis's count, while they were
}

type family struct {
	seenAt time.Duration
	// From key events.
	toMisses, toDBReads link
	// From the survey.
	refills []triage.Refill
	// From sampled commands.
	role                 triage.Role
	reads, writes, fills mean
	heard                float64 // seconds of listening
	lastUse              float64 // commands a second
}

func (fs *families) seen(name string, calm time.Duration) *family {
	f := fs.all.of(name)
	f.seenAt = calm
	return f
}

func (fs *families) learnRefills(refills []triage.Refill, calm time.Duration) {
	for _, r := range refills {
		f := fs.seen(r.Family, calm)
		f.refills = append(f.refills[max(0, len(f.refills)+1-maxRefills):], r)
	}
}

func (fs *families) learnWrites(w *triage.Writes, totals *triage.Metrics, span, calm time.Duration) {
	misses, reads := totals[triage.Misses], totals[triage.DBReads]
	if w.Span <= 0 || !misses.OK || !reads.OK {
		return
	}
	events := map[*family]float64{}
	for _, written := range w.Families {
		events[fs.seen(written.Family, calm)] = float64(written.Events) / w.Span.Seconds()
	}
	for _, f := range fs.all {
		f.toMisses.add(events[f], misses.V, span)
		f.toDBReads.add(events[f], reads.V, span)
	}
}

func (fs *families) learnCommands(c *triage.Commands, misses triage.Value, calm time.Duration) {
	if c.Window < leastWindow || !misses.OK {
		return
	}
	fs.heardAt = calm
	fs.misses.add(misses.V, c.Span)
	for _, used := range c.Families {
		f := fs.seen(used.Family, calm)
		f.role, f.lastUse = used.Role, used.Reads+used.Writes
		f.heard += c.Heard.Seconds()
		f.reads.add(used.Reads, c.Span)
		f.writes.add(used.Writes, c.Span)
		if used.Fills.OK {
			f.fills.add(used.Fills.V, c.Span)
		}
	}
}

// sampled returns a family whose commands are being heard, or nil.
func (f *facts) sampled(name string) *family {
	const lately = 10 * time.Second
	if family := f.families.all[name]; family != nil && family.reads.seconds > 0 && f.calm-f.families.heardAt < lately+commandsMargin {
		return family
	}
	return nil
}

// filledAfterMisses reports whether the family's keys are stored because they were missed.
func (f *facts) filledAfterMisses(name string) bool {
	family := f.families.all[name]
	if family == nil || !f.mayBeCache(name) {
		return false
	}
	least, _ := family.toMisses.shared()
	heard := family.fills.known() && family.fills.rate() > family.writes.rate()/2
	return least > leastLink || heard || slices.Contains(f.verdict.Caches, name)
}

// filledFromDatabase reports whether the database is likely read when they are. Its other reads make a proof slow to come.
func (f *facts) filledFromDatabase(name string) bool {
	if !f.filledAfterMisses(name) {
		return false
	}
	return f.families.all[name].toDBReads.likely() > 2*leastLink || slices.Contains(f.verdict.Caches, name)
}

// hitRate is the share of a family's reads that no fill followed. It is known only if the fills
// that were heard account for the misses that Redis counted, since no reply is heard.
func (f *facts) hitRate(name string) triage.Value {
	const tolerated = 0.03 // of the family's reads
	family := f.sampled(name)
	if family == nil || !family.mayBeFilled() || family.reads.rate()*family.heard < leastReads || f.replicated() && family.role != triage.RoleCache {
		return triage.Value{}
	}
	var fills, otherReads float64
	for _, other := range f.families.all.names() {
		if other := f.families.all[other]; other.filled() {
			fills += other.fills.rate()
		} else {
			otherReads += other.reads.rate()
		}
	}
	misses := f.families.misses
	// A cache that is hardly ever filled has no role yet. Its reads are hits if the other families' fills leave no misses over.
	if !family.filled() && math.Abs(misses.rate()-fills-family.fills.rate()) > tolerated*family.reads.rate() {
		return triage.Value{}
	}
	slack := tolerated*family.reads.rate() + 3*math.Sqrt(misses.rate()/misses.seconds)
	unfilled := misses.rate()-fills-otherReads > slack
	overwritten := family.role != triage.RoleCache && fills-misses.rate() > slack
	if unfilled || overwritten {
		return triage.Value{}
	}
	return triage.Of(max(0, 1-family.fills.rate()/family.reads.rate()))
}

// filled holds for a cache, and for one whose hit rate is too low for it to be given the role.
func (f *family) filled() bool {
	lowHitRate := f.role == triage.RoleUnknown && f.fills.rate() > max(f.reads.rate()/4, f.writes.rate()/2)
	return f.mayBeFilled() && (f.role == triage.RoleCache || lowHitRate)
}

func (f *family) mayBeFilled() bool {
	return f.fills.seconds > 0 && f.fills.seconds >= f.reads.seconds/2 && (f.role == triage.RoleCache || f.role == triage.RoleUnknown)
}

func (f *facts) earnings() (list []triage.Earnings) {
	for _, name := range f.families.all.names() {
		family := f.sampled(name)
		if family == nil || family.lastUse < leastUse {
			continue
		}
		e := triage.Earnings{Family: name, Reads: rounded(family.reads.rate()), Bytes: f.surveyOf(name).Bytes}
		if hits := f.hitRate(name); hits.OK {
			e.HitRate = rounded(hits.V)
			if family.filled() { // or else no database may stand behind it
				e.Saved = rounded(hits.V * family.reads.rate())
			}
		}
		list = append(list, e)
	}
	slices.SortStableFunc(list, func(a, b triage.Earnings) int { return cmp.Compare(b.Reads.V, a.Reads.V) })
	return lists.First(list, maxEarnings)
}

// rounded takes half the room in a history.
func rounded(v float64) triage.Value { return triage.Of(float64(float32(v))) }

func (f *facts) surveyOf(name string) triage.Family {
	for _, family := range f.surveyed().Families {
		if family.Pattern == name {
			return family
		}
	}
	return triage.Family{}
}
